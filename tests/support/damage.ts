/** What disks, networks and people do to a file. */
import fc from 'fast-check';

/** `FUZZ_ROUNDS=1000000 FUZZ_SEED=7` searches further. */
export const fuzzRuns = {
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: Number(process.env.FUZZ_ROUNDS ?? 500),
};

export const byteString = fc
  .uint8Array({ maxLength: 24 })
  .map((bytes) => Buffer.from(bytes).toString('latin1'));

interface Edit {
  readonly kind: keyof typeof editors;
  readonly place: number;
  readonly length: number;
  readonly byte: number;
}

/** Each makes a file of what lies before, in and after the stretch that is hit. */
const editors = {
  flip: (before, hit, after, byte) => [before, hit.map((old) => old ^ (1 << (byte % 8))), after],
  fill: (before, hit, after, byte) => [before, Buffer.alloc(hit.length, byte), after],
  drop: (before, _hit, after) => [before, after],
  repeat: (before, hit, after) => [before, hit, hit, after],
  move: (before, hit, after) => [before, after, hit],
  cut: (before) => [before],
} satisfies Record<
  string,
  (before: Buffer, hit: Buffer, after: Buffer, byte: number) => Uint8Array[]
>;

export const edits: fc.Arbitrary<Edit[]> = fc.array(
  fc.record({
    kind: fc.constantFrom(...(Object.keys(editors) as Edit['kind'][])),
    place: fc.nat(),
    length: fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 100 })),
    byte: fc.oneof(fc.constantFrom(0, 0xff), fc.nat(0xff)),
  }),
  { minLength: 1, maxLength: 3 },
);

export function applyEdits(file: Buffer, changes: readonly Edit[]): Buffer {
  return changes.reduce((bytes: Buffer, { kind, place, length, byte }) => {
    const start = place % Math.max(1, bytes.length);
    const [before, hit] = [bytes.subarray(0, start), bytes.subarray(start, start + length)];
    return Buffer.concat(editors[kind](before, hit, bytes.subarray(start + length), byte));
  }, file);
}
