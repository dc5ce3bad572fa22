/** The functions that take named arguments: each parameter, and its default if it has one. */
export type NamedParameters = readonly (readonly [name: string, fallback?: string])[];

const jsonpath: NamedParameters = [['target'], ['path'], ['vars', '{}'], ['silent', 'false']];
const clock: NamedParameters = [['hour'], ['min'], ['sec']];

export const parameterNames = new Map<string, NamedParameters>([
  ['make_date', [['year'], ['month'], ['day']]],
  ['make_time', clock],
  ['make_timestamp', [['year'], ['month'], ['mday'], ...clock]],
  [
    'make_interval',
    ['years', 'months', 'weeks', 'days', 'hours', 'mins', 'secs'].map((name) => [name, '0']),
  ],
  ['jsonb_set', [['jsonb_in'], ['path'], ['replacement'], ['create_if_missing', 'true']]],
  [
    'jsonb_set_lax',
    [
      ['jsonb_in'],
      ['path'],
      ['replacement'],
      ['create_if_missing', 'true'],
      ['null_value_treatment', 'use_json_null'],
    ],
  ],
  ['jsonb_insert', [['jsonb_in'], ['path'], ['replacement'], ['insert_after', 'false']]],
  ['jsonb_path_exists', jsonpath],
  ['jsonb_path_match', jsonpath],
  ['jsonb_path_query', jsonpath],
  ['jsonb_path_query_array', jsonpath],
  ['jsonb_path_query_first', jsonpath],
]);
