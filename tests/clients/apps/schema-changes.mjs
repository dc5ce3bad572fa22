// A schema with many kinds of column and index, made and then changed by each tool in turn.
import { createRequire } from 'node:module';
import { sql as raw } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import * as d from 'drizzle-orm/pg-core';
import knex from 'knex';
import { Kysely, PostgresDialect, sql } from 'kysely';
import pg from 'pg';
import { DataTypes, Op, Sequelize } from 'sequelize';
import { DataSource, EntitySchema, ViewEntity, ViewColumn } from 'typeorm';
import { url, step, eq, fails, run } from './helper.mjs';

const pool = new pg.Pool({ connectionString: url });
const inNewSchema = (name, work) =>
  step(name, async () => {
    await pool.query('DROP SCHEMA public CASCADE; CREATE SCHEMA public');
    await pool.query(
      'CREATE EXTENSION IF NOT EXISTS btree_gist; CREATE EXTENSION IF NOT EXISTS citext',
    );
    await work();
  });

inNewSchema('Knex', async () => {
  const db = knex({ client: 'pg', connection: url });
  await db.transaction(async (t) => {
    await t.schema.createTable('accounts', (table) => {
      table.bigIncrements();
      table.uuid('token').defaultTo(t.fn.uuid());
      table.specificType('email', 'citext').unique({ deferrable: 'deferred' });
      table.enu('plan', ['free', 'paid'], { useNative: true, enumName: 'plan' }).defaultTo('free');
      table.enu('state', ['new', 'old']);
      table.string('code', 8).checkRegex('^[a-z]+$').checkLength('>', 1);
      table.tinyint('seats').checkBetween([
        [1, 5],
        [10, 20],
      ]);
      table.jsonb('profile').index('by_profile', { storageEngineIndexType: 'gin' });
      table.point('home');
      table.specificType('balance', 'money').defaultTo(0);
      table.binary('avatar');
      table.time('digest');
      table.timestamps(true, true);
      table.index(['code'], 'paid_codes', { predicate: t.whereRaw(`plan = 'paid'`) });
    });
    await t.schema.createTableLike('archive', 'accounts', (table) =>
      table.integer('account').references('accounts.id').deferrable('immediate'),
    );
    await t.schema.createMaterializedView('plans', (view) =>
      view.as(t('accounts').select('plan').count().groupBy('plan')),
    );
    await t.schema.createView('paying', (view) => {
      view.as(t('accounts').select('id', 'plan').where('plan', 'paid'));
      view.localCheckOption();
    });
  });
  await db('accounts').insert({ email: 'Ann@example.com', code: 'ab', profile: { tags: ['x'] } });
  await db.schema.alterTable('accounts', (table) => {
    table.text('code').notNullable().defaultTo('zz').alter();
    table.renameColumn('seats', 'chairs');
    table.dropTimestamps();
    table.setNullable('digest');
    table.dropUnique(['email']);
    table.dropChecks(['accounts_state_check']);
  });
  await db.schema
    .refreshMaterializedView('plans')
    .alterView('paying', (view) => view.column('plan').rename('tier'));
  await fails('44000', db('paying').insert({ tier: 'free' }));
  eq(await db('plans'), [{ plan: 'free', count: '1' }]);
  eq(
    await db('accounts')
      .where('email', 'ANN@example.com')
      .whereJsonSupersetOf('profile', { tags: ['x'] })
      .pluck('code'),
    ['ab'],
  );
  eq(await db('accounts').update({ home: '1,2' }, ['home', 'balance']), [
    { home: { x: 1, y: 2 }, balance: '$0.00' },
  ]);
  eq((await db('accounts').columnInfo('email')).type, 'USER-DEFINED');
  await db.schema.dropMaterializedViewIfExists('plans').dropView('paying').dropTable('archive');
  await db.destroy();
});

inNewSchema('Kysely', async () => {
  const db = new Kysely({ dialect: new PostgresDialect({ pool }) });
  const { schema } = db;
  await sql`CREATE DOMAIN cents AS bigint CHECK (VALUE >= 0)`.execute(db);
  await schema
    .createTable('visit')
    .addColumn('id', 'integer', (column) => column.generatedByDefaultAsIdentity().primaryKey())
    .addColumn('spent', sql`cents`)
    .addColumn('at', 'timetz(3)')
    .addColumn('stay', 'daterange')
    .addColumn('away', 'datemultirange')
    .addColumn('pages', sql`text[]`)
    .addUniqueConstraint('once', ['at', 'stay'], (key) => key.nullsNotDistinct())
    .execute();
  await schema.createIndex('by_page').on('visit').using('gin').column('pages').execute();
  await schema
    .createView('total')
    .materialized()
    .as(db.selectFrom('visit').select((e) => e.fn.sum('spent').as('spent')))
    .execute();
  await schema
    .alterTable('visit')
    .alterColumn('at', (column) => column.setDataType('time'))
    .addColumn('host', sql`inet`)
    .execute();
  await db
    .insertInto('visit')
    .values({ spent: 5, pages: ['a'], host: '::1' })
    .execute();
  await fails('23514', db.updateTable('visit').set({ spent: -1 }).execute());
  await schema.refreshMaterializedView('total').execute();
  eq(await db.selectFrom('total').selectAll().execute(), [{ spent: '5' }]);
  const visit = (await db.introspection.getTables()).find(({ name }) => name === 'visit');
  eq(
    visit.columns.map(({ dataType }) => dataType),
    ['int4', 'cents', 'time', 'daterange', 'datemultirange', '_text', 'inet'],
  );
});

inNewSchema('drizzle-kit', async () => {
  const { pushSchema } = createRequire(import.meta.url)('drizzle-kit/api');
  const model = (more) => {
    const device = d.pgTable(
      'device',
      {
        id: d.bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
        address: d.inet().notNull(),
        network: d.cidr().default('10.0.0.0/8'),
        hardware: d.macaddr().unique(),
        longHardware: d.macaddr8(),
        place: d.point({ mode: 'xy' }),
        heading: d.line(),
        notes: d.text(),
        wakes: d.time({ withTimezone: true }),
        lease: d.interval(),
        facts: d.jsonb().default({}),
        up: d.boolean().default(true),
        ...more,
      },
      (t) => [
        d.index('by_fact').using('gin', t.facts),
        d.index('by_place').using('gist', t.place),
        d.uniqueIndex('by_address').on(t.address.desc()),
        d.check('inside', raw`${t.address} << ${t.network}`),
      ],
    );
    const online = d
      .pgMaterializedView('online')
      .as((q) => q.select({ id: device.id }).from(device));
    return { device, online, tickets: d.pgSequence('tickets', { startWith: 5 }) };
  };
  const db = drizzle(pool);
  for (const version of [model(), model({ label: d.varchar({ length: 9 }).array() })]) {
    await (await pushSchema(version, db)).apply();
    eq((await pushSchema(version, db)).statementsToExecute, []);
  }
  const { device, online } = model();
  await db.insert(device).values({
    address: '10.1.1.1',
    wakes: '07:00+01',
    place: { x: 1, y: 2 },
    heading: [1, -1, 0],
    notes: 'Rebooted twice',
  });
  eq(
    await db
      .select({ place: device.place, heading: device.heading })
      .from(device)
      .where(
        raw`to_tsvector('english', ${device.notes}) @@ websearch_to_tsquery('english', ${'reboots'})`,
      )
      .orderBy(raw`${device.place} <-> point(${0}, ${0})`),
    [{ place: { x: 1, y: 2 }, heading: [1, -1, 0] }],
  );
  await db.refreshMaterializedView(online);
  eq(await db.select().from(online), [{ id: 1 }]);
});

inNewSchema('TypeORM', async () => {
  const plainTypes = [
    'inet',
    'cidr',
    'macaddr',
    'citext',
    'timetz',
    'bit varying',
    'interval',
    'bytea',
    'int4range',
    'real',
    'date',
    'json',
    ...'money macaddr8 line lseg box path polygon tsquery xml int4multirange tstzmultirange'.split(
      ' ',
    ),
  ];
  const stay = (states, length) =>
    new EntitySchema({
      name: 'stay',
      columns: {
        id: { type: 'bigint', primary: true, generated: 'increment' },
        ...Object.fromEntries(plainTypes.map((type, at) => [`c${at}`, { type, nullable: true }])),
        spot: { type: 'point', default: '(1,2)' },
        reach: { type: 'circle', nullable: true },
        extras: { type: 'hstore', hstoreType: 'object', nullable: true },
        words: { type: 'tsvector', nullable: true },
        flags: { type: 'bit', length: 3, default: '101' },
        room: { type: 'varchar', length, default: 'a' },
        during: { type: 'tstzrange' },
        states: { type: 'enum', enum: states, array: true, default: [states[0]] },
        version: { type: 'int', version: true },
        deleted: { type: 'timestamptz', precision: 3, deleteDate: true, nullable: true },
      },
      relations: { next: { type: 'many-to-many', target: 'stay', joinTable: true } },
      indices: [
        { columns: ['c3'], unique: true, where: 'deleted IS NULL' },
        { columns: ['during'], spatial: true },
        { columns: ['spot'], spatial: true },
      ],
      exclusions: [{ expression: 'USING gist (id WITH =, during WITH &&)' }],
    });
  class Rooms {
    room;
  }
  ViewColumn()(Rooms.prototype, 'room');
  ViewEntity({ materialized: true, expression: 'SELECT DISTINCT during AS room FROM stay' })(Rooms);
  for (const version of [stay(['held'], 5), stay(['held', 'paid'], 9)]) {
    const source = await new DataSource({
      type: 'postgres',
      url,
      entities: [version, Rooms],
      synchronize: true,
    }).initialize();
    eq((await source.driver.createSchemaBuilder().log()).upQueries, []);
    const extras = { 'late "check"': 'out', cot: null };
    const { id } = await source
      .getRepository('stay')
      .save({ during: '[2024-01-01,)', c0: '::1', extras, reach: '<(1,2),3>' });
    const saved = await source.getRepository('stay').findOneBy({ id });
    eq(
      [saved.extras, saved.spot, saved.reach.radius],
      [{ cot: null, ...extras }, { x: 1, y: 2 }, 3],
    );
    await source.getRepository('stay').softDelete(id);
    await source.destroy();
  }
});

inNewSchema('Sequelize', async () => {
  const db = new Sequelize(url, { logging: false });
  const Lease = db.define(
    'lease',
    {
      id: { type: DataTypes.UUID, primaryKey: true, defaultValue: DataTypes.UUIDV4 },
      holder: { type: DataTypes.CITEXT, unique: true },
      address: DataTypes.INET,
      hardware: DataTypes.MACADDR,
      valid: DataTypes.RANGE(DataTypes.DATE),
      ports: DataTypes.RANGE(DataTypes.INTEGER),
      options: DataTypes.JSONB,
      terms: DataTypes.TSVECTOR,
    },
    {
      paranoid: true,
      indexes: [
        { fields: ['options'], using: 'gin', operator: 'jsonb_path_ops' },
        { fields: ['terms'], using: 'gin' },
        { fields: ['valid'], using: 'gist', concurrently: true },
      ],
    },
  );
  Lease.belongsToMany(Lease, { as: 'peers', through: 'peering' });
  await db.sync();
  await db.sync({ alter: true });
  await Lease.create({
    holder: 'Ann',
    ports: [80, 90],
    valid: [new Date(0), null],
    options: { a: 1 },
    terms: db.fn('to_tsvector', 'Renewed yearly'),
  });
  const where = {
    holder: 'ANN',
    ports: { [Op.contains]: 85 },
    terms: { [Op.match]: db.fn('to_tsquery', 'renewing') },
    options: { [Op.contains]: { a: 1 } },
  };
  const { ports, valid } = await Lease.findOne({ where });
  eq([ports[1], valid[0].value], [{ value: 90, inclusive: false }, new Date(0)]);
  const changes = db.getQueryInterface();
  await changes.changeColumn('leases', 'address', { type: DataTypes.CIDR, allowNull: true });
  await changes.renameColumn('leases', 'hardware', 'card');
  await changes.renameTable('leases', 'grants');
  eq(
    (await changes.getForeignKeyReferencesForTable('peering')).map(
      (key) => key.referencedTableName,
    ),
    ['grants', 'grants'],
  );
  await changes.dropAllTables();
  await db.close();
});
await run(() => pool.end());
