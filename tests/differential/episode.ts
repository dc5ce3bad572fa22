/** One seed gives one episode: a schema, its rows, and a run of queries, writes and changes. */
import { Random } from '../simulation/random.ts';
import { risky, type Kind } from './kinds.ts';
import { withLiterals, withParameters, type Filled } from './literals.ts';
import { Queries, type Named } from './queries.ts';
import {
  choosePalette,
  columnType,
  firstRows,
  list,
  makeIndex,
  makeTable,
  times,
  type Table,
} from './schema.ts';
import { Write } from './writes.ts';

export interface Statement extends Filled {
  /** An `index` is left out where the episode runs without indexes. */
  readonly role: 'query' | 'sorted query' | 'write' | 'index' | 'other';
}

const steps = 60;

export function generateEpisode(seed: number): Statement[] {
  return new Episode(seed).statements;
}

class Episode {
  readonly statements: Statement[] = [];
  readonly #random: Random;
  readonly #tables: Table[] = [];
  readonly #views: Named[] = [];

  constructor(seed: number) {
    const random = (this.#random = new Random(seed));
    const palette = choosePalette(random);
    this.#add('other', 'DROP SCHEMA public CASCADE');
    this.#add('other', 'CREATE SCHEMA public');
    this.#add('other', `SET TIME ZONE '${random.pick(['UTC', 'America/New_York'])}'`);
    for (const name of ['t0', 't1', 't2']) {
      const table = makeTable(random, name, palette, this.#tables.at(-1));
      this.#tables.push(table);
      this.#add('other', table.definition);
      times(random.integer(0, 2), () => this.#add('index', makeIndex(random, table)));
      for (const insert of firstRows(table)) this.#add('write', insert);
      times(random.integer(0, 1), () => this.#add('index', makeIndex(random, table)));
    }
    times(steps, () => this.#step());
    for (const { name } of this.#tables) this.#add('query', `TABLE ${name}`);
  }

  #add(role: Statement['role'], template: string): void {
    const random = this.#random;
    const fill = random.chance(0.15) ? withParameters : withLiterals;
    this.statements.push({ role, ...fill(random, template.replace(/\n\s*/g, ' ')) });
  }

  #step(): void {
    const step = this.#random.weighted({ query: 36, risky: 3, write: 6, block: 2, change: 1 });
    if (step === 'query') this.#query();
    else if (step === 'risky') this.#risky();
    else if (step === 'write') this.#write();
    else if (step === 'block') this.#block();
    else this.#change();
  }

  #query(): void {
    const random = this.#random;
    const queries = new Queries(random, [...this.#tables, ...this.#views]);
    const [kinds, depth] = [queries.someKinds(), random.pick([0, 1, 1, 2, 2, 3])];
    const sorted = random.chance(0.4);
    const template = sorted ? queries.sorted(kinds, [], depth) : queries.query(kinds, [], depth);
    times(random.integer(1, 2), () => this.#add(sorted ? 'sorted query' : 'query', template));
  }

  #risky(): void {
    const { expressions } = new Queries(this.#random, this.#tables);
    this.#add('query', `SELECT ${expressions.fill(this.#random.pick(risky), [], 2)}`);
  }

  #write(): void {
    const table = this.#random.pick(this.#tables);
    this.#add('write', new Write(this.#random, this.#tables, table).text());
  }

  #block(): void {
    const random = this.#random;
    const level = random.pick(['READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE']);
    this.#add('other', `BEGIN ISOLATION LEVEL ${level}`);
    times(random.integer(1, 4), () => {
      this.#add('other', 'SAVEPOINT s');
      this.#write();
      if (random.chance(0.3)) this.#add('other', random.pick(['ROLLBACK TO s', 'RELEASE s']));
      this.#query();
    });
    this.#add('other', random.pick(['COMMIT', 'ROLLBACK']));
  }

  #view(): void {
    const random = this.#random;
    const queries = new Queries(random, this.#tables);
    const name = `v${this.#views.length}`;
    const kinds: Kind[] = ['int', ...queries.someKinds()];
    const columns = kinds.map((kind, i) => ({ name: `c${i}`, kind }));
    const template = `CREATE VIEW ${name} (${list(columns)}) AS ${queries.query(kinds, [], 1)}`;
    this.statements.push({ role: 'other', ...withLiterals(random, template) });
    this.#views.push({ name, columns, size: queries.rowsMax });
  }

  #change(): void {
    const random = this.#random;
    const table = random.pick(this.#tables);
    const change = random.weighted({ analyze: 2, index: 2, column: 1, view: 2 });
    if (change === 'analyze') return this.#add('other', 'ANALYZE t0, t1, t2');
    if (change === 'view') return this.#view();
    if (change === 'index') return this.#add('index', makeIndex(random, table));
    const { kind } = random.pick(table.columns);
    const name = `added${table.columns.length}`;
    table.columns.push({ name, kind });
    this.#add('other', `ALTER TABLE ${table.name} ADD ${name} ${columnType(random, kind)}`);
  }
}
