import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** The size of all files under a directory, which a running server may be changing. */
export function directoryBytes(directory: string): number {
  return readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .map((name) => statSync(join(directory, name), { throwIfNoEntry: false })?.size ?? 0)
    .reduce((sum, bytes) => sum + bytes, 0);
}
