/** Random queries whose rows SQL defines exactly: LIMIT only ever follows a total order. */
import type { Random } from '../simulation/random.ts';
import { Expressions, type Scope } from './expressions.ts';
import { kinds as definitions, type Kind } from './kinds.ts';
import { direction, list, shuffled, times, type Column, type Table } from './schema.ts';

export interface Source {
  readonly text: string;
  readonly scope: Scope;
}

export type Named = Pick<Table, 'name' | 'columns' | 'size'>;

/** Bounds the product of the sizes of a statement's tables, and so its running time. */
const combinationsMax = 200_000;
/** For some frames PostgreSQL's time and memory grow with the square of the rows. */
const windowRowsMax = 1000;

const frameBounds = [
  'UNBOUNDED PRECEDING',
  '2 PRECEDING',
  '1 PRECEDING',
  'CURRENT ROW',
  '1 FOLLOWING',
  '2 FOLLOWING',
  'UNBOUNDED FOLLOWING',
];

const positionForms = [
  'lag({kind})',
  'lead({kind}, «count», {kind})',
  'first_value({kind})',
  'last_value({kind})',
  'nth_value({kind}, 2)',
];

export function qualified(alias: string, columns: readonly Column[]): Column[] {
  return columns.map(({ name, kind }) => ({ name: `${alias}.${name}`, kind }));
}

/** Writes the queries of one statement. */
export class Queries {
  readonly expressions: Expressions;
  readonly #random: Random;
  #relations: readonly Named[];
  #combinations: number;
  #aliases = 0;

  /** `outerRows` is the size of a table that the statement reads besides. */
  constructor(random: Random, tables: readonly Named[], outerRows = 1) {
    this.#random = random;
    this.#relations = tables;
    this.#combinations = Math.max(1, outerRows);
    this.expressions = new Expressions(random, this);
  }

  /** The most rows that the queries written so far can give. */
  get rowsMax(): number {
    return this.#combinations;
  }

  someKinds(): Kind[] {
    const { columns } = this.#random.pick(this.#relations);
    return times(this.#random.integer(1, 3), () => this.expressions.kindIn(columns));
  }

  query(output: readonly Kind[], outer: Scope, depth: number): string {
    if (this.#random.chance(0.8)) return this.#unordered(output, outer, depth);
    return this.sorted(output, outer, depth);
  }

  sorted(output: readonly Kind[], outer: Scope, depth: number): string {
    const limit = this.#random.pick(['', ' LIMIT «count»', ' LIMIT 3 OFFSET «count»']);
    return this.#unordered(output, outer, depth) + this.#totalOrder(output) + limit;
  }

  /** At most one row. */
  single(kind: Kind, outer: Scope, depth: number): string {
    if (this.#random.chance(0.5)) {
      return `${this.#unordered([kind], outer, depth)}${this.#totalOrder([kind])} LIMIT 1`;
    }
    const { text, scope } = this.source(outer, depth, 0);
    const aggregate = this.expressions.aggregate(kind, scope);
    return `SELECT ${aggregate} FROM ${text}${this.where(scope, outer, depth)} LIMIT 1`;
  }

  where(own: Scope, outer: Scope, depth: number): string {
    const random = this.#random;
    const terms = [
      random.chance(0.4) && this.expressions.equality(own, outer),
      random.chance(0.5) && this.expressions.condition([...own, ...own, ...outer], depth),
    ].filter(Boolean);
    return terms.length > 0 ? ` WHERE ${terms.join(' AND ')}` : '';
  }

  source(outer: Scope, depth: number, joins: number): Source {
    const random = this.#random;
    if (joins > 0) return this.#join(outer, depth, joins);
    if (depth > 0 && random.chance(0.25)) return this.#derived(outer, depth - 1);
    const { name, columns, size } = random.pick(this.#relations);
    const rows = Math.max(2, size);
    if (random.chance(0.05) || this.#combinations * rows > combinationsMax)
      return this.#made(outer);
    this.#combinations *= rows;
    const alias = this.#alias();
    return { text: `${name} ${alias}`, scope: qualified(alias, columns) };
  }

  #alias(): string {
    return `r${this.#aliases++}`;
  }

  #totalOrder(output: readonly Kind[]): string {
    return ` ORDER BY ${output.map((_, i) => i + 1 + direction(this.#random)).join(', ')}`;
  }

  #unordered(output: readonly Kind[], outer: Scope, depth: number): string {
    const random = this.#random;
    const nested = depth > 0 ? 1 : 0;
    const shape = random.weighted({
      plain: 12,
      grouped: 5,
      windowed: 2,
      set: 2 * nested,
      with: 1.5 * nested,
    });
    if (shape === 'with') return this.#with(output, outer, depth - 1);
    if (shape === 'set') {
      const operator = random.pick(['UNION', 'UNION', 'INTERSECT', 'EXCEPT']);
      const side = (): string => `(${this.query(output, outer, depth - 1)})`;
      return `${side()} ${operator}${random.pick(['', ' ALL'])} ${side()}`;
    }
    const { text, scope } = this.source(outer, depth, random.pick([0, 0, nested, 1, 2 * nested]));
    const from = ` FROM ${text}${this.where(scope, outer, depth)}`;
    if (shape === 'grouped') return this.#grouped(output, scope, outer, from);
    const few = this.#combinations <= windowRowsMax;
    if (shape === 'windowed' && few) return this.#windowed(output, scope, from);
    const visible = [...scope, ...scope, ...outer];
    const items = output.map((kind) => this.expressions.value(kind, visible, depth));
    return `SELECT ${random.chance(0.15) ? 'DISTINCT ' : ''}${items.join(', ')}${from}`;
  }

  #grouped(output: readonly Kind[], own: Scope, outer: Scope, from: string): string {
    const random = this.#random;
    const { expressions } = this;
    const keys = times(random.integer(0, 2), () => random.pick(own));
    const visible = [...keys, ...keys, ...outer];
    const several = random.chance(0.15);
    // Latchkey refuses a subquery that reads a key of several grouping sets.
    const depth = several ? 0 : 1;
    const items = output.map((kind) =>
      random.chance(0.6)
        ? expressions.aggregate(kind, own)
        : expressions.value(kind, visible, depth),
    );
    const having = random.pick([
      () => '',
      () => '',
      () => ` HAVING ${expressions.condition(visible, 0)}`,
      () => ` HAVING ${expressions.aggregate('int', own)} ${expressions.operator()} «count»`,
    ])();
    const sets = several ? `${random.pick(['ROLLUP', 'CUBE'])} (${list(keys)})` : list(keys);
    const groupBy = keys.length > 0 ? ` GROUP BY ${sets}` : '';
    return `SELECT ${items.join(', ')}${from}${groupBy}${having}`;
  }

  #windowed(output: readonly Kind[], own: Scope, from: string): string {
    const random = this.#random;
    const { expressions } = this;
    // Counting rows has one answer only if all rows that tie are alike.
    const total = random.chance(0.5);
    const keys = total ? shuffled(random, own) : [random.pick(own)];
    const partition = random.chance(0.5) ? `PARTITION BY ${random.pick(own).name} ` : '';
    const order = keys.map(({ name }) => name + direction(random)).join(', ');
    const unit = total ? 'ROWS' : keys[0].kind === 'int' && random.chance(0.5) ? 'RANGE' : 'GROUPS';
    const [start, end] = times(2, () => random.integer(0, frameBounds.length - 2)).toSorted();
    const exclusion = random.pick(['NO OTHERS', 'NO OTHERS', 'CURRENT ROW', 'GROUP', 'TIES']);
    const bounds = `${frameBounds[start]} AND ${frameBounds[end + 1]}`;
    const frame = random.chance(0.6) ? ` ${unit} BETWEEN ${bounds} EXCLUDE ${exclusion}` : '';
    const items = output.map((kind) => {
      const forms = [
        ...definitions[kind].aggregates,
        ...(kind === 'int' ? ['rank()', 'dense_rank()'] : []),
        ...(total && kind === 'int' ? ['row_number()', 'ntile(3)'] : []),
        ...(total ? positionForms.map((form) => form.replaceAll('kind', kind)) : []),
      ];
      if (forms.length === 0 || random.chance(0.3)) return expressions.value(kind, own, 0);
      return `${expressions.fill(random.pick(forms), own, 0)} OVER w`;
    });
    return `SELECT ${items.join(', ')}${from} WINDOW w AS (${partition}ORDER BY ${order}${frame})`;
  }

  #with(output: readonly Kind[], outer: Scope, depth: number): string {
    const random = this.#random;
    const name = this.#alias();
    const kinds = this.someKinds();
    const columns: Column[] = kinds.map((kind, i) => ({ name: `w${i}`, kind }));
    const before = this.#combinations;
    let body = this.query(kinds, outer, depth);
    const recursive = random.chance(0.3);
    if (recursive) {
      const condition = this.expressions.condition([...qualified(name, columns), ...outer], 0);
      body = `SELECT *, 0 FROM (${body}) ${this.#alias()} UNION${random.pick(['', ' ALL'])}
        SELECT ${list(columns)}, step + 1 FROM ${name} WHERE step < 2 AND ${condition}`;
      columns.push({ name: 'step', kind: 'int' });
    }
    const relations = this.#relations;
    const common = { name, columns, size: this.#combinations / before };
    this.#combinations = before;
    this.#relations = [...relations, common, common, common];
    const main = this.query(output, outer, depth + (random.chance(0.3) ? 1 : 0));
    this.#relations = relations;
    const head = `WITH ${recursive ? 'RECURSIVE ' : ''}${name} (${list(columns)})`;
    const timing = random.pick(['', '', 'MATERIALIZED ', 'NOT MATERIALIZED ']);
    return `${head} AS ${timing}(${body}) SELECT * FROM (${main}) ${this.#alias()}`;
  }

  #named(kinds: readonly Kind[], text: string): Source {
    const alias = this.#alias();
    const columns = kinds.map((kind, i) => ({ name: `d${i}`, kind }));
    return { text: `${text} ${alias} (${list(columns)})`, scope: qualified(alias, columns) };
  }

  #derived(outer: Scope, depth: number): Source {
    const kinds: Kind[] = ['int', ...this.someKinds()];
    if (this.#random.chance(0.8)) return this.#named(kinds, `(${this.query(kinds, outer, depth)})`);
    const inner = this.#named(kinds, `(${this.query(kinds, outer, depth)})`);
    const firsts = `SELECT DISTINCT ON (1) * FROM ${inner.text}${this.#totalOrder(kinds)}`;
    return this.#named(kinds, `(${firsts})`);
  }

  /** A few rows from no table. */
  #made(outer: Scope): Source {
    const random = this.#random;
    const kinds: Kind[] = ['int', ...this.someKinds()];
    const row = (): string =>
      kinds.map((kind) => this.expressions.value(kind, outer, 0)).join(', ');
    const call = (form: string): string => this.expressions.fill(form, outer, 0);
    this.#combinations *= 2;
    return random.pick([
      () => this.#named(kinds, `(VALUES (${row()}), (${row()}))`),
      () => this.#named(kinds, `(SELECT ${row()})`),
      () => this.#named(['int'], call('generate_series(0, {int} % 4)')),
      () => this.#named(['int', 'int'], call('unnest(({array})[1:3]) WITH ORDINALITY')),
    ])();
  }

  #join(outer: Scope, depth: number, joins: number): Source {
    const random = this.#random;
    const onLeft = random.integer(0, joins - 1);
    const left = this.source(outer, depth, onLeft);
    const lateral = depth > 0 && random.chance(0.15);
    const right = lateral
      ? this.#derived([...left.scope, ...outer], depth - 1)
      : this.source(outer, depth, joins - 1 - onLeft);
    const scope = [...left.scope, ...right.scope];
    const kind = random.pick([
      'INNER',
      'LEFT',
      ...(lateral ? ['CROSS'] : ['LEFT', 'RIGHT', 'FULL']),
    ]);
    // PostgreSQL has no FULL JOIN without an equality.
    const terms = [
      (kind === 'FULL' || random.chance(0.75)) &&
        this.expressions.equality(left.scope, right.scope),
      random.chance(0.3) && this.expressions.condition([...scope, ...outer], Math.min(depth, 1)),
    ].filter(Boolean);
    const on = kind === 'CROSS' ? '' : ` ON ${terms.join(' AND ') || 'true'}`;
    return {
      text: `(${left.text} ${kind} JOIN ${lateral ? 'LATERAL ' : ''}${right.text}${on})`,
      scope,
    };
  }
}
