/** The data directory cannot be used. The message is one sentence for the operator. */
export class StorageError extends Error {}

/** What is stored breaks a rule that it was written by. The node stops, so that it cannot spread. */
export class DamageError extends StorageError {
  constructor(finding: string) {
    super(`The stored data is damaged (${finding}), so restore it from a backup.`);
  }
}

/** Also knows LMDB's own reports of a broken tree. */
export function isDamage(error: unknown): error is Error {
  if (error instanceof DamageError) return true;
  return (
    error instanceof Error && /^MDB_(CORRUPTED|PAGE_NOTFOUND|INVALID|PANIC)/.test(error.message)
  );
}
