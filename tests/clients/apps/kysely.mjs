// An issue tracker on Kysely, with its migrator and introspection.
import pg from 'pg';
import Cursor from 'pg-cursor';
import { Kysely, Migrator, NO_MIGRATIONS, PostgresDialect, sql } from 'kysely';
import { jsonArrayFrom, jsonObjectFrom } from 'kysely/helpers/postgres';
import { url, step, eq, fails, run } from './helper.mjs';

const db = new Kysely({
  dialect: new PostgresDialect({ pool: new pg.Pool({ connectionString: url }), cursor: Cursor }),
});
const migrations = {
  '1_init': {
    async up({ schema }) {
      await schema.createType('state').asEnum(['open', 'doing', 'done']).execute();
      await schema
        .createTable('person')
        .addColumn('id', 'serial', (c) => c.primaryKey())
        .addColumn('name', 'varchar(40)', (c) => c.notNull().unique())
        .execute();
      await schema
        .createTable('issue')
        .addColumn('id', 'integer', (c) => c.generatedAlwaysAsIdentity().primaryKey())
        .addColumn('parent_id', 'integer', (c) => c.references('issue.id'))
        .addColumn('owner_id', 'integer', (c) => c.references('person.id').onDelete('set null'))
        .addColumn('title', 'text', (c) => c.notNull())
        .addColumn('state', sql`state`, (c) => c.notNull().defaultTo('open'))
        .addColumn('data', 'jsonb')
        .addColumn('opened', 'timestamptz', (c) => c.defaultTo(sql`now()`))
        .execute();
    },
    async down({ schema }) {
      await schema.dropTable('issue').execute();
      await schema.dropTable('person').execute();
      await schema.dropType('state').execute();
    },
  },
  '2_points': {
    async up({ schema }) {
      await schema
        .alterTable('issue')
        .addColumn('points', 'smallint', (c) => c.notNull().defaultTo(1))
        .execute();
      await schema
        .createIndex('issue_open_title')
        .unique()
        .on('issue')
        .expression(sql`lower(title)`)
        .where(sql.ref('state'), '!=', 'done')
        .execute();
    },
    async down({ schema }) {
      await schema.dropIndex('issue_open_title').execute();
      await schema.alterTable('issue').dropColumn('points').execute();
    },
  },
};
const migrator = new Migrator({ db, provider: { getMigrations: async () => migrations } });
const statuses = ({ error, results }) => {
  if (error) throw error;
  return results.map((r) => r.status);
};
const rows = async (query) => (await query.execute()).map(Object.values);
const issues = db.selectFrom('issue');

step('migrate to latest, twice', async () => {
  eq(
    [statuses(await migrator.migrateToLatest()), statuses(await migrator.migrateToLatest())],
    [['Success', 'Success'], []],
  );
});
step('introspect', async () => {
  const tables = await db.introspection.getTables();
  eq(
    tables.map((t) => `${t.schema}.${t.name}`),
    ['public.issue', 'public.person'],
  );
  eq(
    tables[1].columns.map((c) => [c.name, c.dataType, c.isNullable, c.isAutoIncrementing]),
    [
      ['id', 'int4', false, true],
      ['name', 'varchar', false, false],
    ],
  );
});
step('insert', async () => {
  eq(
    (
      await db
        .insertInto('person')
        .values([{ name: 'Ann' }, { name: 'Bo' }])
        .executeTakeFirst()
    ).numInsertedOrUpdatedRows,
    2n,
  );
  eq(
    await rows(
      db
        .insertInto('issue')
        .values([
          {
            title: 'Launch',
            owner_id: 1,
            points: 8,
            opened: new Date('2024-05-01T10:00:00Z'),
            data: { env: { os: 'linux' } },
          },
          {
            title: 'Docs',
            owner_id: 1,
            parent_id: 1,
            points: 3,
            state: 'done',
            opened: new Date('2024-05-03T10:00:00Z'),
          },
          { title: 'Typos', owner_id: 2, parent_id: 2, state: 'doing' },
        ])
        .returning(['id', 'state']),
    ),
    [
      [1, 'open'],
      [2, 'done'],
      [3, 'doing'],
    ],
  );
});
step('nested relations as JSON', async () => {
  eq(
    await rows(
      db
        .selectFrom('person')
        .select((eb) => [
          'name',
          jsonArrayFrom(
            eb
              .selectFrom('issue')
              .select('title')
              .whereRef('owner_id', '=', 'person.id')
              .orderBy('title'),
          ).as('issues'),
        ])
        .orderBy('id'),
    ),
    [
      ['Ann', [{ title: 'Docs' }, { title: 'Launch' }]],
      ['Bo', [{ title: 'Typos' }]],
    ],
  );
  eq(
    await rows(
      issues
        .select((eb) =>
          jsonObjectFrom(
            eb.selectFrom('person').selectAll().whereRef('person.id', '=', 'issue.owner_id'),
          ).as('owner'),
        )
        .where('id', '=', 3),
    ),
    [[{ id: 2, name: 'Bo' }]],
  );
});
step('recursive CTE, window, filtered aggregate', async () => {
  eq(
    await rows(
      db
        .withRecursive('tree(id, depth)', (q) =>
          q
            .selectFrom('issue')
            .select(['id', sql.lit(0).as('d')])
            .where('parent_id', 'is', null)
            .unionAll(
              q
                .selectFrom('issue')
                .innerJoin('tree', 'tree.id', 'issue.parent_id')
                .select(['issue.id', sql`depth + 1`.as('d')]),
            ),
        )
        .selectFrom('tree')
        .selectAll()
        .orderBy('id'),
    ),
    [
      [1, 0],
      [2, 1],
      [3, 2],
    ],
  );
  eq(
    await rows(
      issues
        .select((eb) =>
          eb.fn
            .agg('rank')
            .over((w) => w.partitionBy('owner_id').orderBy('points'))
            .as('r'),
        )
        .orderBy('id'),
    ),
    [['2'], ['1'], ['1']],
  );
  eq(
    await rows(
      issues.select((eb) => eb.fn.sum('points').filterWhere('state', '<', 'done').as('left')),
    ),
    [['9']],
  );
});
step('pagination in enum order, JSON, dates, streaming', async () => {
  eq(await rows(issues.select('title').orderBy('state').limit(2).offset(1)), [['Typos'], ['Docs']]);
  eq(
    await rows(
      issues
        .select(['opened', sql`extract(dow from opened)::int`.as('dow')])
        .where((eb) => eb(eb.ref('data', '->>').key('env').key('os'), '=', 'linux')),
    ),
    [[new Date('2024-05-01T10:00:00Z'), 3]],
  );
  const ids = [];
  for await (const row of issues.select('id').orderBy('id').stream(2)) ids.push(row.id);
  eq(ids, [1, 2, 3]);
});
step('upsert and UPDATE FROM', async () => {
  eq(
    await rows(
      db
        .insertInto('person')
        .values({ name: 'Bo' })
        .onConflict((c) =>
          c.constraint('person_name_key').doUpdateSet({ name: sql`excluded.name || 'b'` }),
        )
        .returningAll(),
    ),
    [[2, 'Bob']],
  );
  eq(
    await rows(
      db
        .updateTable('issue')
        .from('person')
        .set({ points: 2 })
        .whereRef('person.id', '=', 'owner_id')
        .where('name', '=', 'Bob')
        .returning(['issue.id', 'points']),
    ),
    [[3, 2]],
  );
});
step('MERGE', async () => {
  const r = await db
    .mergeInto('person as p')
    .using(sql`(values ('Ann'), ('Cy'))`.as(sql`s(name)`), 's.name', 'p.name')
    .whenMatched()
    .thenDoNothing()
    .whenNotMatched()
    .thenInsertValues({ name: sql.ref('s.name') })
    .executeTakeFirst();
  eq(
    [r.numChangedRows, await rows(db.selectFrom('person').select('name').orderBy('id'))],
    [1n, [['Ann'], ['Bob'], ['Cy']]],
  );
});
step('serializable transaction, savepoint, row lock', async () => {
  const trx = await db.startTransaction().setIsolationLevel('serializable').execute();
  try {
    await trx.updateTable('issue').set({ points: 13 }).where('id', '=', 1).execute();
    await fails('55P03', issues.selectAll().forUpdate().noWait().execute());
    const sp = await trx.savepoint('undo').execute();
    await sp.deleteFrom('issue').where('id', '=', 3).execute();
    await sp.rollbackToSavepoint('undo').execute();
  } finally {
    await trx.commit().execute();
  }
  eq(await rows(issues.select('points').orderBy('id')), [[13], [3], [2]]);
});
step('errors by SQLSTATE, partial unique index', async () => {
  eq(
    (await fails('23505', db.insertInto('issue').values({ title: 'LAUNCH' }).execute())).constraint,
    'issue_open_title',
  );
  await db.insertInto('issue').values({ title: 'docs' }).execute();
  await fails('22P02', db.updateTable('issue').set({ state: 'later' }).execute());
  await fails('428C9', db.insertInto('issue').values({ id: 50, title: 'x' }).execute());
});
step('delete sets null, then migrate down', async () => {
  await db.deleteFrom('person').where('id', '=', 2).execute();
  eq(await rows(issues.select('owner_id').where('id', '=', 3)), [[null]]);
  eq(
    [statuses(await migrator.migrateTo(NO_MIGRATIONS)), await db.introspection.getTables()],
    [['Success', 'Success'], []],
  );
});
await run(() => db.destroy());
