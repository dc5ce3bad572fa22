import type { Isolation } from '../../txn/api.ts';
import type { IdentitySetting } from '../access/identity.ts';
import type { RoleDescriptor } from '../catalog/descriptors.ts';
import { SqlError, type Notice } from '../errors.ts';
import { foldCase } from '../identifiers.ts';
import { definitions, messageLevels, type Definition } from './definitions.ts';

/** One assignment of the open transaction. Undefined stands for the value that RESET gives. */
interface Change {
  readonly key: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
  readonly local: boolean;
}

export interface SettingEntry {
  readonly definition: Definition;
  /** In the base unit, where `get` picks the largest that fits. */
  readonly setting: string;
}

const reportedKeys = [...definitions].filter(([, { reported }]) => reported).map(([key]) => key);

const customName = /^[a-z_\x80-\uffff][\w$\x80-\uffff]*(\.[a-z_\x80-\uffff][\w$\x80-\uffff]*)+$/;

const whyFixed = {
  internal: '',
  postmaster: ' without restarting the server',
  sighup: ' now',
};

export function findDefinition(name: string): Definition | undefined {
  return definitions.get(foldCase(name));
}

function unrecognized(name: string): SqlError {
  return new SqlError('42704', `unrecognized configuration parameter "${name}"`);
}

function checkSettable(name: string): void {
  const definition = findDefinition(name);
  if (definition?.context) {
    const message = `parameter "${name}" cannot be changed${whyFixed[definition.context]}`;
    throw new SqlError('55P02', message);
  }
  if (definition || customName.test(foldCase(name))) return;
  if (!name.includes('.')) throw unrecognized(name);
  throw new SqlError('42602', `invalid configuration parameter name "${name}"`, {
    detail: 'Custom parameter names must be two or more simple identifiers separated by dots.',
  });
}

export function requireMaySet(name: string, isSuperuser: boolean): void {
  if (isSuperuser || !findDefinition(name)?.privileged) return;
  throw new SqlError('42501', `permission denied to set parameter "${name}"`);
}

/** Checks that `name` can be set to `text`, and gives the value's canonical form. */
export function parseSetting(name: string, text: string): string {
  checkSettable(name);
  const definition = findDefinition(name);
  if (!definition) return text;
  const setting = definition.kind.parse(text, definition.name);
  if (!definition.supported || definition.supported.includes(setting)) return setting;
  throw new SqlError('0A000', `${definition.name} = "${setting}" is not supported`, {
    hint: `Supported values: ${definition.supported.map((value) => `"${value}"`).join(', ')}.`,
  });
}

/** One session's run-time settings. Assignments belong to the open transaction until it ends. */
export class Settings {
  // What statements consult, kept ready so that they need no look-up.
  timeZone = '';
  extraFloatDigits = 0;
  intervalStyle = '';
  /** The role whose rights count, and the one that SET ROLE NONE goes back to. */
  roleId = 0;
  sessionRoleId = 0;
  searchPathText = '';
  statementTimeoutMs = 0;
  lockTimeoutMs = 0;
  idleInTransactionTimeoutMs = 0;
  idleSessionTimeoutMs = 0;
  defaultIsolation = 'read committed';
  workMemoryBytes = 0;
  /** Negative for no limit. */
  spilledKilobytesMax = -1;
  defaultReadOnly = false;
  applicationName = '';
  actsAsReplica = false;

  readonly #roleOf: (id: number) => RoleDescriptor | undefined;
  /** What RESET goes back to, where that is not the built-in value. */
  readonly #defaults = new Map<string, string>();
  readonly #assigned = new Map<string, string>();
  readonly #changes: Change[] = [];
  readonly #reported = new Map<string, string>();
  #mayHaveReports = true;
  #borrowedRoleId = 0;

  constructor(loginId: number, roleOf: (id: number) => RoleDescriptor | undefined) {
    this.#roleOf = roleOf;
    this.assumeAtStart('session_authorization', loginId);
  }

  /** Sets what the session starts with, and RESET goes back to. */
  setDefault(name: string, text: string): void {
    this.#defaults.set(foldCase(name), parseSetting(name, text));
    this.#refresh();
  }

  has(name: string): boolean {
    const key = foldCase(name);
    return definitions.has(key) || this.#defaults.has(key);
  }

  /** The value as SHOW prints it. */
  get(name: string): string {
    if (!this.has(name)) throw unrecognized(name);
    const key = foldCase(name);
    if (key === 'is_superuser') return this.#roleOf(this.roleId)?.superuser ? 'on' : 'off';
    const setting = this.#setting(key);
    if (definitions.get(key)?.identity) return this.#roleOf(Number(setting))?.name ?? 'none';
    return definitions.get(key)?.kind.show?.(setting) ?? setting;
  }

  /** Without a value, resets. A `local` value lasts until the transaction ends. */
  set(name: string, value: string | undefined, local: boolean): void {
    if (value === undefined) checkSettable(name);
    const setting = value === undefined ? undefined : parseSetting(name, value);
    const key = foldCase(name);
    // A custom name stays known, and empty, even if its first assignment is undone.
    if (!this.has(name)) this.#defaults.set(key, '');
    this.#change(key, setting, local);
    this.#refresh();
  }

  /** Reports an option that the server was started with. */
  reflect(name: 'ssl' | 'max_connections', setting: string): void {
    this.#defaults.set(name, setting);
  }

  /** These two settings hold ids, which `Identity` has checked. Zero is no role. */
  assume(key: IdentitySetting, roleId: number | undefined, local: boolean): void {
    this.#change(key, roleId?.toString(), local);
    this.#refresh();
  }

  assumeAtStart(key: IdentitySetting, roleId: number): void {
    this.#defaults.set(key, String(roleId));
    this.#refresh();
  }

  /** Puts a role in the current one's place, outside any transaction's undoing. Zero ends that. */
  borrowRole(roleId: number): void {
    this.#borrowedRoleId = roleId;
    this.roleId = roleId || this.ownRoleId;
  }

  get borrowedRoleId(): number {
    return this.#borrowedRoleId;
  }

  /** `roleId`, unless that is borrowed. */
  get ownRoleId(): number {
    return Number(this.#setting('role')) || this.sessionRoleId;
  }

  resetAll(): void {
    for (const key of this.#assigned.keys()) {
      if (!definitions.get(key)?.identity) this.#change(key, undefined, false);
    }
    this.#refresh();
  }

  /** Roughly what the assignments take. */
  get bytes(): number {
    const changes = this.#changes.map(({ key, after }) => [key, after ?? '']);
    return [...this.#defaults, ...this.#assigned, ...changes].reduce(
      (bytes, [key, value]) => bytes + 128 + key.length + value.length,
      0,
    );
  }

  mark(): number {
    return this.#changes.length;
  }

  rollbackTo(mark: number): void {
    if (this.#changes.length <= mark) return;
    for (const { key, before } of this.#changes.splice(mark).toReversed())
      this.#assign(key, before);
    this.#refresh();
  }

  endTransaction(committed: boolean): void {
    if (this.#changes.length === 0) return;
    const lasting = committed ? this.#changes.filter(({ local }) => !local) : [];
    this.rollbackTo(0);
    for (const { key, after } of lasting) this.#assign(key, after);
    this.#refresh();
  }

  /** The values that the client has yet to be told of: at first, all that are reported. */
  takeReports(): [name: string, value: string][] | undefined {
    if (!this.#mayHaveReports) return undefined;
    this.#mayHaveReports = false;
    const reports: [string, string][] = [];
    for (const key of reportedKeys) {
      const value = this.get(key);
      if (this.#reported.get(key) === value) continue;
      this.#reported.set(key, value);
      reports.push([definitions.get(key)?.name ?? key, value]);
    }
    return reports;
  }

  /** The built-in settings, by name. */
  all(): SettingEntry[] {
    return [...definitions]
      .filter(([, definition]) => !definition.identity)
      .toSorted(([left], [right]) => (left < right ? -1 : 1))
      .map(([key, definition]) => ({ definition, setting: this.#setting(key) }));
  }

  wantsNotice(severity: Notice['severity']): boolean {
    const least = messageLevels.indexOf(this.#setting('client_min_messages'));
    return severity === 'INFO' || messageLevels.indexOf(severity.toLowerCase()) >= least;
  }

  #setting(key: string): string {
    return (
      this.#assigned.get(key) ?? this.#defaults.get(key) ?? definitions.get(key)?.initial ?? ''
    );
  }

  #change(key: string, after: string | undefined, local: boolean): void {
    this.#changes.push({ key, before: this.#assigned.get(key), after, local });
    this.#assign(key, after);
  }

  #assign(key: string, setting: string | undefined): void {
    if (setting === undefined) this.#assigned.delete(key);
    else this.#assigned.set(key, setting);
  }

  #refresh(): void {
    this.#mayHaveReports = true;
    this.timeZone = this.#setting('timezone');
    this.intervalStyle = this.#setting('intervalstyle');
    this.extraFloatDigits = Number(this.#setting('extra_float_digits'));
    this.statementTimeoutMs = Number(this.#setting('statement_timeout'));
    this.lockTimeoutMs = Number(this.#setting('lock_timeout'));
    this.idleInTransactionTimeoutMs = Number(this.#setting('idle_in_transaction_session_timeout'));
    this.idleSessionTimeoutMs = Number(this.#setting('idle_session_timeout'));
    this.defaultIsolation = this.#setting('default_transaction_isolation');
    this.workMemoryBytes = Number(this.#setting('work_mem')) * 1024;
    this.spilledKilobytesMax = Number(this.#setting('temp_file_limit'));
    this.defaultReadOnly = this.#setting('default_transaction_read_only') === 'on';
    this.applicationName = this.#setting('application_name');
    this.actsAsReplica = this.#setting('session_replication_role') === 'replica';
    this.searchPathText = this.#setting('search_path');
    this.sessionRoleId = Number(this.#setting('session_authorization'));
    this.roleId = this.#borrowedRoleId || this.ownRoleId;
  }
}

/** The level that a canonical setting runs at. As in PostgreSQL, nothing uncommitted is ever read. */
export function isolationOf(setting: string): Isolation {
  return setting === 'serializable' || setting === 'repeatable read' ? setting : 'read committed';
}
