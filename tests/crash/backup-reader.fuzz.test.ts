import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BackupDecoder, BackupEncoder, BackupFormatError } from '../../sql/backup/format.ts';
import { applyEdits, byteString, edits, fuzzRuns } from '../support/damage.ts';

const description = { takenAt: '2030-01-02T03:04:05.006Z', databases: ['postgres'] };
const values = fc.array(fc.array(byteString, { minLength: 1, maxLength: 4 }), { maxLength: 4 });
const pages = values.map((lists) =>
  lists.map((list, page) => ({ keys: list.map((_, at) => `k${page}${at}`), values: list })),
);
const chunkBytes = fc.constantFrom(1, 7, 1 << 16);

function piecesOf(entries) {
  const encoder = new BackupEncoder();
  return [
    encoder.begin(description),
    ...entries.map((page) => encoder.entries(page)),
    encoder.end(),
  ];
}

function read(file, step = file.length) {
  const decoder = new BackupDecoder();
  const entries = [];
  for (let at = 0; at < file.length; at += step) {
    entries.push(...decoder.push(file.subarray(at, at + step)));
  }
  return { description: decoder.finish(), entries };
}

test('a backup is read back in chunks of any size, and any damage is refused', () => {
  fc.assert(
    fc.property(pages, edits, chunkBytes, (entries, changes, step) => {
      const file = Buffer.concat(piecesOf(entries));
      expect(read(file, step)).toEqual({ description, entries });
      const damaged = applyEdits(file, changes);
      fc.pre(!damaged.equals(file));
      expect(() => read(damaged, step)).toThrow(BackupFormatError);
    }),
    fuzzRuns,
  );
});

test('a whole block cannot be left out or repeated', () => {
  const pieces = piecesOf(['a', 'b', 'c'].map((key) => ({ keys: [key], values: [''] })));
  for (const [at, piece] of pieces.entries()) {
    for (const changed of [pieces.toSpliced(at, 1), pieces.toSpliced(at, 0, piece)]) {
      expect(() => read(Buffer.concat(changed))).toThrow(BackupFormatError);
    }
  }
});

test('rubbish under right checksums is refused, or gives ascending keys', () => {
  fc.assert(
    fc.property(pages, edits, (entries, changes) => {
      const encoder = new BackupEncoder();
      const bodies = piecesOf(entries)
        .slice(1, -1)
        .map((block) => block.subarray(12));
      const begin = encoder.begin(description);
      const blocks = bodies.map((body) => encoder.block(applyEdits(body, changes)));
      let keys;
      try {
        keys = read(Buffer.concat([begin, ...blocks, encoder.end()])).entries.flatMap(
          (page) => page.keys,
        );
      } catch (error) {
        if (error instanceof BackupFormatError) return;
        throw error;
      }
      expect(keys).toEqual([...new Set(keys)].toSorted());
    }),
    fuzzRuns,
  );
});

test.each([
  ['', 'is empty'],
  ['Latchkey', 'is cut short after 8 bytes'],
  ['Latchkey backup 2\n', 'another format version'],
  ['Latchkey backup 1\r\n', 'line endings'],
  ['\x1f\x8b\x08', 'gunzip it first'],
  ['PGDMP', 'was not made by latchkeydb backup'],
])('the cause is named for a file that holds %j', (text, cause) => {
  expect(() => read(Buffer.from(text, 'latin1'))).toThrow(cause);
});
