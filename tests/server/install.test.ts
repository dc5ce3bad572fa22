import { execFile } from 'node:child_process';
import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { name, version } from '../../package.json';
import { scalar, withClient } from '../support/clients.ts';
import { temporaryDirectory } from '../support/suites.ts';
import { launch } from './command.ts';

const installTimeoutMs = 300_000;
const sources = [
  'engine',
  'txn',
  'sql',
  'net',
  'server',
  'scripts',
  '.gitignore',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
];

/** Runs a program as from a user's shell, without what `npm test` says about this project. */
function run(cwd: string, program: string, ...args: string[]) {
  const inherited = Object.entries(process.env).filter(
    ([variable]) => !/^(npm_(package|lifecycle|config_local_prefix)|GIT_)/.test(variable),
  );
  const PATH = process.env.PATH!.split(':').filter((entry) => !entry.includes('node_modules/.bin'));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: PATH.join(':'),
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
  };
  return promisify(execFile)(program, args, { cwd, env });
}

/** Packing builds, and must not rewrite the `dist` that other tests are running. */
function copyOfSources(): string {
  const copy = temporaryDirectory();
  for (const source of sources) cpSync(source, join(copy, source), { recursive: true });
  return copy;
}

async function expectWorkingInstall(specifier: string, global: boolean): Promise<string> {
  const cwd = temporaryDirectory();
  writeFileSync(join(cwd, 'package.json'), '{}');
  await run(cwd, 'npm', 'install', specifier, ...(global ? ['--global', '--prefix', cwd] : []));
  const command = join(cwd, global ? 'bin' : 'node_modules/.bin', name);
  expect((await run(cwd, command, '--version')).stdout).toBe(`${version}\n`);

  const server = launch(command, ['start', '--port', '0', '--http-port', '0'], {
    cwd,
    env: { LATCHKEY_PASSWORD: 'secret' },
  });
  const inserted = await withClient(await server.url('secret'), async (client) => {
    await client.query('CREATE TABLE t (n int)');
    return scalar(client, 'INSERT INTO t VALUES (7) RETURNING n');
  });
  expect(inserted).toBe(7);
  const [page] = /http:\S+/.exec(await server.printed('http:'))!;
  const headers = { authorization: `Basic ${btoa('postgres:secret')}` };
  for (const path of ['', 'style.css', 'main.js', 'metrics']) {
    expect((await fetch(page + path, { headers })).status).toBe(200);
  }
  expect((await server.stop()).code).toBe(0);
  return cwd;
}

/** Each of these ends only if `close` has left no handle behind. */
async function expectWorkingLibrary(project: string): Promise<void> {
  cpSync('examples', project, { recursive: true });
  symlinkSync(resolve('node_modules/vitest'), join(project, 'node_modules/vitest'));
  const node = (folder: string, ...args: string[]) =>
    run(join(project, folder), process.execPath, ...args);
  expect(await node('node-postgres', 'transfers.js')).toMatchObject({
    stdout: 'After 100 transfers the accounts hold 500.00.\n',
    stderr: '',
  });
  const vitest = await node('vitest', '../node_modules/vitest/vitest.mjs', 'run', '--no-color');
  expect(vitest.stdout).toMatch(/Tests +2 passed/);
  const commonJs = `require('node:test')('starts', async () => {
    const db = await require('${name}').start({ ephemeral: true });
    await (await db.fork()).close();
    await db.close();
  });`;
  writeFileSync(join(project, 'start.test.cjs'), commonJs);
  const { stdout } = await node('.', '--test', '--test-reporter=tap', 'start.test.cjs');
  expect(stdout).toContain('# pass 1');
}

test('installs into a project from npm pack', { timeout: installTimeoutMs }, async () => {
  const copy = copyOfSources();
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  await run(copy, 'npm', 'pack');
  await expectWorkingLibrary(
    await expectWorkingInstall(join(copy, `${name}-${version}.tgz`), false),
  );
});

test('installs globally from a git URL', { timeout: installTimeoutMs }, async () => {
  const copy = copyOfSources();
  const settings = ['user.name=test', 'user.email=test@localhost', 'commit.gpgSign=false'];
  await run(copy, 'git', 'init');
  await run(copy, 'git', 'add', '.');
  await run(copy, 'git', ...settings.flatMap((setting) => ['-c', setting]), 'commit', '-m', 'Test');
  await expectWorkingInstall(`git+${pathToFileURL(copy)}`, true);
});
