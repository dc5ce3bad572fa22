import { serialize } from 'pg-protocol';
import { describe, expect, test } from 'vitest';
import { describeBoth } from './both-servers.ts';
import { frame, idle, int16, int32, RawClient, run } from './raw-client.ts';

const { bind, parse, sync } = serialize;

describeBoth((target) => {
  const open = () => RawClient.open(target.url);

  describe('malformed messages', () => {
    const oneText = parse({ text: 'SELECT $1::text' });
    const badBytes = '22021 invalid byte sequence for encoding "UTF8":';

    test.each([
      ['08P01 invalid string in message', [frame('P', 'name')]],
      ['08P01 invalid message format', [frame('P', '\0SELECT 1\0', int16(0), 'more')]],
      ['08P01 insufficient data left in message', [frame('P', '\0SELECT 1\0', int16(1))]],
      [
        '08P01 insufficient data left in message',
        [oneText, frame('B', '\0\0', int16(0, 1), int32(-2))],
      ],
      ['08P01 invalid DESCRIBE message subtype 88', [frame('D', 'X\0')]],
      ['08P01 invalid CLOSE message subtype 88', [frame('C', 'X\0')]],
      [
        '08P01 bind message supplies 0 parameters, but prepared statement "" requires 1',
        [oneText, bind()],
      ],
      [
        '08P01 bind message has 2 parameter formats but 1 parameters',
        [oneText, frame('B', '\0\0', int16(2, 0, 0, 1), int32(-1), int16(0))],
      ],
      [
        '08P01 bind message has 2 result formats but query has 1 columns',
        [oneText, frame('B', '\0\0', int16(0, 1), int32(-1), int16(2, 0, 0))],
      ],
      [
        '22023 unsupported format code: 2',
        [oneText, frame('B', '\0\0', int16(1, 2, 1), int32(0), int16(0))],
      ],
      [
        '22P03 incorrect binary data format in bind parameter 1',
        run('SELECT $1::int2', [int32(1)]),
      ],
      [
        '42601 cannot insert multiple commands into a prepared statement',
        run('SELECT 1; SELECT 2'),
      ],
      ['42P18 could not determine data type of parameter $1', run('SELECT $2::int')],
      [`${badBytes} 0xc3 0x28`, [frame('P', "\0SELECT '\xc3\x28'\0", int16(0))]],
      [`${badBytes} 0x00`, run('SELECT $1::text', ['a\0b'])],
      [`${badBytes} 0x00`, run('SELECT $1::text', ['a longer text\0'])],
      [`${badBytes} 0xed 0xa0 0x80`, run('SELECT $1::text', [Buffer.of(0xed, 0xa0, 0x80)])],
    ])('%s', async (error, messages) => {
      const client = await open();
      expect((await client.ask(...messages, sync())).slice(-2)).toEqual([
        `error ERROR ${error}`,
        idle,
      ]);
      expect(await client.query(`SELECT '\ufffd' = chr(65533)`)).toContain('dataRow t');
    });

    test('a broken query fails the transaction like any other', async () => {
      const client = await open();
      await client.query('BEGIN');
      expect(await client.ask(frame('Q', 'SELECT \xff\0'))).toEqual([
        `error ERROR ${badBytes} 0xff`,
        'readyForQuery E',
      ]);
    });

    test('an unknown type ends the connection', async () => {
      expect(await (await open()).ask(frame('?'))).toEqual([
        'error FATAL 08P01 invalid frontend message type 63',
        'closed',
      ]);
    });
  });
});
