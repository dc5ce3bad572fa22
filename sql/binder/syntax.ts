/** Small readers for the parser's JSON. */
import type { Node, RangeVar } from '@pgsql/types';
import type { QualifiedName } from '../catalog/catalog.ts';
import { SqlError, unsupported } from '../errors.ts';

/** What users call the parser's nodes and fields, where splitting the name would not say it. */
const featureNames: Readonly<Record<string, string>> = {
  AlterSeqStmt: 'ALTER SEQUENCE',
  CheckPointStmt: 'CHECKPOINT',
  CreateEnumStmt: 'CREATE TYPE',
  CreateRangeStmt: 'CREATE TYPE',
  CreateStatsStmt: 'CREATE STATISTICS',
  CreateTrigStmt: 'CREATE TRIGGER',
  CreateEventTrigStmt: 'CREATE EVENT TRIGGER',
  CurrentOfExpr: 'WHERE CURRENT OF',
  DefineStmt: 'CREATE AGGREGATE, COLLATION, OPERATOR or TYPE',
  DisableTrig: 'DISABLE TRIGGER',
  DisableTrigAll: 'DISABLE TRIGGER',
  DisableTrigUser: 'DISABLE TRIGGER',
  EnableTrig: 'ENABLE TRIGGER',
  EnableTrigAll: 'ENABLE TRIGGER',
  EnableTrigUser: 'ENABLE TRIGGER',
  NamedArgExpr: 'a named argument',
  RangeTableFunc: 'XMLTABLE',
  RangeTableSample: 'TABLESAMPLE',
  RefreshMatViewStmt: 'REFRESH MATERIALIZED VIEW',
  RuleStmt: 'CREATE RULE',
  ViewStmt: 'CREATE VIEW',
  func_variadic: 'VARIADIC',
  intoClause: 'INTO',
  join_using_alias: 'USING (...) AS',
};

export function featureName(parserName: string): string {
  return (
    featureNames[parserName] ??
    parserName
      .replace(/(Stmt|Expr|Clause|_clause)$/, '')
      .replaceAll(/(?<=[a-z])(?=[A-Z])|_/g, ' ')
      .toUpperCase()
  );
}

export function unsupportedNode(node: Node): SqlError {
  return unsupported(featureName(Object.keys(node)[0]), locationOf(node));
}

/** Guards against ignoring a clause: the parser leaves out every field that was not written. */
export function rejectUnknown(node: object, handled: readonly string[], what: string): void {
  for (const field of Object.keys(node)) {
    if (field === 'location' || handled.includes(field)) continue;
    throw unsupported(`${featureName(field)} in ${what}`);
  }
}

export function names(list: readonly Node[] | undefined): string[] {
  return (list ?? []).map((node) => ('String' in node ? (node.String.sval ?? '') : '*'));
}

export function items(node: Node | undefined): Node[] {
  return node && 'List' in node ? (node.List.items ?? []) : [];
}

type KeysOf<T> = T extends unknown ? keyof T : never;
type Body<Tag extends KeysOf<Node>> = Extract<Node, Record<Tag, unknown>>[Tag];

/** The bodies of a list whose nodes the grammar guarantees to be of one kind. */
export function bodies<Tag extends KeysOf<Node>>(
  list: readonly Node[] | undefined,
  tag: Tag,
): Body<Tag>[] {
  return (list ?? []).map((node) => (node as unknown as Record<Tag, Body<Tag>>)[tag]);
}

export function qualifiedName(range: RangeVar): QualifiedName {
  const { catalogname, schemaname, relname = '', location } = range;
  if (catalogname !== undefined) {
    const name = `${catalogname}.${schemaname}.${relname}`;
    throw new SqlError('0A000', `cross-database references are not implemented: "${name}"`, {
      location,
    });
  }
  return { schema: schemaname, name: relname, location };
}

/** The name of a built-in function, operator or type, with or without its schema. */
export function builtinName(list: readonly Node[] | undefined): string {
  const parts = names(list);
  return parts.length === 2 && parts[0] === 'pg_catalog' ? parts[1] : parts.join('.');
}

/** What the fields of these names hold, at any depth of a tree. A view's frozen answers are skipped. */
export function fieldValues(part: unknown, fields: readonly string[]): unknown[] {
  if (typeof part !== 'object' || part === null) return [];
  return Object.entries(part).flatMap(([name, each]) => {
    if (fields.includes(name)) return [each];
    return name === 'frozen' ? [] : fieldValues(each, fields);
  });
}

interface Located {
  readonly location?: number;
  readonly lexpr?: Node;
  readonly arg?: Node;
  readonly testexpr?: Node;
  readonly args?: Node[];
}

/** Where the node's text starts, which for an operator is at its left operand. */
export function locationOf(node: Node | undefined): number | undefined {
  if (!node) return undefined;
  const body = Object.values(node)[0] as Located | undefined;
  const own = body?.location !== undefined && body.location >= 0 ? body.location : undefined;
  const inner = locationOf(body?.lexpr ?? body?.arg ?? body?.testexpr ?? body?.args?.[0]);
  return own === undefined || inner === undefined ? (own ?? inner) : Math.min(own, inner);
}

/** Points errors that have no place of their own at `location`. */
export function located<T>(location: number | undefined, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof SqlError) error.fields.location ??= location;
    throw error;
  }
}

const placeFields = /^(?:location|r?(?:expr_)?list_(?:start|end)|frozen)$/;

/** Compares two trees apart from where they stand. Gathers the locations in both on the way. */
export function isWrittenAlike(left: unknown, right: unknown, locations: number[]): boolean {
  if (typeof left !== 'object' || typeof right !== 'object' || !left || !right) {
    return left === right;
  }
  const [one, other] = [left, right] as Record<string, unknown>[];
  for (const { location } of [one, other])
    if (typeof location === 'number') locations.push(location);
  return Object.keys({ ...one, ...other }).every(
    (field) => placeFields.test(field) || isWrittenAlike(one[field], other[field], locations),
  );
}
