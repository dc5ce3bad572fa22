import { describe, expect, test } from 'vitest';
import { CommitLog } from '../../engine/commit-log.ts';
import { StorageError } from '../../engine/errors.ts';
import { findFrame } from '../../engine/log-frame.ts';
import { Random } from '../simulation/random.ts';
import { Scheduler } from '../simulation/scheduler.ts';

const segmentBytes = 200;

function openLog(segments) {
  const scheduler = new Scheduler(new Random(1), 0);
  const device = {
    segments: () => [...segments.keys()],
    read: (segment) => segments.get(segment),
    write(segment, offset, data, done) {
      if (!segments.has(segment)) segments.set(segment, Buffer.alloc(segmentBytes));
      data.copy(segments.get(segment), offset);
      done();
    },
    remove: (segment) => segments.delete(segment),
  };
  const log = new CommitLog(scheduler, device, segmentBytes, expect.unreachable);
  const flush = (entries) => {
    for (const entry of entries) log.append(entry, Infinity);
    while (scheduler.step());
  };
  return { log, flush };
}

function recover(segments, checkpoint = 0) {
  const entries = [];
  openLog(segments).log.recover(checkpoint, (entry) => entries.push(entry));
  return entries;
}

/** Eight flushes of two entries each, over three segments. */
function writeLog() {
  const segments = new Map();
  const { flush } = openLog(segments);
  const entries = Array.from({ length: 16 }, (_, n) => `entry\x00\xff ${n}!`);
  for (let n = 0; n < entries.length; n += 2) flush(entries.slice(n, n + 2));
  const frames = [];
  for (const [segment, bytes] of segments) {
    for (let frame = findFrame(bytes, 0); frame; frame = findFrame(bytes, frame.end)) {
      frames.push({ segment, ...frame });
    }
  }
  expect([segments.size, frames.length]).toEqual([3, 8]);
  return { segments, entries, frames };
}

/** The segments with one of them changed. */
function damaged(segments, segment, damage) {
  const bytes = Buffer.from(segments.get(segment));
  return new Map(segments).set(segment, damage(bytes));
}

const damages = {
  'a flipped bit': (at) => (bytes) => bytes.fill(bytes[at] ^ 0x10, at, at + 1),
  'a cut': (at) => (bytes) => bytes.subarray(0, at),
  'zeros from there on': (at) => (bytes) => bytes.fill(0, at),
  'garbage from there on': (at) => (bytes) => bytes.fill(bytes[at] ^ 0xa5, at),
};

describe.each(Object.entries(damages))('%s', (_, damageAt) => {
  test('anywhere in the last flush loses that flush whole, and nothing else', () => {
    const { segments, entries, frames } = writeLog();
    const { segment, offset, end } = frames.at(-1);
    for (let at = offset; at < end; at++) {
      expect(recover(damaged(segments, segment, damageAt(at)))).toEqual(entries.slice(0, -2));
    }
  });

  test('anywhere in an earlier segment is reported', () => {
    const { segments, frames } = writeLog();
    for (const { segment, offset, end } of frames.filter((frame) => frame.segment < 3)) {
      for (let at = offset; at < end; at++) {
        expect(() => recover(damaged(segments, segment, damageAt(at)))).toThrow(StorageError);
      }
    }
  });
});

test('damage just before the last flush is reported', () => {
  const { segments, frames } = writeLog();
  const { segment, offset, end } = frames.at(-2);
  for (let at = offset; at < end; at++) {
    const flipped = damaged(segments, segment, damages['a flipped bit'](at));
    expect(() => recover(flipped)).toThrow(/^The commit log is damaged in segment 3 /);
  }
});

test.each([1, 2])('a missing segment %i is reported', (segment) => {
  const { segments } = writeLog();
  segments.delete(segment);
  expect(() => recover(segments)).toThrow(StorageError);
});

test('replay starts right after the checkpoint, wherever that is', () => {
  const { segments, entries } = writeLog();
  for (let checkpoint = 0; checkpoint <= entries.length; checkpoint++) {
    expect(recover(segments, checkpoint)).toEqual(entries.slice(checkpoint));
  }
});

test('a torn tail stays harmless when later segments follow it', () => {
  const { segments, entries, frames } = writeLog();
  const torn = damaged(segments, 3, damages['a cut'](frames.at(-1).end - 1));
  const { log, flush } = openLog(torn);
  log.recover(0, () => {});
  flush(['after']);
  expect(recover(torn)).toEqual([...entries.slice(0, -2), 'after']);
});

test('a copy of a frame inside a torn entry is not taken for a later flush', () => {
  const segments = new Map();
  const { flush } = openLog(segments);
  flush(['first']);
  const { end } = findFrame(segments.get(1), 0);
  flush([segments.get(1).toString('latin1', 0, end)]);
  expect(recover(damaged(segments, 1, damages['a flipped bit'](end)))).toEqual(['first']);
});
