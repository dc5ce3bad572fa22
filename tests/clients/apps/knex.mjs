// A seed catalogue on Knex, with its migrator and schema builder.
import knex from 'knex';
import { url, step, eq, fails, run } from './helper.mjs';

const migrations = {
  create: {
    async up({ schema }) {
      await schema
        .createTable('grower', (t) => {
          t.increments();
          t.string('name', 40).notNullable().unique();
          t.comment('Who sells seed');
        })
        .createTable('seed', (t) => {
          t.uuid('id').primary().defaultTo(db.fn.uuid());
          t.integer('grower_id').references('grower.id').onDelete('CASCADE').index();
          t.string('plant');
          t.string('price');
          t.jsonb('info');
          t.timestamps(true, true);
        });
    },
    down: ({ schema }) => schema.dropTable('seed').dropTable('grower'),
  },
  reprice: {
    up: ({ schema }) =>
      schema
        .alterTable('seed', (t) => {
          t.decimal('price', 6, 2).notNullable().alter();
          t.unique(['grower_id', 'plant']);
        })
        .createView('cheap', (view) => view.as(db('seed').select('plant').where('price', '<', 2))),
    down: ({ schema }) =>
      schema.dropView('cheap').alterTable('seed', (t) => t.dropUnique(['grower_id', 'plant'])),
  },
};
const migrationSource = {
  getMigrations: async () => Object.keys(migrations),
  getMigrationName: (name) => name,
  getMigration: (name) => migrations[name],
};
const db = knex({ client: 'pg', connection: url, migrations: { migrationSource } });
const rows = async (query) => (await query).map(Object.values);

step('migrate, twice', async () => {
  eq(
    [await db.migrate.latest(), await db.migrate.latest()],
    [
      [1, ['create', 'reprice']],
      [1, []],
    ],
  );
});
step('introspect', async () => {
  eq(
    [await db.schema.hasTable('seed'), await db.schema.hasColumn('seed', 'colour')],
    [true, false],
  );
  eq(await db('grower').columnInfo('name'), {
    type: 'character varying',
    maxLength: 40,
    nullable: false,
    defaultValue: null,
  });
});
step('insert and upsert', async () => {
  eq(await db('grower').insert([{ name: 'north' }, { name: 'south' }], ['id']), [
    { id: 1 },
    { id: 2 },
  ]);
  await db('seed').insert([
    { grower_id: 1, plant: 'kale', price: 1.5, info: { sow: { month: 3 } } },
    { grower_id: 1, plant: 'leek', price: 3 },
  ]);
  eq(
    await rows(
      db('seed')
        .insert({ grower_id: 1, plant: 'leek', price: 4 })
        .onConflict(['grower_id', 'plant'])
        .merge(['price'])
        .returning('price'),
    ),
    [['4.00']],
  );
});
step('query', async () => {
  eq(await rows(db('cheap')), [['kale']]);
  eq(await rows(db('seed').select('plant').whereJsonPath('info', '$.sow.month', '=', 3)), [
    ['kale'],
  ]);
  eq(
    await rows(
      db('seed')
        .distinctOn('grower_id')
        .select('plant')
        .orderBy(['grower_id', { column: 'price', order: 'desc' }]),
    ),
    [['leek']],
  );
  eq(
    await rows(
      db('grower').select('name').whereNotExists(db('seed').whereRaw('grower_id = grower.id')),
    ),
    [['south']],
  );
  eq(
    await rows(
      db
        .with('total', db('seed').sum('price').groupBy('grower_id').havingRaw('count(*) > ?', [1]))
        .from('total'),
    ),
    [['5.50']],
  );
});
step('nested transaction', async () => {
  await db.transaction(async (outer) => {
    await outer('grower').where({ id: 2 }).forUpdate();
    await fails(
      '23505',
      outer.transaction((inner) => inner('grower').update({ name: 'same' })),
    );
    await outer('grower').where({ id: 1 }).delete();
  });
  eq(await rows(db('seed').count()), [['0']]);
});
step('migrate down', async () => {
  await db.migrate.rollback(undefined, true);
  eq(await db.schema.hasTable('seed'), false);
});
await run(() => db.destroy());
