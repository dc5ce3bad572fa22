import pg from 'pg';
import { serialize } from 'pg-protocol';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../../server/server.ts';
import { frame, RawClient } from '../protocol/raw-client.ts';
import { failure, scalar, withClient } from '../support/clients.ts';
import { run } from '../support/programs.ts';
import { describeWith } from '../support/suites.ts';

async function start(password?: string) {
  const server = await startServer({ ephemeral: true, port: 0, password });
  onTestFinished(() => server.close());
  return server;
}

const currentUser = (url: string) =>
  withClient(url, (client) => scalar(client, 'SELECT current_user'));

test('a password is required by default, and the URL holds it', async () => {
  for (const password of [undefined, 'p@ss:/ %word']) {
    expect(await currentUser((await start(password)).url)).toBe('postgres');
  }
});

test('a wrong password and an unknown role look the same', async () => {
  const { port } = await start('secret');
  for (const [user, password] of [
    ['postgres', 'Secret'],
    ['nobody', 'secret'],
  ]) {
    const client = new pg.Client({ host: '127.0.0.1', port, user, password, database: 'postgres' });
    expect(await failure(client.connect())).toMatchObject({
      severity: 'FATAL',
      code: '28P01',
      message: `password authentication failed for user "${user}"`,
    });
  }
});

test('a misspelt method is not taken for trust', async () => {
  await expect(startServer({ ephemeral: true, port: 0, auth: 'SCRAM' })).rejects.toThrow(
    'must be scram or trust',
  );
});

const first = (text: string, mechanism = 'SCRAM-SHA-256') =>
  serialize.sendSASLInitialResponseMessage(mechanism, text);

test.each([
  ['a query', serialize.query('SELECT 1'), '08P01'],
  ['a clear-text password', serialize.password('secret'), '08P01'],
  ['another mechanism', first('n,,n=,r=abc', 'SCRAM-SHA-256-PLUS'), '08P01'],
  ['channel binding', first('p=tls-server-end-point,,n=,r=abc'), '08P01'],
  ['an authorization identity', first('n,a=other,n=,r=abc'), '0A000'],
  ['no nonce', first('n,,n=,r='), '08P01'],
  ['a large message', frame('p', 'x'.repeat(10_000)), '54000'],
])('%s does not get past the challenge', async (_, message, code) => {
  const client = new RawClient((await start('secret')).port);
  expect(await client.ask(serialize.startup({ user: 'postgres' }), message)).toEqual([
    'authenticationSASL SCRAM-SHA-256',
    expect.stringContaining(`error FATAL ${code}`),
    'closed',
  ]);
});

test('a proof counts only with the nonce and the header of its own exchange', async () => {
  const { port } = await start('secret');
  const nonces = new Set();
  for (const [binding, suffix, code] of [
    ['biws', '', '28P01'],
    ['biws', 'x', '08P01'],
    ['eSws', '', '08P01'],
  ]) {
    const client = new RawClient(port);
    client.send(serialize.startup({ user: 'postgres' }), first('n,,n=,r=abc'));
    const [, nonce] = /r=(abc[^,]+)/.exec((await client.until('authenticationSASLContinue'))[1])!;
    nonces.add(nonce);
    const final = frame('p', `c=${binding},r=${nonce}${suffix},p=${'A'.repeat(43)}=`);
    expect(await client.ask(final)).toEqual([expect.stringContaining(`FATAL ${code}`), 'closed']);
  }
  expect(nonces.size).toBe(3);
});

describeWith(['psql'], 'psql', () => {
  test.each([
    ['ASCII', 'secret', 'secret'],
    ['the same after SASLprep', 'pa\u0308ss\u00adword\u2168', 'p\u00e4sswordIX'],
    ['refused by SASLprep', '\u2168\u{1f511}', '\u2168\u{1f511}'],
    ['emptied by SASLprep', '\u00ad', '\u00ad'],
  ])('logs in with a password that is %s', async (_, password, typed) => {
    const { port } = await start(password);
    const url = `postgres://postgres:${encodeURIComponent(typed)}@127.0.0.1:${port}/postgres`;
    expect(await run('psql', ['-XAtw', url, '-c', 'SELECT 1'])).toEqual({
      exitCode: 0,
      output: '1\n',
    });
  });
});
