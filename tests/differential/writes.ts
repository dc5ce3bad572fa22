/** Random writes whose outcome does not depend on the order in which rows are visited. */
import type { Random } from '../simulation/random.ts';
import type { Scope } from './expressions.ts';
import { qualified, Queries } from './queries.ts';
import { list, shuffled, times, type Column, type Table } from './schema.ts';

export class Write {
  readonly #random: Random;
  readonly #table: Table;
  readonly #queries: Queries;
  readonly #own: Scope;

  constructor(random: Random, tables: readonly Table[], table: Table) {
    this.#random = random;
    this.#table = table;
    this.#queries = new Queries(random, tables, table.size);
    this.#own = qualified('target', table.columns);
  }

  text(): string {
    const random = this.#random;
    if (random.chance(0.15)) return this.#merge();
    const statement = random.pick([
      () => this.#insert(),
      () => this.#insert(),
      () => this.#update(),
      () => this.#update(),
      () => this.#changeKey(),
      () => `DELETE FROM ${this.#target}${this.#filter('USING', ' AND target.id % 3 = «count»')}`,
    ])();
    const { expressions } = this.#queries;
    const returned = expressions.value(expressions.kindIn(this.#own), this.#own, 1);
    const returning = `${statement} RETURNING target.*, ${returned} AS returned`;
    const wrapped = `WITH written AS (${returning})
      SELECT *, (SELECT count(*) FROM ${this.#table.name}) FROM written`;
    return random.pick([statement, returning, returning, wrapped]);
  }

  get #target(): string {
    return `${this.#table.name} AS target`;
  }

  /** Values come from the target alone, so it does not matter which joined row is met first. */
  #filter(keyword: string, narrowing: string): string {
    const queries = this.#queries;
    if (this.#random.chance(0.7)) {
      return ` WHERE ${queries.expressions.condition(this.#own, 2)}${narrowing}`;
    }
    const { text, scope } = queries.source([], 1, this.#random.integer(0, 1));
    const where = queries.where(scope, this.#own, 1) || ' WHERE true';
    return ` ${keyword} ${text}${where}${narrowing}`;
  }

  /** Leaves keys alone: whether a change to several collides depends on their order. */
  #assignments(scope: Scope): string {
    const random = this.#random;
    const { columns, keys } = this.#table;
    const free = columns.slice(1).filter((column) => !keys.flat().includes(column));
    const assign = ({ name, kind }: Column): string =>
      `${name} = ${random.chance(0.1) ? 'DEFAULT' : this.#queries.expressions.value(kind, scope, 1)}`;
    return shuffled(random, free).slice(0, random.integer(1, 2)).map(assign).join(', ');
  }

  #update(): string {
    return `UPDATE ${this.#target} SET ${this.#assignments(this.#own)}${this.#filter('FROM', '')}`;
  }

  #changeKey(): string {
    const { name, kind } = this.#random.pick(this.#table.columns);
    return `UPDATE ${this.#target} SET ${name} = «${kind}?» WHERE id = «count»`;
  }

  #insert(): string {
    const random = this.#random;
    const [id, ...rest] = this.#table.columns;
    const columns = [id, ...shuffled(random, rest).slice(random.integer(0, 1))];
    const value = ({ kind }: Column): string => (random.chance(0.1) ? 'DEFAULT' : `«${kind}?»`);
    const row = (): string =>
      `(${[random.integer(0, 20), ...columns.slice(1).map(value)].join(', ')})`;
    const kinds = columns.map(({ kind }) => kind);
    const rows = random.chance(0.7)
      ? `VALUES ${times(random.integer(1, 3), row).join(', ')}`
      : `SELECT * FROM (${this.#queries.sorted(kinds, [], 1)}) source LIMIT 3`;
    return `INSERT INTO ${this.#target} (${list(columns)}) ${rows}${this.#onConflict()}`;
  }

  /** The source has one row for each id, so no row of the target is met twice. */
  #merge(): string {
    const random = this.#random;
    const { expressions } = this.#queries;
    const { columns } = this.#table;
    const source = qualified('source', columns);
    const both = [...this.#own, ...source];
    const kinds = columns.map(({ kind }) => kind);
    const rows = `SELECT DISTINCT ON (1) * FROM (${this.#queries.query(kinds, [], 1)}) every
      ORDER BY ${columns.map((_, i) => i + 1).join(', ')} LIMIT 5`;
    const clauses = [
      `WHEN MATCHED AND ${expressions.condition(both, 1)} THEN ${random.pick(['DELETE', 'DO NOTHING'])}`,
      `WHEN MATCHED THEN UPDATE SET ${this.#assignments(both)}`,
      `WHEN NOT MATCHED AND ${expressions.condition(source, 0)} THEN INSERT VALUES (${list(source)})`,
    ];
    // A deleted row may free a unique value for an insert, depending on their order.
    const omitted = this.#table.keys.length > 0 ? random.pick([0, 2]) : random.integer(0, 3);
    return `MERGE INTO ${this.#target} USING (${rows}) source (${list(columns)})
      ON source.id = target.id ${clauses.filter((_, i) => i !== omitted).join(' ')}`;
  }

  #onConflict(): string {
    const random = this.#random;
    const { keys, columns } = this.#table;
    if (random.chance(0.3)) return '';
    if (keys.length === 0 || random.chance(0.3)) return ' ON CONFLICT DO NOTHING';
    const scope = [...this.#own, ...qualified('excluded', columns)];
    const where = random.chance(0.4)
      ? ` WHERE ${this.#queries.expressions.condition(scope, 1)}`
      : '';
    return ` ON CONFLICT (${list(random.pick(keys))}) DO UPDATE SET ${this.#assignments(scope)}${where}`;
  }
}
