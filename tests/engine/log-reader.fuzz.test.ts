import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CommitLog } from '../../engine/commit-log.ts';
import { StorageError } from '../../engine/errors.ts';
import { frameBytes, writeFrame } from '../../engine/log-frame.ts';
import { decodeMutations, encodeMutations } from '../../engine/mutation.ts';
import { Random } from '../simulation/random.ts';
import { Scheduler } from '../simulation/scheduler.ts';
import { applyEdits, byteString, edits, fuzzRuns } from '../support/damage.ts';

const mutation = fc.record({
  space: fc.constantFrom('versions', 'intents', 'records'),
  key: byteString,
  value: fc.option(byteString, { nil: undefined }),
  timestamp: fc.maxSafeNat(),
  trail: byteString,
});
const entry = fc.array(mutation, { minLength: 1, maxLength: 3 }).map(encodeMutations);
const flushesOf = (item) =>
  fc.array(fc.array(item, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 5 });

function segmentOf(flushes, first = 1) {
  const segment = Buffer.alloc(flushes.reduce((sum, flush) => sum + frameBytes(flush), 64));
  let offset = 0;
  for (const flush of flushes) {
    writeFrame(segment.subarray(offset, offset + frameBytes(flush)), offset, first, flush);
    offset += frameBytes(flush);
    first += flush.length;
  }
  return segment;
}

/** The entries that recovery replays, or undefined if it reports damage. */
function recover(segment) {
  const device = { segments: () => [1], read: () => segment };
  const log = new CommitLog(new Scheduler(new Random(1), 0), device, 1 << 20, expect.unreachable);
  const entries = [];
  try {
    log.recover(0, (bytes) => {
      expect(decodeMutations(bytes).length).toBeLessThanOrEqual(bytes.length);
      entries.push(bytes);
    });
    return entries;
  } catch (error) {
    if (error instanceof StorageError) return undefined;
    throw error;
  }
}

test('a damaged log is reported, or gives whole flushes from its start', () => {
  fc.assert(
    fc.property(flushesOf(entry), edits, (flushes, changes) => {
      const segment = segmentOf(flushes);
      expect(recover(segment)).toEqual(flushes.flat());
      const prefixes = flushes.map((_, count) => flushes.slice(0, count + 1).flat());
      expect([undefined, [], ...prefixes]).toContainEqual(recover(applyEdits(segment, changes)));
    }),
    fuzzRuns,
  );
});

test('rubbish under right checksums is reported, or gives no more than the log holds', () => {
  const mangled = fc
    .tuple(entry, edits)
    .map(([bytes, changes]) =>
      applyEdits(Buffer.from(bytes, 'latin1'), changes).toString('latin1'),
    );
  const endlessNumber = fc.nat(400).map((length) => '\x01' + '\xff'.repeat(length) + '\x7f');
  const first = fc.oneof(fc.constant(1), fc.double());
  const flushes = flushesOf(fc.oneof(mangled, byteString, endlessNumber));
  fc.assert(
    fc.property(flushes, first, (written, position) => {
      const entries = recover(segmentOf(written, position)) ?? [];
      expect(written.flat()).toEqual(expect.arrayContaining(entries));
    }),
    fuzzRuns,
  );
});
