export interface Fault {
  readonly type: string;
  readonly code?: unknown;
  readonly stack?: readonly string[];
}

/**
 * What may be logged of a bug: its kind and its place. The message is left out, because those of
 * JavaScript quote the values that they are about, as in "Cannot convert x to a BigInt".
 */
export function describeFault(thrown: unknown): Fault {
  if (!(thrown instanceof Error)) return { type: typeof thrown };
  const lines = (thrown.stack ?? '').split('\n').slice(thrown.message.split('\n').length);
  return {
    type: thrown.constructor.name,
    code: (thrown as NodeJS.ErrnoException).code,
    stack: lines.filter((line) => line.startsWith('    at ')).map((line) => line.trim()),
  };
}
