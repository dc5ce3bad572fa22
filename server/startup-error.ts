import { StorageError } from '../engine/errors.ts';

/** Why the server cannot start, as one sentence for the person who started it. */
export class StartupError extends Error {}

const systemReasons: Record<string, string> = {
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  ENOENT: 'there is no such file or directory',
  EISDIR: 'it is a directory',
  EEXIST: 'it is not a directory',
  ENOTDIR: 'part of the path is not a directory',
  EADDRINUSE: 'the port is already in use',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'the host name is not known',
  EAI_AGAIN: 'the host name could not be looked up',
};

/** Words a failure to do `what`. An error that looks like a bug is passed on as it is. */
function explainFailure(what: string, error: unknown): unknown {
  if (error instanceof StorageError) return new StartupError(error.message, { cause: error });
  if (!(error instanceof Error && 'syscall' in error && 'code' in error)) return error;
  const reason = systemReasons[String(error.code)] ?? error.message;
  return new StartupError(`Cannot ${what}: ${reason}.`, { cause: error });
}

/** Runs a step of starting up. `what` follows the word "Cannot". */
export async function step<T>(what: string, action: () => T | Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    throw explainFailure(what, error);
  }
}
