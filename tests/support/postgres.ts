/** A throwaway PostgreSQL 15: the source of expected outputs and the benchmarks' peer. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { databaseUrl, withClient, type RunningServer } from './clients.ts';
import { programEnvironment, programPath } from './programs.ts';
import { waitUntil } from './wait.ts';

export async function startPostgres(settings: Record<string, string> = {}): Promise<RunningServer> {
  const directory = mkdtempSync(join(tmpdir(), 'latchkey-postgres-'));
  const owner = unprivilegedOwner();
  if (owner) chownSync(directory, owner.uid, owner.gid);
  const options = { ...owner, cwd: directory, env: programEnvironment() };

  const version = execFileSync(programPath('postgres'), ['--version'], options).toString().trim();
  if (!/\) 15\./.test(version)) throw new Error(`PostgreSQL 15 is needed, but found ${version}`);
  const initdbFlags = ['--username=postgres', '--auth=trust', '--locale=C.UTF-8', '--no-sync'];
  execFileSync(programPath('initdb'), [...initdbFlags, directory], options);

  const port = await freePort();
  const flags = Object.entries({
    listen_addresses: '127.0.0.1',
    port,
    unix_socket_directories: '',
    timezone: 'UTC',
    log_min_messages: 'fatal',
    ...settings,
  }).map(([name, value]) => `--${name}=${value}`);
  const child = spawn(programPath('postgres'), ['-D', directory, ...flags], {
    ...options,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => (log += text));
  const exited = once(child, 'close');
  const abandon = (): boolean => child.kill('SIGQUIT');
  process.once('exit', abandon);

  await waitUntil('PostgreSQL accepts connections', () => {
    if (child.exitCode !== null) throw new Error(`PostgreSQL did not start:\n${log}`);
    return withClient(databaseUrl({ port }), async () => true).catch(() => false);
  });
  return {
    port,
    async close() {
      process.off('exit', abandon);
      abandon();
      await exited;
      rmSync(directory, { recursive: true });
    },
  };
}

/** PostgreSQL refuses to run as root. */
function unprivilegedOwner(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'postgres']));
  return { uid: id('-u'), gid: id('-g') };
}

async function freePort(): Promise<number> {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}
