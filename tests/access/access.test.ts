/** What takes real logins or several sessions. The statements themselves are in `scripts/`. */
import pg from 'pg';
import { serialize } from 'pg-protocol';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startServer } from '../../server/server.ts';
import { RawClient } from '../protocol/raw-client.ts';
import { backendPid, failure, rows, scalar } from '../support/clients.ts';
import { run } from '../support/programs.ts';
import { describeWith, temporaryDirectory } from '../support/suites.ts';
import { waitUntilBlocked } from '../support/wait.ts';

let server;
let admin;

async function open(user, { password = 'secret', port = server.port, ...more } = {}) {
  const place = { host: '127.0.0.1', port, database: 'postgres' };
  const client = new pg.Client({ ...place, user, password, ...more });
  client.on('error', () => {});
  await client.connect();
  return client;
}

async function login(user, options?) {
  const client = await open(user, options);
  onTestFinished(() => client.end());
  return client;
}

const codeOf = async (attempt) => (await failure(attempt)).code;
const users = (...names) => names.map((name) => `CREATE USER ${name} PASSWORD 'secret';`).join('');

beforeAll(async () => {
  server = await startServer({ ephemeral: true, port: 0, password: 'secret' });
  admin = await open('postgres');
});
afterAll(() => server?.close());

test('a login needs the password, in time, of a role that may log in', async () => {
  await admin.query(`${users('fine')} CREATE USER bare; CREATE ROLE barred PASSWORD 'secret';
    CREATE USER late PASSWORD 'secret' VALID UNTIL '2001-01-01'`);
  expect(await scalar(await login('fine'), 'SELECT current_user')).toBe('fine');
  for (const user of ['bare', 'late', 'nobody']) expect(await codeOf(login(user))).toBe('28P01');
  expect(await codeOf(login('barred'))).toBe('28000');
  expect(await codeOf(login('barred', { password: 'wrong' }))).toBe('28P01');
  await admin.query("ALTER ROLE late VALID UNTIL 'infinity'");
  await login('late');
});

test('a role starts with its settings, and with no role that it could not set', async () => {
  await admin.query(`${users('tuned')} CREATE ROLE crew ROLE tuned;
    ALTER ROLE tuned SET lock_timeout = 5000; ALTER ROLE tuned SET work_mem = '2MB';
    ALTER ROLE tuned IN DATABASE postgres SET work_mem = '3MB'; ALTER ROLE tuned SET role = crew`);
  const shown = "SELECT current_setting('lock_timeout'), current_setting('work_mem'), current_user";
  expect(await rows(await login('tuned'), shown)).toEqual([['5s', '3MB', 'crew']]);
  const own = await login('tuned', { options: '-c work_mem=4MB -c role=none' });
  expect(await rows(own, shown)).toEqual([['5s', '4MB', 'tuned']]);
  for (const setting of ['role', 'Session_Authorization']) {
    expect(await codeOf(login('tuned', { options: `-c ${setting}=postgres` }))).toBe('42501');
    expect(await codeOf(own.query(`SELECT set_config('${setting}', 'postgres', false)`))).toBe(
      '42501',
    );
  }
  await admin.query('DROP ROLE crew');
  expect(await scalar(await login('tuned'), 'SELECT current_user')).toBe('tuned');
  await admin.query('DROP ROLE tuned');
});

test('CONNECT and connection limits keep a role out', async () => {
  await admin.query(`${users('one', 'two')} ALTER ROLE one CONNECTION LIMIT 1`);
  await admin.query('CREATE DATABASE small CONNECTION LIMIT 1');
  await login('one', { database: 'small' });
  expect(await codeOf(login('one'))).toBe('53300');
  expect(await codeOf(login('two', { database: 'small' }))).toBe('53300');
  await admin.query('REVOKE CONNECT ON DATABASE small FROM PUBLIC');
  expect(await codeOf(login('two', { database: 'small' }))).toBe('42501');
  await login('postgres', { database: 'small' });
});

test("a full server's last sessions are for superusers", async () => {
  const own = await startServer({
    ephemeral: true,
    port: 0,
    password: 'secret',
    connectionsMax: 5,
  });
  onTestFinished(() => own.close());
  const { port } = own;
  await (await login('postgres', { port })).query(users('leaky'));
  await login('leaky', { port });
  expect(await codeOf(login('leaky', { port }))).toBe('53300');
  for (let count = 0; count < 3; count++) await login('postgres', { port });
  expect(await codeOf(login('postgres', { port }))).toBe('53300');
});

test("a database is its owner's to create in, copy and drop", async () => {
  await admin.query(
    `${users('maker', 'rival')} ALTER ROLE maker CREATEDB; ALTER ROLE rival CREATEDB`,
  );
  const [maker, rival] = [await login('maker'), await login('rival')];
  await maker.query('CREATE DATABASE made');
  const inside = await login('maker', { database: 'made' });
  await inside.query('CREATE TABLE kept AS SELECT 1 AS n');
  const visitor = await login('rival', { database: 'made' });
  expect(await codeOf(visitor.query('CREATE TABLE planted ()'))).toBe('42501');
  for (const statement of ['CREATE DATABASE stolen TEMPLATE made', 'DROP DATABASE made (FORCE)']) {
    expect(await codeOf(rival.query(statement))).toBe('42501');
  }
  expect(await codeOf(maker.query('DROP DATABASE made (FORCE)'))).toBe('42501');
  await maker.query('ALTER DATABASE made IS_TEMPLATE true');
  await rival.query('CREATE DATABASE copied TEMPLATE made');
  expect(await codeOf((await login('rival', { database: 'copied' })).query('TABLE kept'))).toBe(
    '42501',
  );
  expect((await failure(admin.query('DROP ROLE maker'))).detail).toBe(
    'owner of database made\n1 object in database made\n1 object in database copied',
  );
  await admin.query('ALTER DATABASE made OWNER TO rival');
  await visitor.query('CREATE TABLE planted ()');
});

test('a plan that one role has used, prepared or been granted serves no other, nor outlasts a REVOKE', async () => {
  await admin.query(`${users('reader', 'other')} CREATE ROLE readers ROLE reader;
    CREATE TABLE shared AS SELECT 1 AS n; GRANT SELECT ON shared TO readers`);
  const [reader, other] = [await login('reader'), await login('other')];
  const query = { name: 'read', text: 'SELECT n FROM shared WHERE n = $1', values: [1] };
  await reader.query('BEGIN ISOLATION LEVEL REPEATABLE READ');
  expect((await reader.query(query)).rowCount).toBe(1);
  expect(await codeOf(other.query(query))).toBe('42501');
  await admin.query('BEGIN; REVOKE readers FROM reader; GRANT SELECT ON shared TO other');
  expect((await reader.query(query)).rowCount).toBe(1);
  await admin.query('COMMIT');
  expect(await codeOf(reader.query(query))).toBe('42501');
  expect((await other.query(query)).rowCount).toBe(1);
});

test("a role sees and stops only its own sessions, and no key of another's table", async () => {
  await admin.query(`${users('worker', 'spy')} CREATE TABLE hot (code text PRIMARY KEY);
    INSERT INTO hot VALUES ('classified'); GRANT ALL ON hot TO worker`);
  const [holder, waiter, spy] = [await login('worker'), await login('worker'), await login('spy')];
  const [pid, adminPid] = [await backendPid(waiter), await backendPid(admin)];
  await holder.query('BEGIN; SELECT FROM hot FOR UPDATE');
  const waiting = codeOf(waiter.query('DELETE FROM hot'));
  await waitUntilBlocked(admin, pid);
  const view = (client) =>
    rows(
      client,
      'SELECT usename, state, query, key FROM pg_stat_activity JOIN latchkey.lock_queues USING (pid) WHERE pid = $1',
      [pid],
    );
  expect(await view(holder)).toEqual([
    ['worker', 'active', 'DELETE FROM hot', '(code)=(classified)'],
  ]);
  expect(await view(spy)).toEqual([['worker', null, '<insufficient privilege>', null]]);
  for (const name of ['pg_cancel_backend', 'pg_terminate_backend']) {
    expect(await codeOf(spy.query(`SELECT ${name}(${pid})`))).toBe('42501');
  }
  await admin.query('GRANT pg_monitor, pg_signal_backend TO spy');
  expect(await view(spy)).toEqual([['worker', 'active', 'DELETE FROM hot', null]]);
  await admin.query("ALTER ROLE worker PASSWORD 'secret'");
  expect(await scalar(spy, `SELECT query FROM pg_stat_activity WHERE pid = ${adminPid}`)).toBe(
    'ALTER ROLE worker PASSWORD <hidden>',
  );
  expect(await codeOf(spy.query(`SELECT pg_terminate_backend(${adminPid})`))).toBe('42501');
  await spy.query(`SELECT pg_cancel_backend(${pid})`);
  expect(await waiting).toBe('57014');
});

test('a role learns no name in a database that is closed to it, nor who uses TLS', async () => {
  await admin.query('CREATE DATABASE closed');
  await admin.query(users('outsider'));
  const inside = () => login('postgres', { database: 'closed' });
  const [holder, waiter, outsider] = [await inside(), await inside(), await login('outsider')];
  const pid = await backendPid(waiter);
  await holder.query('CREATE TABLE merger ()');
  await holder.query('BEGIN; LOCK merger');
  const waiting = waiter.query('TABLE merger');
  await waitUntilBlocked(admin, pid);
  const queue = `SELECT database_name, table_name FROM latchkey.lock_queues WHERE pid = ${pid}`;
  expect(await rows(outsider, queue)).toEqual([['closed', 'merger']]);
  await admin.query('REVOKE CONNECT ON DATABASE closed FROM PUBLIC');
  expect(await rows(outsider, queue)).toEqual([['closed', null]]);
  expect(await rows(outsider, 'SELECT pid = pg_backend_pid() FROM pg_stat_ssl')).toEqual([[true]]);
  await holder.query('COMMIT');
  await waiting;
});

test("a cascade that fails shows nothing of a child that is another's", async () => {
  await admin.query(`${users('pruner')} CREATE TABLE tree (id int PRIMARY KEY);
    CREATE TABLE leaf (id int NOT NULL REFERENCES tree ON DELETE SET NULL, note text);
    INSERT INTO tree VALUES (1); INSERT INTO leaf VALUES (1, 'classified');
    GRANT ALL ON tree TO pruner`);
  const pruner = await login('pruner');
  const error = await failure(pruner.query('DELETE FROM tree'));
  expect(error).toMatchObject({ code: '23502', detail: undefined });
  expect(await scalar(pruner, 'SELECT current_user')).toBe('pruner');
});

test('a role cannot queue for a lock that it has no right to', async () => {
  await admin.query(`${users('pest')} CREATE TABLE busy (id int PRIMARY KEY)`);
  const [holder, pest] = [await login('postgres'), await login('pest')];
  await holder.query(
    'BEGIN; LOCK busy; GRANT USAGE ON SCHEMA public TO pest; ALTER ROLE postgres LOGIN',
  );
  for (const statement of [
    'DROP TABLE busy',
    'TRUNCATE busy',
    'SELECT 1; LOCK busy',
    'ALTER INDEX busy_pkey RENAME TO mine',
    'GRANT ALL ON busy TO pest',
    'CREATE TEMP TABLE mine (id int REFERENCES busy)',
    'DROP SCHEMA public',
    "ALTER ROLE postgres PASSWORD 'mine'",
  ]) {
    expect(await codeOf(pest.query(statement)), statement).toBe('42501');
  }
});

test('of a GRANT and a DROP ROLE, and of two halves of a circle, the later one fails', async () => {
  await admin.query('CREATE ROLE a; CREATE ROLE b; CREATE ROLE c; CREATE TABLE raced ()');
  const [first, second] = [await login('postgres'), await login('postgres')];
  const pid = await backendPid(second);
  for (const [earlier, later, code] of [
    ['GRANT a TO b', 'GRANT b TO a', '0LP01'],
    ['GRANT SELECT ON raced TO a', 'DROP ROLE a', '2BP01'],
    ['DROP ROLE c', 'ALTER TABLE raced OWNER TO c', '42704'],
  ]) {
    await first.query(`BEGIN; ${earlier}`);
    const outcome = codeOf(second.query(later));
    await waitUntilBlocked(admin, pid);
    await first.query('COMMIT');
    expect(await outcome).toBe(code);
  }
});

test('a session whose role is dropped keeps only what PUBLIC has', async () => {
  await admin.query(`${users('gone')} ALTER ROLE gone SUPERUSER`);
  const gone = await login('gone');
  await gone.query('TABLE pg_authid');
  await admin.query('DROP ROLE gone');
  expect(await codeOf(gone.query('TABLE pg_authid'))).toBe('42501');
  expect(await codeOf(gone.query('SET SESSION AUTHORIZATION postgres'))).toBe('42501');
  expect(await codeOf(gone.query('CREATE TEMP TABLE orphan ()'))).toBe('42704');
});

test('roles, privileges and the salts of unknown roles survive a restart', async () => {
  const options = { dataDirectory: temporaryDirectory(), port: 0, password: 'secret' };
  let own = await startServer(options);
  onTestFinished(() => own.close());
  const saltOf = async (user) => {
    const client = new RawClient(own.port);
    client.send(
      serialize.startup({ user }),
      serialize.sendSASLInitialResponseMessage('SCRAM-SHA-256', 'n,,n=,r=abc'),
    );
    return /s=[^,]+,i=4096/.exec((await client.until('authenticationSASLContinue'))[1])![0];
  };
  const before = await login('postgres', { port: own.port });
  await before.query(`${users('kept')} ALTER ROLE postgres PASSWORD 'changed';
    CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, a int); GRANT INSERT (a) ON t TO kept`);
  const salt = await saltOf('nobody');
  await own.close();
  own = await startServer(options);
  const { port } = own;
  expect(await saltOf('nobody')).toBe(salt);
  expect(await saltOf('somebody')).not.toBe(salt);
  const kept = await login('kept', { port });
  await kept.query('INSERT INTO t (a) VALUES (1)');
  expect(await codeOf(kept.query('TABLE t'))).toBe('42501');

  expect(await codeOf(login('postgres', { port }))).toBe('28P01');
  await (
    await login('postgres', { port, password: 'changed' })
  ).query('ALTER ROLE postgres PASSWORD NULL');
  await login('postgres', { port });
});

describeWith(['psql', 'pg_dumpall'], "PostgreSQL's tools", () => {
  test('pg_dumpall carries roles and their passwords to another server', async () => {
    await admin.query(`${users('moved')} CREATE ROLE movers ADMIN moved; COMMENT ON ROLE moved IS 'Hi';
      ALTER ROLE moved VALID UNTIL '2099-01-01'; ALTER ROLE moved SET search_path = "A b", public`);
    const other = await startServer({ ephemeral: true, port: 0, password: 'secret' });
    onTestFinished(() => other.close());
    const dump = async (url) =>
      (await run('pg_dumpall', ['--roles-only', '-d', url])).output.replaceAll(
        /^\\.*restrict.*/gm,
        '',
      );
    const input = await dump(server.url);
    expect((await run('psql', ['-Xq', other.url], { input })).output).toBe(
      'ERROR:  role "postgres" already exists\n',
    );
    expect(await dump(other.url)).toBe(input);
    const moved = await login('moved', { port: other.port });
    expect(await scalar(moved, 'SHOW search_path')).toBe('"A b", public');
  });
});
