// Feeds seeded damage to the decoders, in a process whose heap and time the caller caps.
// Usage: node --import tsx fuzz-decoders.js rpc|postgres SEED RUNS
import assert from 'node:assert/strict';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { serialize } from 'pg-protocol';
import * as frontend from '../../net/postgres/frontend.ts';
import { MessageReader } from '../../net/postgres/message-reader.ts';
import { ProtocolError } from '../../net/postgres/protocol-error.ts';
import { encodeFrames, FrameReader } from '../../net/rpc/frames.ts';

const [target, seed, runs] = process.argv.slice(2);
const frameBytesMax = 256 * 2 ** 20;

/** Each edit replaces up to two bytes with up to four. The large ones make large lengths. */
const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 0x7f, 0x80, 0xff));
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.array(byte, { maxLength: 4 })), {
  maxLength: 3,
});
const chunkBytes = fc.integer({ min: 1, max: 300 });

function damage(bytes, changes) {
  const result = [...bytes];
  for (const [at, count, added] of changes) result.splice(at % bytes.length, count, ...added);
  return Buffer.from(result);
}

function* chunks(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

const outcomes = { read: 0, refused: 0 };

function readFrames(bytes, size) {
  const reader = new FrameReader(frameBytesMax);
  const messages = [];
  try {
    for (const chunk of chunks(bytes, size)) messages.push(...reader.push(chunk));
    outcomes.read++;
  } catch (error) {
    assert(error instanceof Error);
    outcomes.refused++;
  }
  return messages;
}

function rpc(messages, changes, size) {
  const frames = messages.flatMap((message) => encodeFrames([message], frameBytesMax));
  const received = readFrames(damage(Buffer.concat(frames), changes), size);
  assert.deepEqual(received, structuredClone(messages.slice(0, received.length)));
  if (changes.length === 0) assert.equal(received.length, messages.length);

  // What a faulty peer would send: the damage is inside a frame with the right checksum.
  const body = damage(frames[0].subarray(8), changes);
  const header = Buffer.alloc(8);
  header.writeUInt32BE(body.length + 4);
  header.writeUInt32BE(crc32(body), 4);
  assert(readFrames(Buffer.concat([header, body]), size).length <= body.length);
}

const { Frontend } = frontend;
const bodyReaders = {
  [Frontend.query]: frontend.readText,
  [Frontend.parse]: frontend.readParse,
  [Frontend.bind]: frontend.readBind,
  [Frontend.execute]: frontend.readExecute,
  [Frontend.describe]: (reader) => frontend.readTarget(reader, 'DESCRIBE'),
  [Frontend.copyData]: (reader) => reader.joinedBodies(Frontend.copyData),
};

function postgres(messages, changes, size) {
  const reader = new MessageReader(String);
  const bytes = Buffer.concat([serialize.startup({ user: 'postgres' }), ...messages]);
  let opened = false;
  try {
    for (const chunk of chunks(damage(bytes, changes), size)) {
      reader.borrow(chunk, 0, chunk.length);
      reader.giveBack();
      opened ||= reader.nextUntyped(10_000) && Boolean(frontend.readOpeningPacket(reader));
      if (!opened) continue;
      for (let type; (type = reader.next(frontend.sessionLimits));) bodyReaders[type]?.(reader);
    }
    if (changes.length === 0) assert.equal(reader.backlog, 0);
    outcomes.read++;
  } catch (error) {
    if (!(error instanceof ProtocolError) || changes.length === 0) throw error;
    outcomes.refused++;
  }
}

const text = fc.string();
const value = fc.oneof(text, fc.constant(null), text.map(Buffer.from));
const clientMessage = fc.oneof(
  text.map(serialize.query),
  fc.record({ name: text, text, types: fc.array(fc.nat()) }).map(serialize.parse),
  fc.record({ portal: text, binary: fc.boolean(), values: fc.array(value) }).map(serialize.bind),
  fc.record({ portal: text, rows: fc.nat() }).map(serialize.execute),
  fc.record({ type: fc.constantFrom('S', 'P'), name: text }).map(serialize.describe),
  text.map((data) => serialize.copyData(Buffer.from(data))),
);
const peerMessage = fc.tuple(text, fc.double(), text, fc.jsonValue({ maxDepth: 2 }), fc.nat());

const [message, check] = target === 'rpc' ? [peerMessage, rpc] : [clientMessage, postgres];
const messages = fc.array(message, { minLength: 1, maxLength: 4 });
fc.assert(fc.property(messages, edits, chunkBytes, check), {
  seed: Number(seed),
  numRuns: Number(runs),
});
console.log(
  JSON.stringify({ ...outcomes, residentMegabytes: process.resourceUsage().maxRSS >> 10 }),
);
