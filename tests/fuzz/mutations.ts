/** Valid spellings of each type, and seeded ways to damage them. */
import type { Random } from '../simulation/random.ts';

const json = ['{"a": [1, -2.5e3, null], "b": {"é": "\\u00e9\\n"}}', '[true, ""]', '0'];
const moments = [
  '2024-02-29 10:20:30.5+05:30',
  'Jan 5, 1999 3:04 PM PST',
  '0044-03-15 BC',
  '20240105T101112Z',
  'J2451545',
  '2024-03-10 02:30 America/New_York',
  '-infinity',
];
const floats = ['-1.5e10', '.25', 'NaN', '-Infinity', '1e-37'];

export const spellings = {
  bool: ['true', 'off'],
  int2: ['-32768', ' 12'],
  int4: ['2147483647', '+0'],
  int8: ['-9223372036854775808', '9007199254740993'],
  oid: ['4294967295'],
  float4: floats,
  float8: floats,
  numeric: [...floats, '123456789012345678901234.5678900'],
  'numeric(8,2)': ['-123456.789'],
  text: ['a\tb\\"é😀'],
  'varchar(4)': ['abé😀  '],
  'char(3)': ['a'],
  name: ['n'.repeat(62)],
  '"char"': ['a', '\\377'],
  bytea: ['\\x00ff 5c', 'a\\000\\\\'],
  uuid: ['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{A0EEBC999C0B4EF8BB6D6BB9BD380A11}'],
  date: moments,
  time: ['24:00', '1:02:03.456 pm', '101112', 'allballs'],
  timestamp: moments,
  timestamptz: moments,
  'timestamp(0)': ['294276-12-30 23:59:59.4'],
  interval: [
    '1 year -2.5 mons 3 days 04:05:06.7 ago',
    'P1Y2M3DT4H5.5S',
    '1-2 3 4:05',
    'P0001-02-03T04:05:06',
  ],
  json,
  jsonb: json,
  jsonpath: ['strict $.a[*] ? (@.b > 1 && @ like_regex "^a" flag "i").size()', '$[1 to last] * -2'],
  money: ['-$92,233,720,368,547,758.08', '(1.005)'],
  macaddr8: ['08:00:2b:01:02:03:04:05', '08002b-010203'],
  point: ['(1.5,-2e10)', 'NaN,Infinity'],
  line: ['{1,-1,0}', '(1,2),(3,5)'],
  lseg: ['[(1,2),(3,4)]'],
  path: ['[(1,2),(3,4)]', '(1,2,3,4)'],
  polygon: ['((0,0),(1,2),(3,4))'],
  circle: ['<(1,2),3>'],
  'box[]': ['{(1,2),(3,4);0,0,1,1}'],
  tsvector: ["a:1A,16383 'b ''é':2 c\\ d"],
  tsquery: ["!a:*B & ('b é' | c) <2> d"],
  regconfig: ['pg_catalog.english'],
  hstore: ['a=>1, "b \\"é"=>NULL'],
  nummultirange: ['{(,1.5], empty, ["2",3)}'],
  xml: ['<?xml version="1.0" standalone="yes"?><a b="é">&lt;<!-- c --></a>'],
  regclass: ['pg_catalog."pg_class"'],
  regtype: ['character varying(3)[]'],
  mood: ['glad'],
  'int4[]': ['[0:1][-1:0]={{1,2},{NULL,4}}', '{}'],
  'text[]': ['{a,"b \\" c", NULL ,d\\,e}'],
  'numeric[]': ['{1.50,NaN}'],
  'timestamptz[]': ['{"2024-01-01 00:00Z"}'],
  'jsonb[]': ['{"{\\"a\\": 1}",2}'],
  visit: ['(Ann,"{sad,glad}",2020-02-29)', ' ("a""\\\\",,) '],
  'mood[]': ['{sad,glad}'],
};

const fragments = [
  ...'019-+.:,/ \t\r\n\\"\'{}[]()eETZ$*?é😀\0',
  ...'2147483647 2147483648 9999999999999999999 e131072 e-16384 e999999999 \\. \\N \\x \\u0000 \\ud800 NULL infinity'.split(
    ' ',
  ),
].map((text) => Buffer.from(text));
/** As lengths, counts and values in the binary formats. */
const extremes = ['7fffffff', '80000000', 'ffffffff', '00ffffff', '7fff', 'ffff', '00', 'c3'].map(
  (hex) => Buffer.from(hex, 'hex'),
);

function mutateOnce(bytes: Buffer, binary: boolean, random: Random): Buffer {
  const at = random.integer(0, bytes.length);
  const end = at + random.integer(1, 4);
  const splice = (part: Buffer, to: number) =>
    Buffer.concat([bytes.subarray(0, at), part, bytes.subarray(to)]);
  const part = random.pick(binary ? extremes : fragments);
  const choice = random.integer(0, 19);
  if (choice < 7) return splice(part, at + part.length);
  if (choice < 11) return splice(part, at);
  if (choice < 14) return splice(Buffer.alloc(0), end);
  if (choice < 17) return splice(Buffer.from([random.integer(0, binary ? 255 : 127)]), at + 1);
  if (choice < 18) return bytes.subarray(0, at);
  const repeated = bytes.subarray(at, end);
  return splice(Buffer.concat(Array(random.pick([2, 30, 5000])).fill(repeated)), at);
}

export function mutate(bytes: Buffer, binary: boolean, random: Random): Buffer {
  let result = bytes;
  for (let left = random.pick([1, 1, 2, 4]); left > 0; left--)
    result = mutateOnce(result, binary, random);
  return result;
}
