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
  const exited = once(child, 'close').then(([code]) => ({ code, ...output }));
  onTestFinished(async () => {
    child.kill('SIGTERM');
    await exited;
  });
  const printedUrl = new Promise<string>((resolve) => {
    for (const name of ['stdout', 'stderr'] as const) {
      child[name]!.setEncoding('utf8').on('data', (text) => {
        output[name] += text;
        const url = /postgres:\/\/\S+\/postgres/.exec(output.stdout);
        if (url) resolve(url[0]);
      });
    }
  });
  return {
    exited,
    /** The URL that it prints, with `password` added. */
    async url(password = ''): Promise<string> {
      const failed = exited.then((result) => Promise.reject(new Error(JSON.stringify(result))));
      return Object.assign(new URL(await Promise.race([printedUrl, failed])), { password }).href;
    },
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
  };
}
