// A blog on Drizzle ORM. drizzle-kit writes the migrations and introspects the result.
import fs from 'node:fs';
import os from 'node:os';
import { createRequire } from 'node:module';
import { url, step, eq, ok, fails, run } from './helper.mjs';

const require = createRequire(import.meta.url); // drizzle-kit's API only loads as CommonJS
const kit = require('drizzle-kit/api');
const { sql, relations, ...op } = require('drizzle-orm');
const t = require('drizzle-orm/pg-core');
const { drizzle } = require('drizzle-orm/node-postgres');
const { migrate } = require('drizzle-orm/node-postgres/migrator');

const role = t.pgEnum('role', ['reader', 'editor']);
const userColumns = () => ({
  id: t.serial().primaryKey(),
  email: t.varchar({ length: 80 }).notNull().unique(),
  role: role().notNull().default('reader'),
});
const users = t.pgTable('users', { ...userColumns(), karma: t.integer().notNull().default(0) });
const posts = t.pgTable(
  'posts',
  {
    id: t.integer().primaryKey().generatedAlwaysAsIdentity(),
    uid: t.uuid().notNull().defaultRandom(),
    authorId: t
      .integer('author_id')
      .notNull()
      .references(() => users.id, { onDelete: 'cascade' }),
    title: t.text().notNull(),
    tags: t.text().array(),
    meta: t.jsonb(),
    at: t.timestamp({ withTimezone: true }).notNull().defaultNow(),
  },
  (p) => [t.index('posts_author_idx').on(p.authorId)],
);
const schema = {
  role,
  users,
  posts,
  userRelations: relations(users, ({ many }) => ({ posts: many(posts) })),
  postRelations: relations(posts, ({ one }) => ({
    author: one(users, { fields: [posts.authorId], references: [users.id] }),
  })),
};
const db = drizzle(url, { schema });
const rows = async (query) => (await query).map(Object.values);

step('generate and apply two migrations, twice', async () => {
  const dir = fs.mkdtempSync(`${os.tmpdir()}/drizzle-`);
  process.on('exit', () => fs.rmSync(dir, { recursive: true }));
  const snapshots = [
    {},
    { role, users: t.pgTable('users', userColumns()) },
    { role, users, posts },
  ].map((s) => kit.generateDrizzleJson(s));
  for (const i of [1, 2])
    fs.writeFileSync(
      `${dir}/m${i}.sql`,
      (await kit.generateMigration(snapshots[i - 1], snapshots[i])).join(
        '\n--> statement-breakpoint\n',
      ),
    );
  fs.mkdirSync(`${dir}/meta`);
  fs.writeFileSync(
    `${dir}/meta/_journal.json`,
    JSON.stringify({ entries: [1, 2].map((i) => ({ tag: `m${i}`, when: i, breakpoints: true })) }),
  );
  await migrate(db, { migrationsFolder: dir });
  await migrate(db, { migrationsFolder: dir });
  eq((await db.execute(sql`select count(*) from drizzle.__drizzle_migrations`)).rows, [
    { count: '2' },
  ]);
});
step('insert returning defaults', async () => {
  eq(
    await rows(
      db
        .insert(users)
        .values([{ email: 'ann@x.io', role: 'editor' }, { email: 'bo@x.io' }])
        .returning(),
    ),
    [
      [1, 'ann@x.io', 'editor', 0],
      [2, 'bo@x.io', 'reader', 0],
    ],
  );
  const made = await db
    .insert(posts)
    .values([
      {
        authorId: 1,
        title: 'Hello',
        tags: ['intro', 'news'],
        meta: { views: 10 },
        at: new Date('2024-01-05T00:00:00Z'),
      },
      {
        authorId: 1,
        title: 'Again',
        tags: ['news'],
        meta: { views: 32 },
        at: new Date('2024-02-05T00:00:00Z'),
      },
    ])
    .returning();
  eq(
    made.map((p) => [p.id, p.uid.length, p.tags]),
    [
      [1, 36, ['intro', 'news']],
      [2, 36, ['news']],
    ],
  );
});
step('relational queries', async () => {
  eq(
    await db.query.users.findMany({
      columns: { email: true },
      orderBy: users.id,
      with: { posts: { columns: { title: true, at: true }, orderBy: op.desc(posts.at), limit: 1 } },
    }),
    [
      { email: 'ann@x.io', posts: [{ title: 'Again', at: new Date('2024-02-05T00:00:00Z') }] },
      { email: 'bo@x.io', posts: [] },
    ],
  );
  eq(
    (await db.query.posts.findFirst({ where: op.eq(posts.title, 'Hello'), with: { author: true } }))
      .author.role,
    'editor',
  );
});
step('joins, aggregates, CTE, set operation', async () => {
  eq(
    await rows(
      db
        .select({ id: users.id, n: op.count(posts.id) })
        .from(users)
        .leftJoin(posts, op.eq(posts.authorId, users.id))
        .groupBy(users.id)
        .orderBy(users.id),
    ),
    [
      [1, 2],
      [2, 0],
    ],
  );
  const writers = db.$with('writers').as(db.selectDistinct({ id: posts.authorId }).from(posts));
  eq(await rows(db.with(writers).select().from(writers)), [[1]]);
  eq(
    await rows(
      db
        .select({ id: users.id })
        .from(users)
        .except(db.select({ id: posts.authorId }).from(posts)),
    ),
    [[2]],
  );
});
step('prepared pagination', async () => {
  const page = db
    .select({ title: posts.title })
    .from(posts)
    .orderBy(posts.id)
    .limit(1)
    .offset(sql.placeholder('skip'))
    .prepare('page');
  eq(
    [
      await rows(page.execute({ skip: 0 })),
      await rows(page.execute({ skip: 1 })),
      await page.execute({ skip: 2 }),
    ],
    [[['Hello']], [['Again']], []],
  );
});
step('arrays, JSON and dates', async () => {
  eq(await db.$count(posts, op.arrayOverlaps(posts.tags, ['intro', 'x'])), 1);
  eq(
    await rows(
      db
        .update(posts)
        .set({ meta: sql`${posts.meta} || ${{ hot: true }}` })
        .where(
          op.and(
            op.gt(sql`(${posts.meta}->>'views')::int`, 20),
            op.gte(posts.at, new Date('2024-02-01')),
          ),
        )
        .returning({ meta: posts.meta }),
    ),
    [[{ hot: true, views: 32 }]],
  );
});
step('upsert', async () => {
  eq(
    await rows(
      db
        .insert(users)
        .values({ email: 'bo@x.io', karma: 5 })
        .onConflictDoUpdate({
          target: users.email,
          set: { karma: sql`${users.karma} + excluded.karma` },
          setWhere: op.lt(users.karma, 100),
        })
        .returning({ id: users.id, karma: users.karma }),
    ),
    [[2, 5]],
  );
});
step('nested transaction and row lock', async () => {
  await db.transaction(
    async (tx) => {
      await tx.select().from(users).where(op.eq(users.id, 1)).for('no key update');
      eq(await rows(db.select({ id: users.id }).from(users).for('update', { skipLocked: true })), [
        [2],
      ]);
      await tx.update(users).set({ karma: 1 }).where(op.eq(users.id, 1));
      await fails(
        '23505',
        tx.transaction(async (sp) => {
          await sp.update(users).set({ karma: 99 });
          await sp.insert(users).values({ email: 'ann@x.io' });
        }),
      );
    },
    { isolationLevel: 'read committed', accessMode: 'read write' },
  );
  eq(await rows(db.select({ karma: users.karma }).from(users).orderBy(users.id)), [[1], [5]]);
});
step('foreign key error and cascade', async () => {
  eq(
    (await fails('23503', db.insert(posts).values({ authorId: 9, title: 'x' }))).constraint,
    'posts_author_id_users_id_fk',
  );
  eq(
    [(await db.delete(users).where(op.inArray(users.id, [1, 7]))).rowCount, await db.$count(posts)],
    [1, 0],
  );
});
step('drizzle-kit push sees no drift, then adds a table', async () => {
  const write = process.stdout.write;
  process.stdout.write = () => true; // hide its spinner
  // drizzle-kit exits the process when a query fails, so take the error before it sees it.
  const push = (tables) =>
    new Promise((resolve, reject) => {
      const execute = (query) => db.execute(query).catch((e) => new Promise(() => reject(e)));
      kit.pushSchema(tables, { execute }).then(resolve, reject);
    });
  try {
    eq((await push({ role, users, posts })).statementsToExecute, []);
    const likes = t.pgTable('likes', { id: t.serial().primaryKey(), n: t.integer().default(1) });
    const plan = await push({ role, users, posts, likes });
    ok(plan.statementsToExecute.length === 1, plan.statementsToExecute.join(' '));
    await db.execute(plan.statementsToExecute[0]);
    eq(await rows(db.insert(likes).values({}).returning()), [[1, 1]]);
  } finally {
    process.stdout.write = write;
  }
});
await run(() => db.$client.end());
