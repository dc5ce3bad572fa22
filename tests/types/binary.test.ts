import { expect, test } from 'vitest';
import { findType } from '../../sql/types/registry.ts';
import { useLatchkey } from '../support/latchkey.ts';
import { context } from './values.ts';

const server = useLatchkey();

// The bytes are those that PostgreSQL 15 sends.
test.for([
  ['int8', '-9007199254740993', 'ffdfffffffffffff'],
  ['float4', '-1.5', 'bfc00000'],
  ['numeric', '0.00', '0000000000000002'],
  ['numeric', '-12345.678900', '0003000140000006000109291a85'],
  ['numeric', '0.00001234', '0001fffe0000000804d2'],
  ['numeric', '100000000', '00010002000000000001'],
  ['numeric', 'NaN', '00000000c0000000'],
  ['numeric', '-Infinity', '00000000f0000020'],
  ['date', '0044-03-15 BC', 'fff49d7b'],
  ['date', '-infinity', '80000000'],
  ['time', '12:34:56.789', '0000000a8be62608'],
  ['timestamp', '1500-01-01 00:00:00.000001', 'ffc7f1944e622001'],
  ['timestamp', 'infinity', '7fffffffffffffff'],
  ['timestamptz', '2024-07-01 12:00:00+02', '0002bf2b6dcbe800'],
  ['interval', '1 year -3 days +04:05:06.7', '000000036c966ee0fffffffd0000000c'],
  ['uuid', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'a0eebc999c0b4ef8bb6d6bb9bd380a11'],
  ['jsonb', '{"a": [1.0, "é"]}', '017b2261223a205b312e302c2022c3a9225d7d'],
  ['jsonpath', '$."a"[0]', '01242e2261225b305d'],
  ['inet', '10.1.2.3/8', '020800040a010203'],
  ['cidr', '2001:db8::/32', '0320011020010db8000000000000000000000000'],
  ['macaddr', '08:00:2b:01:02:03', '08002b010203'],
  ['money', '-$1,234.50', 'fffffffffffe1dc6'],
  ['macaddr8', '08:00:2b:01:02:03:04:05', '08002b0102030405'],
  ['point', '(1,-2.5)', '3ff0000000000000c004000000000000'],
  ['line', '{1,-1,0}', '3ff0000000000000bff00000000000000000000000000000'],
  ['lseg', '[(1,2),(0,0)]', '3ff0000000000000400000000000000000000000000000000000000000000000'],
  ['box', '(1,2),(0,0)', '3ff0000000000000400000000000000000000000000000000000000000000000'],
  ['path', '[(1,2)]', '00000000013ff00000000000004000000000000000'],
  ['polygon', '((1,2))', '000000013ff00000000000004000000000000000'],
  ['circle', '<(1,2),3>', '3ff000000000000040000000000000004008000000000000'],
  ['tsvector', "'a':1A,2 'é'", '0000000261000002c0010002c3a9000000'],
  [
    'tsquery',
    "!'a':*B & ( 'b' <2> 'c' | 'd' )",
    '00000008020202030100006400020400020100006300010000620002010104016100',
  ],
  ['hstore', '"a"=>NULL, "é"=>"1"', '000000020000000161ffffffff00000002c3a90000000131'],
  [
    'int4multirange',
    '{(,1),[3,5)}',
    '0000000200000009080000000400000001000000110200000004000000030000000400000005',
  ],
  ['xml', '<a>é</a>', '3c613ec3a93c2f613e'],
  ['varbit', '101000001', '00000009a080'],
  ['timetz', '10:00:00.5-03:30', '0000000861cc092000003138'],
  ['numrange', '(1.5,2]', '040000000c0002000000000001000113880000000a00010000000000000002'],
  ['int4range', '(,5)', '080000000400000005'],
  ['daterange', 'empty', '01'],
  ['_int2', '[0:1]={1,NULL}', '0000000100000001000000150000000200000000000000020001ffffffff'],
  ['_text', '{}', '000000000000000000000019'],
])('%s %s has the binary format of PostgreSQL', ([name, text, hex]) => {
  const type = findType(name);
  expect(type.send(type.input(text, context), context).toString('hex')).toBe(hex);
  expect(type.output(type.receive(Buffer.from(hex, 'hex'), context), context)).toBe(text);
});

test('jsonb and records cross the wire in their wire format, not their stored one', async () => {
  const client = await server.client();
  const jsonb = Buffer.from('\x01{"a": [1]}');
  await client.query('CREATE TABLE t (j jsonb)');
  await client.query('INSERT INTO t VALUES ($1)', [jsonb]);
  const { rows } = await client.query({
    text: 'SELECT j, ROW($1::int) AS r FROM t',
    values: [7],
    binary: true,
    types: { getTypeParser: () => (bytes) => Buffer.from(bytes).toString('hex') },
  });
  expect(rows).toEqual([{ j: jsonb.toString('hex'), r: '00000001000000170000000400000007' }]);
});
