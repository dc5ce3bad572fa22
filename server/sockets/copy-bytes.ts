/** Up to here, copying by hand is faster than a call into V8. */
const copyLoopMax = 200;

/** Copies the start of `source` to `target` at `at`. */
export function copyBytes(source: Buffer, length: number, target: Buffer, at: number): void {
  if (length > copyLoopMax) target.set(source.subarray(0, length), at);
  else for (let index = 0; index < length; index++) target[at + index] = source[index];
}
