import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';

/** Runs a command that may start a server, with only the given environment. */
export function launch(program: string, args: string[], options: SpawnOptions = {}) {
  const child = spawn(program, args, {
    ...options,
    env: { PATH: process.env.PATH, ...options.env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name]!.setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  const exited = once(child, 'close').then(([code]) => ({ code, ...output }));

  function stop(signal: NodeJS.Signals = 'SIGTERM') {
    child.kill(signal);
    return exited;
  }
  onTestFinished(async () => void (await stop()));

  /** Its standard output, once that includes `text`. */
  async function printed(text: string): Promise<string> {
    while (!output.stdout.includes(text)) {
      const event = await Promise.race([once(child.stdout!, 'data'), exited]);
      if ('code' in event) throw new Error(JSON.stringify(event));
    }
    return output.stdout;
  }

  /** The URL that it prints, with `password` added. */
  async function url(password = ''): Promise<string> {
    const [found] = /postgres:\/\/\S+\/postgres/.exec(await printed('psql'))!;
    return Object.assign(new URL(found), { password }).href;
  }
  return { exited, stop, printed, url };
}
