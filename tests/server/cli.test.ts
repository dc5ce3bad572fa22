import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { version } from '../../package.json';
import { connect, failure, scalar, withClient } from '../support/clients.ts';
import { temporaryDirectory } from '../support/suites.ts';
import { launch } from './command.ts';

const built = (name: string) => new URL(`../../dist/server/${name}`, import.meta.url);
const cli = fileURLToPath(built('cli.js'));

function evaluate(script: string, env = {}) {
  return launch(process.execPath, ['--input-type=module', '--eval', script], { env });
}

function latchkeydb(line: string, env = {}, cwd = temporaryDirectory()) {
  const args = [cli, ...line.split(' ').filter(Boolean)];
  return launch(process.execPath, args, { cwd, env: { LATCHKEY_PORT: '0', TMPDIR: cwd, ...env } });
}

const ask = (url: string, text: string) => withClient(url, (client) => scalar(client, text));

async function expectRefusal(command: ReturnType<typeof launch>, sentence: RegExp) {
  const { code, stdout, stderr } = await command.exited;
  expect(stderr).toMatch(sentence);
  expect({ code, stdout, lines: stderr.trimEnd().split('\n').length }).toEqual({
    code: 1,
    stdout: '',
    lines: 1,
  });
}

test('--version and --help', async () => {
  expect(await latchkeydb('--version').exited).toEqual({
    code: 0,
    stdout: `${version}\n`,
    stderr: '',
  });
  expect((await latchkeydb('--help').exited).stdout).toContain('start');
  const { stdout } = await latchkeydb('start --help').exited;
  for (const word of ['DATA', 'EPHEMERAL', 'HOST', 'PORT', 'AUTH', 'PASSWORD']) {
    expect(stdout).toContain(`LATCHKEY_${word}`);
  }
  for (const value of ['./latchkey-data', '127.0.0.1', '5432']) expect(stdout).toContain(value);
});

test('by default it keeps its data and a private password, and shows the password to nobody', async () => {
  const cwd = temporaryDirectory();
  const file = join(cwd, 'latchkey-data', 'password');
  const first = latchkeydb('start --log-level debug', {}, cwd);
  expect((await failure(connect(await first.url('wrong')))).code).toBe('28P01');
  const password = fs.readFileSync(file, 'utf8').trim();
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  expect(fs.statSync(join(cwd, 'latchkey-data')).mode & 0o777).toBe(0o700);
  expect(fs.statSync(join(cwd, 'latchkey-data', 'store.mdb')).mode & 0o777).toBe(0o600);
  await ask(await first.url(password), 'CREATE TABLE kept (n int)');
  const { code, stdout, stderr } = await first.stop();
  expect(code).toBe(0);
  expect(stdout).toContain(
    `PGPASSWORD="$(cat ${fs.realpathSync(file)})" psql postgres://postgres@127.0.0.1:`,
  );
  expect(stdout + stderr).not.toContain(password);
  const log = stderr
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line).msg);
  expect(log).toContain('password authentication failed for user "postgres"');

  expect(
    await ask(await latchkeydb('start', {}, cwd).url(password), 'SELECT count(*) FROM kept'),
  ).toBe('0');
});

test('variables stand in for flags, and the given password is stored nowhere', async () => {
  const cwd = temporaryDirectory();
  const env = { LATCHKEY_DATA: 'a/b', LATCHKEY_EPHEMERAL: 'false', LATCHKEY_PASSWORD: 'hunter2' };
  const server = latchkeydb('start', env, cwd);
  expect(await ask(await server.url('hunter2'), 'SELECT 1')).toBe(1);
  expect(JSON.stringify(await server.stop())).not.toContain('hunter2');
  expect(fs.readdirSync(join(cwd, 'a/b'))).not.toContain('password');
});

test.each(['SIGINT', 'SIGTERM'] as const)(
  '%s ends sessions, and ephemeral data with them',
  async (signal) => {
    const cwd = temporaryDirectory();
    const env = { LATCHKEY_DATA: 'outranked', LATCHKEY_AUTH: 'trust', LATCHKEY_HOST: 'localhost' };
    const server = latchkeydb('start --ephemeral', env, cwd);
    const client = await connect(await server.url());
    const sleeping = failure(client.query('SELECT pg_sleep(1000)'));
    expect(fs.readdirSync(cwd)).toEqual([expect.stringMatching(/^latchkey-/)]);
    expect((await server.stop(signal)).code).toBe(0);
    expect((await sleeping).code).toBe('57P01');
    expect(fs.readdirSync(cwd)).toEqual([]);
  },
);

test('a password file saved with a byte order mark and CRLF works', async () => {
  const cwd = temporaryDirectory();
  fs.writeFileSync(join(cwd, 'password'), '\ufeffedited\r\n', { mode: 0o600 });
  expect(await ask(await latchkeydb('start --data .', {}, cwd).url('edited'), 'SELECT 1')).toBe(1);
});

test('an ephemeral start removes what a killed one left, and nothing else', async () => {
  const cwd = temporaryDirectory();
  const start = async (flags: string) => {
    const before = fs.readdirSync(cwd);
    const server = latchkeydb(`start ${flags}`, {}, cwd);
    await server.url();
    return { ...server, name: fs.readdirSync(cwd).find((name) => !before.includes(name)) };
  };
  await (await start('--data latchkey-kept')).stop('SIGKILL');
  const running = await start('--ephemeral');
  await (await start('--ephemeral')).stop('SIGKILL');
  const last = await start('--ephemeral');
  expect(fs.readdirSync(cwd).sort()).toEqual(['latchkey-kept', running.name, last.name].sort());
});

describe('refuses in one sentence', () => {
  test.each([
    [
      'start --auth trust --host 0.0.0.0',
      {},
      /^Trust .* 0\.0\.0\.0, which is not a loopback address\./,
    ],
    ['start', { LATCHKEY_AUTH: 'trust', LATCHKEY_HOST: '::' }, /not a loopback address/],
    ['start --auth trust --host=', {}, /^The host cannot be empty\./],
    ['start', { LATCHKEY_PASSWORD: '' }, /^The password cannot be empty\./],
    ['start --host 0.0.0.0', {}, /^Passwords .* unencrypted, so give --tls-cert/],
    ['start --host ::', { LATCHKEY_ALLOW_PLAINTEXT: 'false' }, /or else --allow-plaintext/],
    ['start', { LATCHKEY_TLS_KEY: 'key.pem' }, /^TLS needs both/],
    ['start --auth md5', {}, /scram, trust/],
    ['start --port 65536', {}, /from 0 to 65535/],
    ['start', { LATCHKEY_PORT: '5x' }, /LATCHKEY_PORT.*whole number/],
    ['start --data d --ephemeral', {}, /cannot be used together/],
    ['start', { LATCHKEY_DATA: 'd', LATCHKEY_EPHEMERAL: '1' }, /cannot be used together/],
    ['start', { LATCHKEY_EPHEMERAL: 'perhaps' }, /true or false/],
  ])('%s with %j', (line, env, sentence) => expectRefusal(latchkeydb(line, env), sentence));

  // Nothing listens on port 1, and each of these is refused before anything is tried.
  const etcd = '--etcd http://127.0.0.1:1';
  const secret = { LATCHKEY_CLUSTER_SECRET: 'sixteen or more characters' };
  test.each([
    [etcd, {}, /needs the same LATCHKEY_CLUSTER_SECRET/],
    ['--cluster-port 0', secret, /--cluster-port needs --etcd/],
    ['--etcd 127.0.0.1:1', secret, /must look like http/],
    ['--etcd https://127.0.0.1:1', secret, /--etcd-ca is given/],
    [`${etcd} --cluster-host 0.0.0.0`, secret, /--cluster-advertise/],
    [
      `${etcd} --cluster-host 0.0.0.0 --cluster-advertise localhost`,
      { ...secret, LATCHKEY_CLUSTER_INSECURE: 'false' },
      /^Traffic between nodes .* unencrypted/,
    ],
    ['--etcd http://0.0.0.0:1', secret, /^Traffic to etcd .* unencrypted/],
    [`${etcd} --cluster-ca none.pem`, secret, /^Cannot read none.pem: there is no such file/],
    [`${etcd} --cluster-ca ${cli}`, secret, /a PEM file of the authority/],
  ])('a cluster node with %s', (flags, env, sentence) =>
    expectRefusal(latchkeydb(`start ${flags}`, env), sentence),
  );

  test('a busy port, and a locked directory until its server is killed', async () => {
    const cwd = temporaryDirectory();
    const holder = latchkeydb('start', {}, cwd);
    const { port } = new URL(await holder.url());
    await expectRefusal(
      latchkeydb(`start --ephemeral --port ${port}`, {}, cwd),
      /^Cannot listen on 127\.0\.0\.1 port \d+: the port is already in use\./,
    );
    expect(fs.readdirSync(cwd)).toEqual(['latchkey-data']);
    await expectRefusal(latchkeydb('start', {}, cwd), /is in use by another Latchkey server\./);
    await holder.stop('SIGKILL');
    expect(await ask(await latchkeydb('start --auth trust', {}, cwd).url(), 'SELECT 1')).toBe(1);
  });

  test.each([
    ['format', '99\n', 0o600, '.', /has format version "99"/],
    ['password', 'secret\n', 0o644, '.', /is open to other users/],
    ['password', '\n', 0o600, '.', /must hold one line/],
    [
      'file',
      '',
      0o600,
      'file',
      /^Cannot write to the data directory file: it is not a directory\./,
    ],
    ['file', '', 0o600, 'file/data', /part of the path is not a directory\./],
  ])(
    'a file %s holding %j, mode %i, with --data %s',
    async (name, content, mode, data, sentence) => {
      const cwd = temporaryDirectory();
      fs.writeFileSync(join(cwd, name), content);
      fs.chmodSync(join(cwd, name), mode);
      await expectRefusal(latchkeydb(`start --data ${data}`, {}, cwd), sentence);
    },
  );

  test('an unwritable directory', async () => {
    const directory = temporaryDirectory();
    fs.chmodSync(directory, 0o555);
    // Root may write anywhere, so the process gives that up once it has loaded its code.
    const script = `
      import { start } from ${JSON.stringify(built('start-command.js'))};
      if (process.getuid() === 0) process.setuid('nobody');
      await start({ dataDirectory: ${JSON.stringify(directory)}, port: 0, logLevel: 'info' });`;
    await expectRefusal(
      evaluate(script),
      /^Cannot write to the data directory .*: permission is denied\./,
    );
  });
});

test('the library is silent, and a closed server lets the process end', async () => {
  const script = `
    import { start } from ${JSON.stringify(built('library.js'))};
    import pg from 'pg';
    const servers = [await start({ ephemeral: true }), await start({ ephemeral: true })];
    for (const server of servers) {
      const client = new pg.Client(server.url).on('error', () => {});
      await client.connect();
      await client.query('CREATE TABLE t (n serial); INSERT INTO t DEFAULT VALUES');
      await client.query('SET idle_in_transaction_session_timeout = 1000000; BEGIN');
      await Promise.all([server.close(), server.close()]);
    }`;
  const TMPDIR = temporaryDirectory();
  expect(await evaluate(script, { TMPDIR }).exited).toEqual({ code: 0, stdout: '', stderr: '' });
  expect(fs.readdirSync(TMPDIR)).toEqual([]);
});

test('a worker thread can be ended while the server in it writes', async () => {
  const host = fileURLToPath(new URL('worker-host.js', import.meta.url));
  const { exited } = launch(process.execPath, [host, temporaryDirectory()], {});
  expect(await exited).toMatchObject({ code: 0, stdout: '20000\n' });
});

test('bytecode that is damaged, or that is not of the code beside it, is not used', async () => {
  const copy = temporaryDirectory();
  for (const name of ['dist', 'package.json'])
    fs.cpSync(name, join(copy, name), { recursive: true });
  fs.symlinkSync(fs.realpathSync('node_modules'), join(copy, 'node_modules'));
  const chunk = (name: string) => join(copy, 'dist/chunks', name);
  const bytecode = fs.readFileSync(chunk('database.js.cache'));
  fs.writeFileSync(chunk('database.js.cache'), bytecode.fill(0xff, 1000));
  const source = fs.readFileSync(chunk('start-command.js'), 'utf8');
  fs.writeFileSync(chunk('start-command.js'), source.replace('is ready', 'is READY'));
  const args = [join(copy, 'dist/server/cli.js'), 'start', '--ephemeral', '--port', '0'];
  const server = launch(process.execPath, args, {});
  await server.printed('is READY');
  expect((await server.stop()).code).toBe(0);
});
