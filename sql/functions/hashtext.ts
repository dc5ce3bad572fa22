/**
 * `hashtext`, which applications use to turn a name into an advisory lock's key. It is Bob
 * Jenkins's lookup3 and gives the values that PostgreSQL gives on little-endian machines.
 */
import { int4Type, int8Type, textType } from '../types/builtin.ts';
import { type Int8, narrow } from '../types/integer.ts';
import { defineScalar } from './define.ts';

const blockBytes = 12;
const mixRotations = [4, 6, 8, 16, 19, 4];
const finalRotations = [14, 11, 25, 16, 4, 14, 24];

function rotate(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}

function mix(state: Int32Array): void {
  for (let step = 0; step < mixRotations.length; step++) {
    const a = step % 3;
    const b = (step + 1) % 3;
    const c = (step + 2) % 3;
    state[a] = (state[a] - state[c]) ^ rotate(state[c], mixRotations[step]);
    state[c] += state[b];
  }
}

function hash(text: string, seed: Int8): Int32Array {
  const bytes = Buffer.from(text);
  const state = new Int32Array(3).fill(0x9e3779b9 + bytes.length + 3923095);
  if (seed !== 0) {
    state[0] += Number(BigInt.asIntN(32, BigInt(seed) >> 32n));
    state[1] += Number(BigInt.asIntN(32, BigInt(seed)));
    mix(state);
  }
  let at = 0;
  for (; at + blockBytes <= bytes.length; at += blockBytes) {
    for (let i = 0; i < 3; i++) state[i] += bytes.readInt32LE(at + 4 * i);
    mix(state);
  }
  // The last word of the tail starts one byte up.
  for (const [i, byte] of bytes.subarray(at).entries())
    state[i >> 2] += byte << (8 * (i < 8 ? i & 3 : i - 7));
  for (const [step, bits] of finalRotations.entries()) {
    const [target, source] = [(step + 2) % 3, (step + 1) % 3];
    state[target] = (state[target] ^ state[source]) - rotate(state[source], bits);
  }
  return state;
}

defineScalar('hashtext', [textType], int4Type, (_, text) => hash(text, 0)[2]);
defineScalar('hashtextextended', [textType, int8Type], int8Type, (_, text, seed) => {
  const [, high, low] = hash(text, seed);
  return narrow((BigInt(high) << 32n) + BigInt(low >>> 0));
});
