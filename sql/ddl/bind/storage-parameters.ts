/** `WITH (fillfactor = 90)` and the like tune PostgreSQL's heap. They are checked and kept, and do nothing. */
import type { Node } from '@pgsql/types';
import { bodies } from '../../binder/syntax.ts';
import type { IndexMethod, StorageParameters } from '../../catalog/descriptors.ts';
import { SqlError } from '../../errors.ts';
import { optionText } from './options.ts';

type Rule = (name: string, value: string) => void;

const int4Max = 2_147_483_647;
const booleanText = /^(t(r(ue?)?)?|f(a(l(se?)?)?)?|y(es?)?|no?|on|off?|1|0)$/i;

function invalid(kind: string, name: string, value: string): SqlError {
  return new SqlError('22023', `invalid value for ${kind} option "${name}": ${value}`);
}

function between(kind: 'integer' | 'floating point', low: number, high: number): Rule {
  return (name, value) => {
    const number = value.trim() === '' ? NaN : Number(value);
    if (Number.isNaN(number)) throw invalid(kind, name, value);
    if (number >= low && number <= high) return;
    const [from, to] = [low, high].map((bound) => bound.toFixed(kind === 'integer' ? 0 : 6));
    throw new SqlError('22023', `value ${value} out of bounds for option "${name}"`, {
      detail: `Valid values are between "${from}" and "${to}".`,
    });
  };
}

const integer = (low: number, high: number): Rule => between('integer', low, high);
const upTo100 = between('floating point', 0, 100);
const flag: Rule = (name, value) => {
  if (!booleanText.test(value)) throw invalid('boolean', name, value);
};

const toastRules: Record<string, Rule> = {
  autovacuum_enabled: flag,
  autovacuum_freeze_max_age: integer(100_000, 2_000_000_000),
  autovacuum_freeze_min_age: integer(0, 1_000_000_000),
  autovacuum_freeze_table_age: integer(0, 2_000_000_000),
  autovacuum_multixact_freeze_max_age: integer(10_000, 2_000_000_000),
  autovacuum_multixact_freeze_min_age: integer(0, 1_000_000_000),
  autovacuum_multixact_freeze_table_age: integer(0, 2_000_000_000),
  autovacuum_vacuum_cost_delay: upTo100,
  autovacuum_vacuum_cost_limit: integer(1, 10_000),
  autovacuum_vacuum_insert_scale_factor: upTo100,
  autovacuum_vacuum_insert_threshold: integer(-1, int4Max),
  autovacuum_vacuum_scale_factor: upTo100,
  autovacuum_vacuum_threshold: integer(0, int4Max),
  log_autovacuum_min_duration: integer(-1, int4Max),
  vacuum_index_cleanup: (name, value) => {
    if (value.toLowerCase() !== 'auto' && !booleanText.test(value))
      throw invalid('enum', name, value);
  },
  vacuum_truncate: flag,
};

const rules: Record<'table' | IndexMethod | 'toast', Record<string, Rule>> = {
  table: {
    ...toastRules,
    autovacuum_analyze_scale_factor: upTo100,
    autovacuum_analyze_threshold: integer(0, int4Max),
    fillfactor: integer(10, 100),
    oids: (_, value) => {
      if (/^(false|off|0)$/i.test(value)) return;
      throw new SqlError('0A000', 'tables declared WITH OIDS are not supported');
    },
    parallel_workers: integer(0, 1024),
    toast_tuple_target: integer(128, 8160),
    user_catalog_table: flag,
  },
  btree: { deduplicate_items: flag, fillfactor: integer(10, 100) },
  hash: { fillfactor: integer(10, 100) },
  gin: { fastupdate: flag, gin_pending_list_limit: integer(64, int4Max) },
  gist: { fillfactor: integer(10, 100) },
  brin: { autosummarize: flag, pages_per_range: integer(1, 131_072) },
  toast: toastRules,
};

/** Gives the `present` parameters with the list's set. */
export function bindStorageParameters(
  list: readonly Node[] | undefined,
  kind: 'table' | IndexMethod,
  present?: StorageParameters,
): StorageParameters | undefined {
  const kept = [...(withoutParameters(list, present) ?? [])];
  const seen = new Set<string>();
  for (const option of bodies(list, 'DefElem')) {
    const { defnamespace: space, defname: name = '' } = option;
    if (space !== undefined && (space !== 'toast' || kind !== 'table')) {
      throw new SqlError('22023', `unrecognized parameter namespace "${space}"`);
    }
    const known = rules[space ?? kind];
    if (!Object.hasOwn(known, name))
      throw new SqlError('22023', `unrecognized parameter "${name}"`);
    if (seen.has(`${space}.${name}`)) {
      throw new SqlError('22023', `parameter "${name}" specified more than once`);
    }
    seen.add(`${space}.${name}`);
    const value = optionText(option) ?? 'true';
    known[name](name, value);
    if (space === undefined && name !== 'oids') kept.push(`${name}=${value}`);
  }
  return kept.length > 0 ? kept : undefined;
}

export function withoutParameters(
  list: readonly Node[] | undefined,
  present: StorageParameters = [],
): StorageParameters | undefined {
  const named = bodies(list, 'DefElem').flatMap((each) => (each.defnamespace ? [] : each.defname));
  const kept = present.filter((parameter) => !named.includes(parameter.split('=')[0]));
  return kept.length > 0 ? kept : undefined;
}
