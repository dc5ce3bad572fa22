/** The built server as a process of its own, as users run it. Needs `npm run build`. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import type { RunningServer } from './clients.ts';
import { atExit } from './exit.ts';

export const cliPath = fileURLToPath(new URL('../../dist/server/cli.js', import.meta.url));

export interface ProcessOptions {
  /** Without it the server is ephemeral. */
  readonly dataDirectory?: string;
  /** More arguments for `latchkeydb start`. */
  readonly args?: readonly string[];
  readonly nodeArgs?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** A write that would make any file longer fails, much as it does on a full disk. */
  readonly fileBytesMax?: number;
}

export interface LatchkeyProcess extends RunningServer {
  readonly pid: number;
  /** Everything that it has printed or logged. */
  output(): string;
  /** Its exit code, once it is gone. */
  readonly exitCode: Promise<number | null>;
  /** Resolves once the process is gone. */
  kill(signal: NodeJS.Signals): Promise<void>;
}

class StartFailure extends Error {
  readonly exitCode: number | null;

  constructor(exitCode: number | null, output: string) {
    super(`Latchkey exited with code ${exitCode} before it was ready:\n${output}`);
    this.exitCode = exitCode;
  }
}

export async function spawnLatchkey(options: ProcessOptions = {}): Promise<LatchkeyProcess> {
  const { dataDirectory, args = [], nodeArgs = [], fileBytesMax } = options;
  const storage = dataDirectory === undefined ? ['--ephemeral'] : ['--data', dataDirectory];
  const network = ['--host', '127.0.0.1', '--port', '0', '--auth', 'trust'];
  const command = [
    process.execPath,
    ...nodeArgs,
    cliPath,
    'start',
    ...storage,
    ...network,
    ...args,
  ];
  if (fileBytesMax !== undefined) {
    command.unshift('/bin/sh', '-c', 'ulimit -f "$0" && exec "$@"', String(fileBytesMax >> 9));
  }
  const child = spawn(command[0], command.slice(1), {
    env: { PATH: process.env.PATH, TMPDIR: process.env.TMPDIR, ...options.env },
  });
  const exited = once(child, 'close').finally(atExit(() => child.kill('SIGKILL')));

  let output = '';
  const port = await new Promise<number>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        output += text;
        const address = /127\.0\.0\.1:(\d+)\//.exec(output);
        if (address) resolve(Number(address[1]));
      });
    }
    exited.then(([exitCode]) => reject(new StartFailure(exitCode, output)), reject);
  });

  async function kill(signal: NodeJS.Signals): Promise<void> {
    child.kill(signal);
    await exited;
  }
  const exitCode = exited.then(([code]) => code as number | null);
  return {
    port,
    pid: child.pid!,
    output: () => output,
    exitCode,
    kill,
    close: () => kill('SIGTERM'),
  };
}
