import { describe, onTestFinished, test } from 'vitest';
import { missingPrograms, type Program } from './programs.ts';
import { scratch } from './scratch.ts';

/** A `describe` that needs programs. Without them it is skipped aloud, or fails when CI=true. */
export function describeWith(programs: readonly Program[], name: string, define: () => void): void {
  const missing = missingPrograms(programs);
  if (missing === undefined) {
    describe(name, define);
    return;
  }
  test(name, ({ skip }) => {
    if (process.env.CI === 'true') throw new Error(missing);
    process.stderr.write(`Skipped "${name}": ${missing}.\n`);
    skip(missing);
  });
}

/** An empty directory that is removed when the test ends. */
export function temporaryDirectory(): string {
  const { directory, remove } = scratch('test');
  onTestFinished(remove);
  return directory;
}
