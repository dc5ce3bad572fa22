import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { atExit } from './exit.ts';

export interface Scratch {
  readonly directory: string;
  remove(): void;
}

/** An empty directory that goes when the process exits, if it has not been removed by then. */
export function scratch(purpose: string): Scratch {
  const directory = mkdtempSync(join(tmpdir(), `latchkey-${purpose}-`));
  function remove(): void {
    forget();
    // A server that has only just been killed may still be writing.
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  }
  const forget = atExit(remove);
  return { directory, remove };
}

/** For commands: an interrupt then stops their servers and removes their directories. */
export function exitOnInterrupt(): void {
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
}
