/**
 * Damaged values and COPY files, sent to a server with a small heap. Each must be accepted or
 * refused as bad input, in time. `FUZZ_ROUNDS` and `FUZZ_SEED` make longer and other runs.
 */
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { from, to } from 'pg-copy-streams';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Random } from '../simulation/random.ts';
import { connect, createDatabase, scalar } from '../support/clients.ts';
import { spawnLatchkey } from '../support/latchkey-process.ts';
import { mutate, spellings } from './mutations.ts';

const rounds = Number(process.env.FUZZ_ROUNDS ?? 30);
const seed = Number(process.env.FUZZ_SEED ?? 1);
/** Data, syntax and name errors, limits, and messages that end early. */
const refusal = /^(?:22|42|54|3F|0A000|08P01)/;
const types = Object.keys(spellings);
const asText = { getTypeParser: () => String };

let server;
let client;

beforeAll(async () => {
  server = await spawnLatchkey({ nodeArgs: ['--max-old-space-size=128'] });
  client = await connect(await createDatabase(server));
  await client.query("SET statement_timeout = '10s'; CREATE TYPE mood AS ENUM ('sad', 'glad')");
  await client.query('CREATE TYPE visit AS (who varchar(9), moods mood[], at date)');
  await client.query(`CREATE TABLE t (${types.map((type, i) => `c${i} ${type}`)})`);
});

afterAll(async () => {
  await server.close();
  await client.end();
});

/** Undefined if the server refused the input, as it may. */
async function unlessRefused(work: Promise<unknown>, input: Buffer) {
  try {
    return await work;
  } catch (error) {
    expect(String(error.code), `${error.message}, for ${input.toString('hex', 0, 500)}`).toMatch(
      refusal,
    );
    return undefined;
  }
}

const copyOut = (text) => buffer(client.query(to(text)));

async function copyIn(text, bytes) {
  const stream = client.query(from(text));
  await pipeline(Readable.from([bytes]), stream);
  return stream.rowCount;
}

describe('damaged input', { timeout: 30_000 + 200 * rounds }, () => {
  test.for(types)('of %s is refused, or is stored and prints as valid input', async (type) => {
    const random = new Random(seed);
    const column = `c${types.indexOf(type)}`;
    // The driver sends a string as text, and a Buffer in the binary format.
    async function store(value) {
      await client.query('DELETE FROM t');
      await client.query(`INSERT INTO t (${column}) VALUES ($1)`, [value]);
      const { rows } = await client.query({ text: `SELECT ${column} FROM t`, types: asText });
      return rows[0][column];
    }
    const valid = [];
    for (const text of spellings[type]) {
      await store(text);
      const file = await copyOut(`COPY t (${column}) TO STDOUT BINARY`);
      // Without the file's header, the row's field count and length, and the trailer.
      valid.push([Buffer.from(text), false], [file.subarray(25, -2), true]);
    }
    for (let round = 0; round < rounds; round++) {
      const [bytes, binary] = random.pick(valid);
      const input = mutate(bytes, binary, random);
      const printed = await unlessRefused(store(binary ? input : input.toString()), input);
      if (printed !== undefined)
        expect(await store(printed), input.toString('hex', 0, 500)).toBe(printed);
    }
  });

  test.for(['text', 'csv, HEADER', "csv, ESCAPE '\\', ENCODING 'WIN1252'", 'binary'])(
    'to COPY (FORMAT %s) loads all its rows or none',
    async (options) => {
      const random = new Random(seed);
      await client.query('DELETE FROM t');
      for (let row = 0; row < 3; row++) {
        const values = types.map((type) => random.pick(spellings[type]).replace('😀', ''));
        await client.query(`INSERT INTO t VALUES (${values.map((_, i) => `$${i + 1}`)})`, values);
      }
      const file = await copyOut(`COPY t TO STDOUT (FORMAT ${options})`);
      for (let round = 0; round < 3 * rounds; round++) {
        await client.query('DELETE FROM t');
        const input = round === 0 ? file : mutate(file, options === 'binary', random);
        const loaded = await unlessRefused(
          copyIn(`COPY t FROM STDIN (FORMAT ${options})`, input),
          input,
        );
        if (round === 0) expect(loaded).toBe(3);
        expect(await scalar(client, 'SELECT count(t::text)::int FROM t')).toBe(loaded ?? 0);
      }
    },
  );
});
