/** Finds and runs the system's programs. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const debianPackages = {
  psql: 'postgresql-client-15',
  isolationtester: 'postgresql-client-15',
  pg_basebackup: 'postgresql-client-15',
  pg_dump: 'postgresql-client-15',
  pg_dumpall: 'postgresql-client-15',
  pg_restore: 'postgresql-client-15',
  pgbench: 'postgresql-15',
  initdb: 'postgresql-15',
  postgres: 'postgresql-15',
  etcd: 'etcd-server',
  openssl: 'openssl',
  sysbench: 'sysbench',
  chromium: 'chromium',
} as const;

export type Program = keyof typeof debianPackages;

/** Version 15 comes first, because the expected outputs were recorded with it. */
const directories = [
  '/usr/lib/postgresql/15/bin',
  '/usr/lib/postgresql/15/lib/pgxs/src/test/isolation',
  ...(process.env.PATH ?? '').split(delimiter),
];

function findProgram(program: Program): string | undefined {
  return directories.map((directory) => join(directory, program)).find((path) => existsSync(path));
}

/** Says what to install, or returns undefined when all of the programs are there. */
export function missingPrograms(programs: readonly Program[]): string | undefined {
  const missing = programs.filter((program) => findProgram(program) === undefined);
  if (missing.length === 0) return undefined;
  const packages = new Set(missing.map((program) => debianPackages[program]));
  return `${missing.join(' and ')} not found; on Debian, install ${[...packages].join(' and ')}`;
}

export function programPath(program: Program): string {
  const path = findProgram(program);
  if (path === undefined) throw new Error(missingPrograms([program]));
  return path;
}

/** Leaves out the developer's own connection settings and locale, which would change results. */
export function programEnvironment(): NodeJS.ProcessEnv {
  return { PATH: process.env.PATH, LC_ALL: 'C.UTF-8', PGCLIENTENCODING: 'UTF8' };
}

export interface RunOptions {
  readonly input?: string;
  readonly cwd?: string;
  readonly signal?: AbortSignal;
}

export interface RunResult {
  readonly exitCode: number | null;
  /** Standard output and standard error, in the order in which they were written. */
  readonly output: string;
}

export async function run(
  program: Program,
  args: readonly string[],
  { input, cwd, signal }: RunOptions = {},
): Promise<RunResult> {
  // Only one pipe for both streams keeps their order, and only a shell can arrange that.
  const child = spawn('sh', ['-c', 'exec "$@" 2>&1', 'sh', programPath(program), ...args], {
    env: programEnvironment(),
    stdio: ['pipe', 'pipe', 'inherit'],
    cwd,
    signal,
  });
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output += text));
  // A program that stops reading early explains itself in its output.
  child.stdin.on('error', () => {}).end(input);
  const [exitCode] = await once(child, 'close');
  return { exitCode, output };
}
