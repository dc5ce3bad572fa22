/** A throwaway PostgreSQL 15: the source of expected outputs and the benchmarks' peer. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync } from 'node:fs';
import { databaseUrl, withClient, type RunningServer } from './clients.ts';
import { atExit } from './exit.ts';
import { freePorts } from './ports.ts';
import { programEnvironment, programPath } from './programs.ts';
import { scratch } from './scratch.ts';
import { waitUntil } from './wait.ts';

/** With a `primary`, starts a standby of it. */
export async function startPostgres(
  settings: Record<string, string> = {},
  primary?: RunningServer,
): Promise<RunningServer> {
  const { directory, remove } = scratch('postgres');
  const owner = unprivilegedOwner();
  if (owner) chownSync(directory, owner.uid, owner.gid);
  const options = { ...owner, cwd: directory, env: programEnvironment() };

  const version = execFileSync(programPath('postgres'), ['--version'], options).toString().trim();
  if (!/\) 15\./.test(version)) throw new Error(`PostgreSQL 15 is needed, but found ${version}`);
  const [creator, ...creation] = primary
    ? (['pg_basebackup', '-R', '--checkpoint=fast', `--dbname=${databaseUrl(primary)}`] as const)
    : (['initdb', '--username=postgres', '--auth=trust', '--locale=C.UTF-8'] as const);
  execFileSync(programPath(creator), [...creation, '--no-sync', '-D', directory], options);

  const [port] = await freePorts(1);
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
  const forget = atExit(abandon);

  await waitUntil('PostgreSQL accepts connections', () => {
    if (child.exitCode !== null) throw new Error(`PostgreSQL did not start:\n${log}`);
    return withClient(databaseUrl({ port }), async () => true).catch(() => false);
  });
  return {
    port,
    async close() {
      forget();
      abandon();
      await exited;
      remove();
    },
  };
}

/** PostgreSQL refuses to run as root. */
function unprivilegedOwner(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'postgres']));
  return { uid: id('-u'), gid: id('-g') };
}
