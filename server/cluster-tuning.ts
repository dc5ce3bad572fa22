import { setFlagsFromString } from 'node:v8';

/**
 * A cluster's node runs a lot of code a few hundred times a second, which V8 would leave
 * unoptimised for minutes. This concerns the whole process, so a library must not do it.
 */
export function optimiseSooner(): void {
  // Later versions count differently, and complain of a flag that they do not know.
  if (process.versions.v8.startsWith('11.3.')) setFlagsFromString('--interrupt-budget=30000');
}
