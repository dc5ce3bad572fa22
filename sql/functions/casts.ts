/** The cast registry. The built-in entries are in conversions.ts. */
import type { Execution } from '../executor/execution.ts';
import type { SqlArray } from '../types/array-value.ts';
import { recordType, unknownType } from '../types/builtin.ts';
import type { SqlType, Value } from '../types/type.ts';
import type { CastContext, Routine } from './routine.ts';

export interface Cast {
  /** Absent when the value stays the same. It is never given NULL. */
  readonly convert?: (execution: Execution, value: Value, modifier?: number) => Value;
  readonly volatility: Routine['volatility'];
  /** The value stays the same and both types share an `Ordering`. */
  readonly keepsOrder: boolean;
}

interface Entry extends Cast {
  readonly context: CastContext;
}

const entries = new Map<SqlType, Map<SqlType, Entry>>();
const permissiveness = { implicit: 0, assignment: 1, explicit: 2 };
const identity: Entry = { context: 'implicit', volatility: 'immutable', keepsOrder: true };

export function defineCast<From extends Value, To extends Value>(
  from: SqlType<From>,
  to: SqlType<To>,
  context: CastContext,
  convert?: (execution: Execution, value: From, modifier?: number) => NoInfer<To> | null,
  volatility: Routine['volatility'] = 'immutable',
): void {
  const keepsOrder = !convert && (from.ordering as unknown) === to.ordering;
  const targets = entries.get(from) ?? new Map<SqlType, Entry>();
  targets.set(to, { context, convert: convert as Cast['convert'], volatility, keepsOrder });
  entries.set(from, targets);
}

/** Whether a type's text depends on the session: its time zone, time, locale or catalog. */
function hasStableText(type: SqlType): boolean {
  const { category, name, element } = type;
  return element !== undefined || 'CDEPT'.includes(category) || /^(?:reg|money|xml)/.test(name);
}

function throughText(from: SqlType, to: SqlType, context: CastContext): Entry {
  return {
    context,
    convert: ({ format }, value) => to.input(from.output(value, format), format),
    volatility: hasStableText(from) || hasStableText(to) ? 'stable' : 'immutable',
    keepsOrder: false,
  };
}

function elementwise({ context, convert, volatility }: Entry): Entry {
  return {
    context,
    convert:
      convert &&
      ((execution, array, modifier) =>
        (array as SqlArray).map((value) => convert(execution, value, modifier))),
    volatility,
    keepsOrder: false,
  };
}

function findEntry(from: SqlType, to: SqlType): Entry | undefined {
  if (from === to) return identity;
  const entry = entries.get(from)?.get(to);
  if (entry) return entry;
  if (from === unknownType) return throughText(from, to, 'implicit');
  if (from.fields && to === recordType)
    return { ...identity, keepsOrder: from.ordering !== undefined };
  if (from.element && to.element) {
    const inner = findEntry(from.element, to.element);
    return inner && elementwise(inner);
  }
  if (to.category === 'S') return throughText(from, to, 'assignment');
  return from.category === 'S' ? throughText(from, to, 'explicit') : undefined;
}

export function findCast(from: SqlType, to: SqlType, context: CastContext): Cast | undefined {
  const entry = findEntry(from, to);
  return entry && permissiveness[entry.context] <= permissiveness[context] ? entry : undefined;
}

export function castsImplicitly(from: SqlType, to: SqlType): boolean {
  return from === unknownType || findCast(from, to, 'implicit') !== undefined;
}
