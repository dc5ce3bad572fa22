import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { serialize } from 'pg-protocol';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { databaseUrl, scalar } from '../support/clients.ts';
import { useLatchkey } from '../support/latchkey.ts';
import { frame, int32, RawClient } from './raw-client.ts';

const settings = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 400) };
const internalErrors: string[] = [];
const logger = pino({ level: 'error' }, { write: (line) => internalErrors.push(line) });
const server = useLatchkey({ logger });
const scramServer = useLatchkey({ logger, auth: 'scram', password: 'secret' });

const name = fc.constantFrom('', '', 'a');
const target = fc.record({ type: fc.constantFrom('S', 'P'), name });
const text = fc.constantFrom(
  '',
  'BEGIN',
  'COMMIT',
  'ROLLBACK',
  'SAVEPOINT s',
  'ROLLBACK TO s',
  'SHOW TimeZone',
  'SET LOCAL TIME ZONE 1',
  'SELECT $1::int, $2::timestamptz',
  'SELECT * FROM generate_series(1, 5)',
  'INSERT INTO t VALUES (1), (2) RETURNING n',
  'DELETE FROM t WHERE n = $1',
  'COPY t FROM STDIN',
  'COPY t TO STDOUT',
);
const value = fc.constantFrom(null, '1', '2000-01-01', int32(1), int32(0, 1));

const soundMessage = fc.oneof(
  text.map(serialize.query),
  fc
    .record({ name, text, types: fc.array(fc.constantFrom(0, 20, 25, 99_999), { maxLength: 2 }) })
    .map(serialize.parse),
  fc
    .record({
      portal: name,
      statement: name,
      binary: fc.boolean(),
      values: fc.array(value, { maxLength: 2 }),
    })
    .map(serialize.bind),
  fc.record({ portal: name, rows: fc.nat(2) }).map(serialize.execute),
  fc
    .record({ name, text, rows: fc.nat(2) })
    .map(({ name: portal, text: sql, rows }) =>
      Buffer.concat([
        serialize.parse({ text: sql }),
        serialize.bind({ portal }),
        serialize.execute({ portal, rows }),
      ]),
    ),
  target.map(serialize.describe),
  target.map(serialize.close),
  fc.constant(serialize.sync()),
  fc.constantFrom(
    serialize.flush(),
    serialize.copyData(Buffer.from('1\n')),
    serialize.copyDone(),
    serialize.copyFail('no'),
  ),
);

/** The messages joined, with up to `damageMax` bytes overwritten. */
function damaged(messages: fc.Arbitrary<Buffer[]>, damageMax: number): fc.Arbitrary<Buffer> {
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: damageMax });
  return fc.tuple(messages, damage).map(([parts, changes]) => {
    const bytes = Buffer.concat(parts);
    for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
    return bytes;
  });
}

/** Reading to the end shows that every reply is well formed and that the server hangs up. */
async function expectOrderlyEnd(client: RawClient, bytes: Buffer): Promise<void> {
  client.socket.end(bytes);
  await client.until('closed');
  expect(internalErrors.splice(0)).toEqual([]);
}

test.each([
  ['sound messages in any order', 0],
  ['damaged messages', 3],
])('%s cause no internal error and leave nothing behind', async (_, damageMax) => {
  const database = await server.database();
  const observer = await database.connect();
  await observer.query('CREATE TABLE t (n int)');
  const stream = damaged(
    fc.array(soundMessage, { minLength: 1, maxLength: 30, size: 'max' }),
    damageMax,
  );
  await fc.assert(
    fc.asyncProperty(stream, async (bytes) =>
      expectOrderlyEnd(await RawClient.open(database.url), bytes),
    ),
    settings,
  );
  await observer.query('DROP TABLE t');
  await expect.poll(() => scalar(observer, 'SELECT count(*) FROM pg_stat_activity')).toBe('1');
});

test('damaged logins cause no internal error', async () => {
  const login = [
    serialize.startup({ user: 'postgres', options: '-c jit=off', TimeZone: 'UTC' }),
    serialize.sendSASLInitialResponseMessage('SCRAM-SHA-256', 'n,,n=,r=nonce'),
    frame('p', `c=biws,r=nonce,p=${'A'.repeat(43)}=`),
  ];
  const attempts = fc.asyncProperty(fc.boolean(), damaged(fc.constant(login), 3), (scram, bytes) =>
    expectOrderlyEnd(new RawClient((scram ? scramServer : server).port), bytes),
  );
  await fc.assert(attempts, settings);
  expect(await (await RawClient.open(databaseUrl(server))).query('SELECT 1')).toContain(
    'dataRow 1',
  );
});

test.each(['postgres', 'rpc'])('the %s decoder takes damage within its caps', async (decoder) => {
  const script = join(import.meta.dirname, 'fuzz-decoders.js');
  const args = [
    '--max-old-space-size=48',
    '--import=tsx',
    script,
    decoder,
    settings.seed,
    settings.numRuns * 5,
  ];
  const { stdout } = await promisify(execFile)(process.execPath, args.map(String), {
    timeout: 50_000,
  });
  const { read, refused, residentMegabytes } = JSON.parse(stdout);
  expect(Math.min(read, refused)).toBeGreaterThan(settings.numRuns);
  expect(residentMegabytes).toBeLessThan(400);
});
