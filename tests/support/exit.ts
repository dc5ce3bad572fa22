const cleanups = new Set<() => unknown>();

// Newest first, so that a server is killed before its directory is removed.
process.once('exit', () => {
  for (const cleanUp of [...cleanups].toReversed()) cleanUp();
});

/** Runs `cleanUp` when the process exits, unless the returned function has been called by then. */
export function atExit(cleanUp: () => unknown): () => void {
  cleanups.add(cleanUp);
  return () => void cleanups.delete(cleanUp);
}
