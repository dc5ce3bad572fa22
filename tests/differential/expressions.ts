/** Random, well-typed expressions. `depth` bounds their nesting, subqueries included. */
import type { Random } from '../simulation/random.ts';
import { comparable, kinds, type Kind } from './kinds.ts';
import type { Queries } from './queries.ts';
import { direction, times, type Column } from './schema.ts';

/** The columns that an expression may name. Those listed twice are picked more often. */
export type Scope = readonly Column[];

export class Expressions {
  readonly #random: Random;
  readonly #queries: Queries;

  constructor(random: Random, queries: Queries) {
    this.#random = random;
    this.#queries = queries;
  }

  kindIn(scope: Scope): Kind {
    return scope.length > 0 ? this.#random.pick(scope).kind : 'int';
  }

  fill(form: string, scope: Scope, depth: number): string {
    return form.replace(/\{(\w+)\}/g, (_, kind: Kind) => this.value(kind, scope, depth));
  }

  value(kind: Kind, scope: Scope, depth: number): string {
    const random = this.#random;
    if (depth <= 0 || random.chance(0.45)) {
      const columns = scope.filter((column) => column.kind === kind);
      return columns.length > 0 && random.chance(0.85) ? random.pick(columns).name : `«${kind}»`;
    }
    if (kind === 'bool' && random.chance(0.6)) return this.condition(scope, depth);
    const same = (): string => this.value(kind, scope, depth - 1);
    const other = this.kindIn(scope);
    return random.pick([
      ...times(5, () => () => this.fill(random.pick<string>(kinds[kind].forms), scope, depth - 1)),
      () => `${random.pick(['coalesce', 'nullif', 'greatest', 'least'])}(${same()}, ${same()})`,
      () => `CASE WHEN ${this.condition(scope, depth - 1)} THEN ${same()} ELSE ${same()} END`,
      () => `${this.fill(`CASE {${other}} WHEN {${other}}`, scope, 0)} THEN ${same()} END`,
      () => `(${this.#queries.single(kind, scope, depth - 1)})`,
      () =>
        kind === 'array'
          ? `ARRAY(${this.#queries.sorted(['int'], scope, depth - 1)})::int[]`
          : `(${this.#queries.single(kind, scope, depth - 1)})`,
    ])();
  }

  condition(scope: Scope, depth: number): string {
    const random = this.#random;
    if (depth <= 0 || random.chance(0.35)) return this.#comparison(scope, depth);
    const inner = (): string => this.condition(scope, depth - 1);
    const subquery = (columns: Kind[]): string => this.#queries.query(columns, scope, depth - 1);
    const [kind, second] = [this.kindIn(scope), this.kindIn(scope)];
    const left = this.value(kind, scope, 0);
    const not = random.pick(['', 'NOT ']);
    return random.pick([
      ...times(3, () => () => `(${inner()} AND ${inner()})`),
      () => `(${inner()} OR ${inner()})`,
      () => `(NOT ${inner()})`,
      () => `(${inner()} IS ${not}${random.pick(['TRUE', 'FALSE', 'UNKNOWN'])})`,
      () => this.fill(random.pick<string>(kinds.bool.forms), scope, depth - 1),
      () => `(${not}EXISTS (${subquery([kind])}))`,
      () => `(${left} ${not}IN (${subquery([this.#partner(kind)])}))`,
      () => `(${left} ${this.operator()} ${random.pick(['ANY', 'ALL'])} (${subquery([kind])}))`,
      () => `((${left}, ${this.value(second, scope, 0)}) ${not}IN (${subquery([kind, second])}))`,
    ])();
  }

  /** An equality that a hash or an index could serve. */
  equality(left: Scope, right: Scope): string | undefined {
    const pairs = left.flatMap((a) =>
      right
        .filter((b) => a.kind === b.kind || (a.kind === 'int' && comparable.int?.includes(b.kind)))
        .map((b) => `${a.name} = ${b.name}`),
    );
    return pairs.length > 0 ? this.#random.pick(pairs) : undefined;
  }

  /** `own` holds only the columns of the query that aggregates. */
  aggregate(kind: Kind, own: Scope): string {
    const random = this.#random;
    const filter = random.chance(0.2) ? ` FILTER (WHERE ${this.condition(own, 0)})` : '';
    const distinct = random.pick(['', '', 'DISTINCT ']);
    const forms: readonly string[] = kinds[kind].aggregates;
    if (forms.length > 0 && random.chance(0.8)) {
      const form = random.pick(forms).replace('({', `(${distinct}{`);
      return this.fill(form, own, 0) + filter;
    }
    // With DISTINCT the argument and the sort key must be the same, literals and all.
    const argumentKind = kind === 'array' ? 'int' : kind;
    const argument = own.find((column) => column.kind === argumentKind)?.name;
    if (argument === undefined) return `«${kind}»`;
    const order = `ORDER BY ${argument}${direction(random)}`;
    if (kind === 'text') return `string_agg(${argument}, ',' ${order})${filter}`;
    const all = `array_agg(${distinct}${argument} ${order})${filter}`;
    return kind === 'array' ? `(${all})::int[]` : `(${all})[1]`;
  }

  operator(): string {
    return this.#random.pick(['=', '=', '=', '<>', '<', '<=', '>', '>=']);
  }

  #partner(kind: Kind): Kind {
    return this.#random.chance(0.8) ? kind : this.#random.pick(comparable[kind] ?? [kind]);
  }

  #comparison(scope: Scope, depth: number): string {
    const random = this.#random;
    const [kind, second] = [this.kindIn(scope), this.kindIn(scope)];
    const left = this.value(kind, scope, depth - 1);
    const right = (): string =>
      random.chance(0.3) ? `«${kind}?»` : this.value(this.#partner(kind), scope, depth - 1);
    const not = random.pick(['', '', 'NOT ']);
    const test = random.pick([
      ...times(4, () => () => `${left} ${this.operator()} ${right()}`),
      () => `«${this.#partner(kind)}» ${this.operator()} ${left}`,
      () => `${left} IS ${not}NULL`,
      () => `${left} IS ${not}DISTINCT FROM ${right()}`,
      () => `${left} ${not}IN (${times(random.integer(1, 4), () => `«${kind}»`).join(', ')})`,
      () => `${left} ${not}IN (${this.value(kind, scope, 0)}, «${kind}»)`,
      () => `${left} ${not}BETWEEN ${right()} AND ${right()}`,
      () =>
        `(${left}, ${this.value(second, scope, 0)}) ${this.operator()} («${kind}», «${second}»)`,
    ])();
    return `(${test})`;
  }
}
