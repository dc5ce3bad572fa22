import * as checks from './checks.ts';
import {
  anyText,
  boolean,
  booleanAliases,
  choice,
  integer,
  integerMax,
  real,
  type Kind,
} from './kinds.ts';

export interface Definition {
  readonly name: string;
  readonly kind: Kind;
  readonly initial: string;
  readonly description: string;
  /** As in `pg_settings`. Only `user` settings can be set by a session, and that is the default. */
  readonly context?: 'internal' | 'postmaster' | 'sighup';
  /** The values that are implemented, where PostgreSQL has more. */
  readonly supported?: readonly string[];
  /** The client is told of each change with ParameterStatus. */
  readonly reported?: boolean;
  /** SET takes several values: words, or names that it quotes. */
  readonly list?: 'words' | 'names';
  /** Left alone by RESET ALL and left out of SHOW ALL. */
  readonly identity?: boolean;
  /** Only a superuser may set it. */
  readonly privileged?: boolean;
}

type Traits = Omit<Definition, 'name' | 'kind' | 'initial' | 'description'>;

/** By lower-case name. */
export const definitions = new Map<string, Definition>();

function define(
  name: string,
  kind: Kind,
  initial: string,
  description: string,
  traits?: Traits,
): void {
  definitions.set(name.toLowerCase(), { name, kind, initial, description, ...traits });
}

/** The release whose behaviour is followed. Clients choose their SQL by it. */
export const postgresVersion = '15.20';
export const connectionsMax = 10_000;

/** Least severe first. INFO always reaches the client. */
export const messageLevels =
  'debug5 debug4 debug3 debug2 debug1 log info notice warning error'.split(' ');

const reported = true;
const count = integer(0, integerMax);
const milliseconds = integer(0, integerMax, 'ms');
const isolation = choice(['serializable', 'repeatable read', 'read committed', 'read uncommitted']);
const messageLevel = choice(
  messageLevels.filter((level) => level !== 'info'),
  { debug: 'debug2', info: 'info' },
);

// Settings that change what a session does.
define('application_name', checks.applicationName, '', 'Names the client program.', { reported });
define('client_min_messages', messageLevel, 'notice', 'The least severe message that is sent.');
define(
  'default_text_search_config',
  checks.textSearchConfiguration,
  'pg_catalog.english',
  'What text search uses unless a call names another.',
);
define('default_transaction_deferrable', boolean, 'off', 'Whether transactions start deferrable.');
define(
  'default_transaction_isolation',
  isolation,
  'read committed',
  'Isolation level to start at.',
);
define('default_transaction_read_only', boolean, 'off', 'Whether transactions start read-only.', {
  reported,
});
define('extra_float_digits', integer(-15, 3), '1', 'Below 1, rounds floats when printed.');
define('idle_in_transaction_session_timeout', milliseconds, '0', 'Ends a session idle in a block.');
define('idle_session_timeout', milliseconds, '0', 'Ends a session idle outside a transaction.');
define('lock_timeout', milliseconds, '0', 'Fails a statement that waits this long for a lock.');
define('search_path', checks.nameList, '"$user", public', 'Schemas to look for names in.', {
  list: 'names',
});
define(
  'session_replication_role',
  choice(['origin', 'replica', 'local']),
  'origin',
  'As replica, writes skip foreign keys.',
  { privileged: true },
);
define('statement_timeout', milliseconds, '0', 'Fails a statement that runs this long.');
define('TimeZone', checks.timeZone, 'UTC', 'Zone for reading and printing times.', { reported });
define('role', anyText, 'none', 'The current role.', { identity: true });
define('session_authorization', anyText, '', "The session's role.", {
  reported,
  identity: true,
});

// The session keeps the values of these three, which end with the transaction.
define('transaction_deferrable', boolean, 'off', 'Whether this transaction is deferrable.');
define('transaction_isolation', isolation, 'read committed', "This transaction's isolation level.");
define('transaction_read_only', boolean, 'off', 'Whether this transaction is read-only.');

/** A setting whose other values would change results in a way that is not implemented. */
function limited(
  name: string,
  kind: Kind,
  supported: string[],
  description: string,
  traits?: Traits,
): void {
  define(name, kind, supported[0], description, { supported, ...traits });
}

const locales = ['C.UTF-8', 'C', 'POSIX', 'C.utf8'];
const intervalStyle = choice(['postgres', 'postgres_verbose', 'sql_standard', 'iso_8601']);
const backslashQuote = choice(['safe_encoding', 'on', 'off'], booleanAliases);

limited('array_nulls', boolean, ['on'], 'Whether NULL in array input is a null.');
limited('backslash_quote', backslashQuote, ['safe_encoding', 'on'], "Whether \\' is a quote.");
limited('bytea_output', choice(['escape', 'hex']), ['hex'], 'How bytea is printed.');
limited('client_encoding', checks.encoding, ['UTF8', 'SQL_ASCII'], "The client's encoding.", {
  reported,
});
limited('DateStyle', checks.dateStyle, ['ISO, MDY'], 'How dates are printed and read.', {
  reported,
  list: 'words',
});
limited('default_with_oids', boolean, ['off'], 'Whether new tables have OIDs.');
limited('exit_on_error', boolean, ['off'], 'Whether an error ends the session.');
limited('IntervalStyle', intervalStyle, ['postgres', 'iso_8601'], 'How intervals are printed.', {
  reported,
});
limited('lc_messages', anyText, [...locales, 'en_US.UTF-8'], 'Language of messages.');
limited('lc_monetary', anyText, locales, 'Locale for amounts of money.');
limited(
  'xmloption',
  choice(['content', 'document']),
  ['content'],
  'Whether xml may be a fragment.',
);
limited('lc_numeric', anyText, locales, 'Locale for numbers.');
limited('lc_time', anyText, locales, 'Locale for dates and times.');
limited(
  'password_encryption',
  choice(['md5', 'scram-sha-256']),
  ['scram-sha-256'],
  'How passwords are kept.',
);
limited('quote_all_identifiers', boolean, ['off'], 'Whether generated SQL quotes every name.');
limited('standard_conforming_strings', boolean, ['on'], 'Whether backslashes are literal.', {
  reported,
});
limited('timezone_abbreviations', anyText, ['Default'], 'The set of zone abbreviations.');
limited('transform_null_equals', boolean, ['off'], 'Whether "= NULL" means "IS NULL".');

/** A setting that tunes PostgreSQL's own machinery, or governs a feature that is absent. */
function inert(name: string, kind: Kind, initial: string): void {
  define(name, kind, initial, 'Accepted for compatibility; has no effect.');
}

const plannerSwitches = `async_append bitmapscan gathermerge hashagg hashjoin incremental_sort
  indexonlyscan indexscan material memoize mergejoin nestloop parallel_append parallel_hash
  partition_pruning seqscan sort tidscan`;
for (const name of plannerSwitches.split(/\s+/)) inert(`enable_${name}`, boolean, 'on');

const commitWait = choice(['local', 'remote_write', 'remote_apply', 'on', 'off'], booleanAliases);

inert('check_function_bodies', boolean, 'on');
inert('client_connection_check_interval', milliseconds, '0');
inert('constraint_exclusion', choice(['partition', 'on', 'off'], booleanAliases), 'partition');
inert('cpu_index_tuple_cost', real(0), '0.005');
inert('cpu_operator_cost', real(0), '0.0025');
inert('cpu_tuple_cost', real(0), '0.01');
inert('cursor_tuple_fraction', real(0, 1), '0.1');
inert('deadlock_timeout', integer(1, integerMax, 'ms'), '1000');
inert('default_statistics_target', integer(1, 10_000), '100');
inert('default_table_access_method', checks.existing('Table access method', ['heap']), 'heap');
inert('default_tablespace', checks.existing('Tablespace', ['', 'pg_default']), '');
inert('default_toast_compression', choice(['pglz', 'lz4']), 'pglz');
inert('effective_cache_size', integer(1, integerMax, '8kB'), '524288');
inert('effective_io_concurrency', integer(0, 1000), '1');
inert('escape_string_warning', boolean, 'on');
inert('from_collapse_limit', integer(1, integerMax), '8');
inert('geqo', boolean, 'on');
inert('jit', boolean, 'off');
inert('join_collapse_limit', integer(1, integerMax), '8');
inert('maintenance_work_mem', integer(1024, integerMax, 'kB'), '65536');
inert('max_parallel_maintenance_workers', integer(0, 1024), '0');
inert('max_parallel_workers', integer(0, 1024), '0');
inert('max_parallel_workers_per_gather', integer(0, 1024), '0');
inert('plan_cache_mode', choice(['auto', 'force_generic_plan', 'force_custom_plan']), 'auto');
inert('random_page_cost', real(0), '4');
inert('row_security', boolean, 'on');
inert('seq_page_cost', real(0), '1');
inert('synchronize_seqscans', boolean, 'on');
inert('synchronous_commit', commitWait, 'on');
inert('temp_buffers', integer(100, 2 ** 30 - 1, '8kB'), '1024');
define(
  'temp_file_limit',
  integer(-1, integerMax, 'kB'),
  '-1',
  'The most that a statement spills.',
  { privileged: true },
);
define('work_mem', integer(64, integerMax, 'kB'), '131072', 'Memory for one sort or hash table.');
inert('xmlbinary', choice(['base64', 'hex']), 'base64');

// Facts about the server.
const internal = { context: 'internal' } as const;
const announced = { ...internal, reported };
const atStart = { context: 'postmaster' } as const;
const versionNumber = postgresVersion.replace(/\.(\d+)/, (_, minor: string) =>
  minor.padStart(4, '0'),
);

define('in_hot_standby', boolean, 'off', 'Whether this is a read-only standby.', announced);
define('integer_datetimes', boolean, 'on', 'Whether times are held as integers.', announced);
define('is_superuser', boolean, 'on', 'Whether the role is a superuser.', {
  ...announced,
  identity: true,
});
define('lc_collate', anyText, 'C.UTF-8', 'Locale for sorting text.', internal);
define('lc_ctype', anyText, 'C.UTF-8', 'Locale for classifying characters.', internal);
define('max_connections', count, `${connectionsMax}`, 'The most sessions at once.', atStart);
define('max_function_args', count, '100', 'The most arguments to a function.', internal);
define('max_identifier_length', count, '63', 'The most bytes in a name.', internal);
define('max_index_keys', count, '32', 'The most columns in an index.', internal);
define('max_prepared_transactions', count, '0', 'The most prepared transactions.', atStart);
define('server_encoding', anyText, 'UTF8', 'The encoding of stored text.', announced);
define('server_version', anyText, postgresVersion, 'The PostgreSQL release followed.', announced);
define('server_version_num', count, versionNumber, 'That release as a number.', internal);
define('ssl', boolean, 'off', 'Whether connections can use TLS.', { context: 'sighup' });
