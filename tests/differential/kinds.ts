/**
 * The kinds of value that generated SQL is made of. In a form, `{kind}` stands for an expression and
 * `«kind»` for a literal.
 *
 * SQL leaves it open which of two equal values a group shows, and which expressions get evaluated.
 * So equal values of a kind always print alike, and only the `risky` forms can fail.
 */
export type Kind = keyof typeof kinds;

export interface KindDefinition {
  /** The first is the type of literals. */
  readonly types: readonly string[];
  readonly values: readonly string[];
  readonly forms: readonly string[];
  /** Forms that return this kind from aggregates. */
  readonly aggregates: readonly string[];
}

const extremes = (kind: string): string[] => [`min({${kind}})`, `max({${kind}})`];

export const kinds = {
  int: {
    types: ['int', 'int', 'bigint', 'smallint'],
    values: ['0', '1', '1', '2', '2', '3', '4', '5', '-1', '256'],
    forms: [
      '({int} + {int})',
      '({int} - {int})',
      '({int} % 100 * «int»)',
      '({int} / nullif({int}, 0))',
      '({int} % nullif({int}, 0))',
      '(- {int})',
      '({int} & {int})',
      'abs({int})',
      '{int}::bigint',
      '{numeric}::bigint',
      '{bool}::int',
      'length({text})',
      'strpos({text}, {text})',
      'octet_length({bytea})',
      '({date} - {date})',
      'extract(month FROM {timestamp})::int',
      'cardinality({array})',
      '({array})[«count»]',
      'array_position({array}, «int»)',
      'num_nulls({int}, {text})',
    ],
    aggregates: ['count(*)', 'count({text})', 'sum({int}::int)', ...extremes('int')],
  },
  numeric: {
    types: ['numeric(12, 2)'],
    values: ['0.00', '1.00', '1.50', '2.00', '-0.25', '2.50', '99.99'],
    forms: [
      '({numeric} + {numeric})',
      '({numeric} - {int})',
      'round({numeric} * «numeric», 2)',
      'round({numeric} / nullif({int}, 0), 2)',
      '{int}::numeric(20, 2)',
      'abs({numeric})',
    ],
    aggregates: ['sum({numeric})', ...extremes('numeric')],
  },
  float: {
    types: ['float8', 'float8', 'float4'],
    values: ['0', '1', '1.5', '2', '-0.25', '256', 'NaN', 'Infinity', '-Infinity'],
    forms: ['({float} + {float})', '({float} - {int})', '({float} * 0.5)', 'abs({float})'],
    aggregates: ['sum({float})', ...extremes('float')],
  },
  text: {
    types: ['text', 'text', 'varchar'],
    values: ['', 'a', 'a', 'a ', 'ab', 'A', 'b', 'a%', '_', "it's", 'é', 'ｚ', '😀'],
    forms: [
      '({text} || {text})',
      '({text} || {int})',
      'upper({text})',
      'lower({text})',
      'left({text}, «count»)',
      'substr({text}, «int», «count»)',
      'btrim({text})',
      'reverse({text})',
      'replace({text}, {text}, «text»)',
      'concat({text}, {int}, {bool})',
      "format('%s/%L', {numeric}, {text})",
      "regexp_replace({text}, '[ab]+', '<\\&>')",
      '{int}::text',
      '{char}::text',
      'ROW({int}, {text})::text',
      '{timestamptz}::text',
      "to_char({date}, 'YYYY-MM Dy')",
      "encode({bytea}, 'hex')",
      "array_to_string({array}, ',')",
      "({jsonb} ->> 'a')",
      'jsonb_typeof({jsonb})',
    ],
    aggregates: extremes('text'),
  },
  char: {
    types: ['char(3)'],
    values: ['', 'a', 'a ', 'ab', 'abc', 'é'],
    forms: ['{text}::char(3)'],
    aggregates: extremes('char'),
  },
  bool: {
    types: ['boolean'],
    values: ['true', 'false'],
    forms: [
      '({text} LIKE {text})',
      "({text} LIKE 'a%')",
      '({text} NOT ILIKE «text»)',
      "({text} ~ '^a.?$')",
      'starts_with({text}, «text»)',
      '({int} = ANY ({array}))',
      '({int} > ALL ({array}))',
      '({array} @> {array})',
      '({array} && {array})',
      '({jsonb} @> {jsonb})',
      '({jsonb} ? {text})',
    ],
    aggregates: ['bool_and({bool})', 'bool_or({bool})'],
  },
  date: {
    types: ['date'],
    values: ['1999-12-31', '2024-01-31', '2024-02-29', '2024-03-10', '2024-11-03'],
    forms: ['({date} + «int»)', '{timestamp}::date', '{timestamptz}::date'],
    aggregates: extremes('date'),
  },
  timestamp: {
    types: ['timestamp'],
    values: ['1999-12-31 23:59:59.999999', '2024-02-29', '2024-03-10 02:30', '2024-11-03 01:30'],
    forms: [
      '({timestamp} + {interval})',
      '({date} - {interval})',
      "date_trunc('week', {timestamp})",
      "({timestamptz} AT TIME ZONE 'Asia/Kolkata')",
    ],
    aggregates: extremes('timestamp'),
  },
  timestamptz: {
    types: ['timestamptz'],
    values: ['2024-02-29', '2024-03-10 07:30+00', '2024-11-03 05:30+00', '2024-11-03 06:30+00'],
    forms: [
      '({timestamptz} - {interval})',
      '{timestamp}::timestamptz',
      "date_trunc('day', {timestamptz})",
    ],
    aggregates: extremes('timestamptz'),
  },
  interval: {
    types: ['interval'],
    values: ['0', '1 hour', '90 minutes', '1 day', '-1 day', '1 month'],
    forms: ['(- {interval})', 'justify_interval({timestamp} - {timestamp})'],
    aggregates: extremes('interval'),
  },
  bytea: {
    types: ['bytea'],
    values: ['', '\\x00', '\\x0000', '\\x0001', '\\x01', '\\xff', 'a'],
    forms: ['({bytea} || {bytea})', "convert_to({text}, 'UTF8')"],
    aggregates: [],
  },
  uuid: {
    types: ['uuid'],
    values: ['0', '7', 'f'].map((digit) => digit.repeat(32)),
    forms: ['md5({text})::uuid'],
    aggregates: [],
  },
  array: {
    types: ['int[]'],
    values: ['{}', '{1}', '{1,2}', '{2,1,2}', '{1,NULL}', '{NULL}', '{0,3,256}'],
    forms: [
      'ARRAY[{int}, {int}]::int[]',
      '({array} || {array})',
      'array_append({array}, «int»)',
      'array_remove({array}, «int»)',
      '({array})[«count»:2]',
    ],
    aggregates: extremes('array'),
  },
  jsonb: {
    types: ['jsonb'],
    values: [
      'null',
      '1',
      '"a"',
      'true',
      '[1, "a"]',
      '{}',
      '{"a": 1}',
      '{"a": {"b": null}, "ab": [2]}',
    ],
    forms: [
      '({jsonb} -> {text})',
      '({jsonb} || {jsonb})',
      'to_jsonb({text})',
      'to_jsonb(ROW({int}, {bool}))',
      "jsonb_build_object('a', {int}, 'b', {array})",
    ],
    aggregates: [],
  },
} as const satisfies Record<string, KindDefinition>;

export const kindNames = Object.keys(kinds) as Kind[];

/** Other kinds that a kind can be compared with. */
export const comparable: Partial<Record<Kind, readonly Kind[]>> = {
  int: ['numeric', 'float'],
  numeric: ['int', 'float'],
  float: ['int', 'numeric'],
  text: ['char'],
  char: ['text'],
  date: ['timestamp', 'timestamptz'],
  timestamp: ['date', 'timestamptz'],
  timestamptz: ['date', 'timestamp'],
};

/** Each is run alone, so that one error at most can happen and its SQLSTATE can be compared. */
export const risky: readonly string[] = [
  '{int} / {int}',
  '{int} * 2147483647',
  '({int} * 200::bigint)::smallint',
  '{numeric} / {numeric}',
  '{numeric} % {int}',
  '{numeric}::numeric(3, 1)',
  '{float} / {float}',
  '{float}::int',
  '{float}::numeric',
  'sqrt({numeric})',
  'ln({numeric})',
  '{text}::int',
  '{text}::boolean',
  '{text}::jsonb',
  '{jsonb}::int',
  '{jsonb} - {text}',
  'jsonb_array_length({jsonb})',
  'substr({text}, «int», «int»)',
  'split_part({text}, {text}, «int»)',
  'chr(«int»)',
  'make_date(2023, «int», «int»)',
  '{interval} / {numeric}',
  'age({timestamptz}, {timestamptz})',
  'ARRAY[{array}, {array}]',
  'get_byte({bytea}, «int»)',
];
