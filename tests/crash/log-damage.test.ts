import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { databaseUrl, rows, withClient } from '../support/clients.ts';
import { spawnLatchkey } from '../support/latchkey-process.ts';
import { temporaryDirectory } from '../support/suites.ts';

const notes = ['first-commit', 'second-commit', 'third-commit'];

async function start(dataDirectory) {
  const server = await spawnLatchkey({ dataDirectory });
  onTestFinished(() => server.kill('SIGKILL'));
  return server;
}

/** Starts the server, runs the statements and kills it. Returns the last one's values. */
async function runThenCrash(dataDirectory, statements) {
  const server = await start(dataDirectory);
  let result;
  await withClient(databaseUrl(server), async (client) => {
    for (const statement of statements) result = await rows(client, statement);
  });
  await server.kill('SIGKILL');
  return result.flat();
}

const insert = (note, id) => `INSERT INTO note VALUES (${id}, '${note}'), (${id + 10}, 'twin')`;
const select = 'SELECT id FROM note ORDER BY id';

/** A data directory whose log ends with three commits, after `change` has had its way with one. */
async function damagedDirectory(note, change) {
  const directory = temporaryDirectory();
  const create = 'CREATE TABLE note (id int PRIMARY KEY, body text)';
  await runThenCrash(directory, [create, ...notes.map(insert)]);
  const log = join(directory, 'log');
  const path = readdirSync(log)
    .map((name) => join(log, name))
    .find((segment) => readFileSync(segment).includes(note));
  const bytes = readFileSync(path);
  writeFileSync(path, change(bytes, bytes.indexOf(note)));
  return directory;
}

const flipBit = (bytes, at) => bytes.fill(bytes[at] ^ 1, at, at + 1);

test.for([
  ['cut short', (bytes, at) => bytes.subarray(0, at)],
  ['zeroed', (bytes, at) => bytes.fill(0, at)],
  ['overwritten with rubbish', (bytes, at) => bytes.fill('rubbish', at)],
  ['changed in one bit', flipBit],
])('a last commit that is %s is dropped whole, and the log goes on', async ([, change]) => {
  const directory = await damagedDirectory(notes[2], change);
  expect(await runThenCrash(directory, [insert('later', 3), select])).toEqual([
    0, 1, 3, 10, 11, 13,
  ]);
  expect(await runThenCrash(directory, [select])).toEqual([0, 1, 3, 10, 11, 13]);
});

test.for([
  ['one changed bit', flipBit],
  ['a run of zeros', (bytes, at) => bytes.fill(0, at - 60, at + 4)],
])('%s before the tail is reported, at every start', async ([, change]) => {
  const directory = await damagedDirectory(notes[1], change);
  const report = { exitCode: 1, message: expect.stringMatching(/commit log is damaged/) };
  await expect(start(directory)).rejects.toMatchObject(report);
  await expect(start(directory)).rejects.toMatchObject(report);
});
