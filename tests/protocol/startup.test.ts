import { serialize } from 'pg-protocol';
import { describe, expect, test } from 'vitest';
import { describeBoth } from './both-servers.ts';
import { frame, idle, int32, RawClient } from './raw-client.ts';

const startup = (version: number, ...words: string[]) =>
  frame('', int32(version), ...words.map((word) => `${word}\0`), '\0');
const v3 = 3 << 16;

describeBoth((target) => {
  describe('startup', () => {
    test('declines TLS, then reports its settings', async () => {
      const client = new RawClient(target.port);
      client.send(serialize.requestSsl());
      expect(String(await client.read(1))).toBe('N');
      const replies = await client.ask(startup(v3, 'user', 'postgres', 'application_name', 'app'));
      expect(replies[0]).toBe('authenticationOk');
      expect(replies.slice(-2)).toEqual(['backendKeyData', idle]);
      expect(
        replies
          .slice(1, -2)
          .map((reply) => reply.slice(16))
          .sort(),
      ).toEqual([
        'DateStyle=ISO, MDY',
        'IntervalStyle=postgres',
        'TimeZone=UTC',
        'application_name=app',
        'client_encoding=UTF8',
        'default_transaction_read_only=off',
        'in_hot_standby=off',
        'integer_datetimes=on',
        'is_superuser=on',
        'server_encoding=UTF8',
        expect.stringMatching(/^server_version=15\.\d+/),
        'session_authorization=postgres',
        'standard_conforming_strings=on',
      ]);
    });

    test('offers 3.0 to a client that asks for more', async () => {
      const replies = await new RawClient(target.port).ask(
        startup(v3 + 2, 'user', 'postgres', '_pq_.magic', 'on'),
      );
      expect([replies[0], replies.at(-1)]).toEqual([`negotiate ${v3} _pq_.magic`, idle]);
    });

    test.each([
      [startup(4 << 16), '0A000 unsupported frontend protocol 4.0: server supports 3.0 to 3.0'],
      [startup(v3), '28000 no PostgreSQL user name specified in startup packet'],
      [startup(v3, 'user', 'nobody'), '28000 role "nobody" does not exist'],
      [startup(v3, 'user', 'postgres', 'database', 'none'), '3D000 database "none" does not exist'],
      [
        startup(v3, 'user', 'postgres', 'colour', 'red'),
        '42704 unrecognized configuration parameter "colour"',
      ],
      [startup(v3, 'user', 'postgres', 'options', '-c jit'), '42601 -c jit requires a value'],
    ])('refuses a bad startup packet (%#)', async (packet, error) => {
      const replies = await new RawClient(target.port).ask(packet);
      expect(replies.slice(-2)).toEqual([`error FATAL ${error}`, 'closed']);
    });

    test('makes startup parameters and options the defaults', async () => {
      const client = await RawClient.open(target.url, {
        options: '-c lock_timeout=2s --statement-timeout=1min -capp.name=a\\ b',
        lock_timeout: '3s',
      });
      await client.query(`SET lock_timeout = 1; SET app.name = 'c'; RESET ALL`);
      const replies = await client.query(
        'SHOW lock_timeout; SHOW statement_timeout; SHOW app.name',
      );
      expect(replies.filter((reply) => reply.startsWith('dataRow'))).toEqual([
        'dataRow 3s',
        'dataRow 1min',
        'dataRow a b',
      ]);
    });
  });
});
