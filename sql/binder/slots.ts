/**
 * The values that a plan is given for each run: the client's parameters, and the literals that were
 * lifted out of the text so that statements of one shape can share the plan.
 */
import type { A_Const } from '@pgsql/types';
import { SqlError } from '../errors.ts';
import {
  bitType,
  boolType,
  int4Type,
  int8Type,
  numericType,
  unknownType,
} from '../types/builtin.ts';
import type { FormatContext, SqlType, Value } from '../types/type.ts';
import { constant } from './expression-tools.ts';
import type { Expression } from './expression.ts';
import { isWrittenAlike, located } from './syntax.ts';

const parametersMax = 65_535;

export interface Slot {
  readonly source: 'parameter' | 'literal' | 'negated literal';
  readonly index: number;
  readonly type: SqlType;
  /** Of the cast around a literal. It decides how an interval is read. */
  readonly modifier?: number;
}

/** A literal that `shapeOf` found, by the byte offset at which the parser would report it. */
export type LiteralPlaces = ReadonlyMap<number, Omit<Slot, 'type'> & { readonly text: string }>;

export interface SlotSources {
  readonly literals: LiteralPlaces;
  /** `unknownType` where the client left it open. Absent if the statement can have none. */
  readonly parameterTypes?: readonly SqlType[];
}

export class Slots {
  readonly slots: Slot[] = [];
  readonly parameterTypes: SqlType[];
  /** False once a value that depends on the session or the time is built into the plan. */
  shareable = true;
  #sources: SlotSources;
  readonly #format: FormatContext;
  /** By slot, the values of the lifted literals in the statement being bound. */
  readonly #literalValues = new Map<number, Value>();
  readonly #pinned = new Set<number>();
  readonly #printed = new Map<Expression, string>();

  constructor(sources: SlotSources, format: FormatContext) {
    this.#sources = sources;
    this.#format = format;
    this.parameterTypes = [...(sources.parameterTypes ?? [])];
  }

  /** The indexes of the literals that may differ in another statement that uses this plan. */
  freeLiterals(): Set<number> {
    const lifted = this.slots.filter((slot) => slot.source !== 'parameter');
    return new Set(lifted.map((slot) => slot.index).filter((index) => !this.#pinned.has(index)));
  }

  /** For a function's body, whose parameters are the function's. */
  declare(types: readonly SqlType[]): void {
    this.#sources = { ...this.#sources, parameterTypes: types };
    this.parameterTypes.push(...types);
  }

  parameter(number: number, location: number | undefined): Expression {
    if (!this.#sources.parameterTypes || number < 1 || number > parametersMax) {
      throw new SqlError('42P02', `there is no parameter $${number}`, { location });
    }
    const index = number - 1;
    while (this.parameterTypes.length < number) this.parameterTypes.push(unknownType);
    const resolve = (type: SqlType): Expression => {
      const known = this.parameterTypes[index];
      if (known !== unknownType && known !== type) {
        throw new SqlError('42P08', `inconsistent types deduced for parameter $${number}`, {
          detail: `${known.displayName} versus ${type.displayName}`,
          location,
        });
      }
      this.parameterTypes[index] = type;
      return this.#add({ source: 'parameter', index, type });
    };
    const type = this.parameterTypes[index];
    const bound = this.#add({ source: 'parameter', index, type });
    return type === unknownType ? { ...bound, resolve } : bound;
  }

  /** For a place that takes any type, and so gives a parameter none. */
  requireTyped(value: Expression, location: number | undefined): void {
    if (value.kind !== 'parameter' || value.type !== unknownType) return;
    const { index } = this.slots[value.slot];
    if (this.parameterTypes[index] !== unknownType) return;
    throw new SqlError('42P18', `could not determine data type of parameter $${index + 1}`, {
      location,
    });
  }

  literal(node: A_Const): Expression {
    const { location } = node;
    if (node.boolval) return constant(boolType, node.boolval.boolval ?? false);
    if (node.bsval) {
      const bits = located(location, () => bitType.input(node.bsval?.bsval ?? '', this.#format));
      return constant(bitType, bits);
    }
    if (node.ival) return this.#typed(String(node.ival.ival ?? 0), int4Type, location);
    if (node.fval) {
      const text = node.fval.fval ?? '';
      return this.#typed(text, numberType(text, location), location);
    }
    const text = node.sval ? (node.sval.sval ?? '') : null;
    const resolve = (type: SqlType, modifier?: number): Expression =>
      text === null ? constant(type, null) : this.#typed(text, type, location, modifier);
    return { ...constant(unknownType, text), resolve };
  }

  /** The value in this statement, fit for estimates only; undefined if it is not known yet. */
  peek(expression: Expression): Value | undefined {
    if (expression.kind === 'constant') return expression.value;
    return expression.kind === 'parameter' ? this.#literalValues.get(expression.slot) : undefined;
  }

  /** Whether two pieces of syntax are written alike. If so, their literals are pinned. */
  sameSyntax(left: object, right: object): boolean {
    const locations: number[] = [];
    if (!isWrittenAlike(left, right, locations)) return false;
    for (const location of locations) {
      const place = this.#sources.literals.get(location);
      if (place) this.#pinned.add(place.index);
    }
    return true;
  }

  /** A `SameLeaf`. Literals that are found equal are pinned, as the plan now relies on them. */
  readonly sameLeaf = (left: Expression, right: Expression): boolean => {
    if (left.kind === 'subquery' && right.kind === 'subquery') {
      return !!left.written && !!right.written && this.sameSyntax(left.written, right.written);
    }
    const one = left.kind === 'parameter' ? this.slots[left.slot] : undefined;
    const other = right.kind === 'parameter' ? this.slots[right.slot] : undefined;
    if (one && one.source === other?.source && one.index === other.index) return true;
    const text = this.#print(left);
    if (text === undefined || text !== this.#print(right)) return false;
    if (one) this.#pinned.add(one.index);
    if (other) this.#pinned.add(other.index);
    return true;
  };

  /** Remembered, since one leaf may be compared with thousands. */
  #print(leaf: Expression): string | null | undefined {
    const value = this.peek(leaf);
    if (value === undefined || value === null) return value;
    let text = this.#printed.get(leaf);
    if (text === undefined) this.#printed.set(leaf, (text = leaf.type.output(value, this.#format)));
    return text;
  }

  #add(slot: Slot): Expression & { kind: 'parameter' } {
    return { kind: 'parameter', type: slot.type, slot: this.slots.push(slot) - 1 };
  }

  #typed(text: string, type: SqlType, location: number | undefined, modifier?: number): Expression {
    const value = located(location, () => type.input(text, this.#format, modifier));
    const place = this.#sources.literals.get(location ?? -1);
    if (place?.text !== text) {
      if (!'BNS'.includes((type.element ?? type).category) || type.name.includes('reg')) {
        this.shareable = false;
      }
      return constant(type, value);
    }
    const bound = this.#add({ source: place.source, index: place.index, type, modifier });
    this.#literalValues.set(bound.slot, value);
    return bound;
  }
}

function numberType(text: string, location: number | undefined): SqlType {
  // The grammar is newer than the version that we answer for, which has no such spellings.
  if (/[_xob]/i.test(text)) {
    throw new SqlError('42601', `trailing junk after numeric literal at or near "${text}"`, {
      location,
    });
  }
  if (!/^-?\d{1,40}$/.test(text)) return numericType;
  const value = BigInt(text);
  if (BigInt.asIntN(32, value) === value) return int4Type;
  return BigInt.asIntN(64, value) === value ? int8Type : numericType;
}
