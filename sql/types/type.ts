import type { Key } from '../../engine/bytes.ts';

/**
 * A SQL value; `null` is NULL. Values never change once made. Booleans and text are JavaScript's,
 * floats and small integers are numbers, and `bigint` is a number wherever that is exact.
 */
export type Value = null | boolean | number | bigint | string | object;

export type Row = Value[];

/** The types in a session's catalog, which the registry does not hold. */
export interface UserTypes {
  /** By a name as it is written in SQL. */
  idOf(text: string): number | undefined;
  /** For a domain, its base type. */
  byOid(oid: number): SqlType | undefined;
  nameOf(oid: number): string | undefined;
  enumKey(oid: number, label: string): string | undefined;
  enumLabel(oid: number, key: string): string | undefined;
}

/** The settings that text input and output depend on. */
export interface FormatContext {
  /** As `SHOW TimeZone` prints it. */
  readonly timeZone: string;
  readonly extraFloatDigits: number;
  /** `postgres` if absent. */
  readonly intervalStyle?: string;
  /** The transaction's start, as a `timestamptz` value. */
  readonly transactionTime: number;
  /** Absent outside a session. */
  readonly types?: UserTypes;
  /** For `regclass` and its relatives. Absent outside a session. */
  readonly relations?: {
    idOf(name: string): number;
    nameOf(id: number): string;
    schemaIdOf(name: string): number | undefined;
    schemaNameOf(id: number): string | undefined;
    roleIdOf(name: string): number | undefined;
    roleNameOf(id: number): string | undefined;
    functionIdOf(text: string): number | undefined;
    functionNameOf(id: number, withTypes: boolean): string | undefined;
  };
}

/** `pg_type.typcategory`. */
export type TypeCategory =
  'A' | 'B' | 'C' | 'D' | 'E' | 'G' | 'I' | 'N' | 'P' | 'R' | 'S' | 'T' | 'U' | 'V' | 'X' | 'Z';

export interface Field {
  readonly name: string;
  readonly type: SqlType;
  readonly modifier?: number;
  readonly collation?: string;
}

/** One entry of the type registry. No method is ever given NULL. */
export interface SqlType<T extends Value = Value> {
  readonly oid: number;
  /** As in `pg_type`: `int4`. */
  readonly name: string;
  /** As in messages: `integer`. */
  readonly displayName: string;
  readonly category: TypeCategory;
  readonly preferred: boolean;
  /** `pg_type.typlen`. */
  readonly length: number;
  /** Set for array types. */
  readonly element?: SqlType;
  /** Set where a value is a fixed list of these, which subscripts count from zero, as in a `point`. */
  readonly part?: SqlType;
  /** What stands between values in an array's text, if not a comma. */
  readonly delimiter?: ';';
  /** Set for composite types. */
  readonly fields?: readonly Field[];

  /** `modifier` gives `interval '1' day` its unit. The caller still applies it afterwards. */
  input(text: string, context: FormatContext, modifier?: number): T;
  output(value: T, context: FormatContext): string;
  /**
   * With a context, the binary format on the wire. Without one, the stored form, which differs only
   * for enums, rows and `jsonb`. `receive` must not keep `bytes`.
   */
  receive(bytes: Buffer, context?: FormatContext): T;
  send(value: T, context?: FormatContext): Buffer;

  /** For values that are objects: a stored form that is read in place, without a `Buffer`. */
  readonly packing?: { pack(value: T): string; unpack(text: string): T };

  /** Absent when values cannot be compared. */
  readonly ordering?: Ordering<T>;
  /** Absent when the type takes no modifier. */
  readonly modifier?: Modifier<T>;
}

/** Types that share one `Ordering` object can be compared, hashed and looked up with each other. */
export interface Ordering<T extends Value = Value> {
  compare(left: T, right: T): number;
  /** The same `Map` key for equal values, and only for them. */
  hashKey(value: T): string | number | bigint | boolean;
  /** Sorts as `compare` does, is the same for equal values, and is never a prefix of another. */
  encodeKey(value: T): Key;
}

/** A length or precision such as the 10 of `varchar(10)`, packed as PostgreSQL's typmod. */
export interface Modifier<T extends Value = Value> {
  parse(parts: readonly number[]): number;
  /** The type's whole display name: `character varying(10)`. */
  format(modifier: number): string;
  /** An explicit cast may cut a value that an assignment refuses. */
  apply(value: T, modifier: number, explicit: boolean): T;
}

export const noModifier = -1;
