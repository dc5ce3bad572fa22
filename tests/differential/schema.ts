/** Random tables, with their constraints, indexes and first rows. */
import type { Random } from '../simulation/random.ts';
import { kindNames, kinds, type Kind } from './kinds.ts';

export interface Column {
  readonly name: string;
  readonly kind: Kind;
}

export interface Table {
  readonly name: string;
  /** The first is `id`, an integer. */
  readonly columns: Column[];
  /** The columns of each unique constraint. */
  readonly keys: readonly (readonly Column[])[];
  /** About how many rows it has. */
  readonly size: number;
  readonly definition: string;
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function list(columns: readonly Column[]): string {
  return columns.map(({ name }) => name).join(', ');
}

export function shuffled<T>(random: Random, items: readonly T[]): T[] {
  const ranked = items.map((item) => ({ item, rank: random.next() }));
  return ranked.toSorted((a, b) => a.rank - b.rank).map(({ item }) => item);
}

/** A few kinds for one schema, so that its tables have something to join on. */
export function choosePalette(random: Random): Kind[] {
  return ['int', 'int', 'text', ...times(3, () => random.pick(kindNames))];
}

export function columnType(random: Random, kind: Kind): string {
  const value = random.pick<string>(kinds[kind].values).replaceAll("'", "''");
  return random.pick<string>(kinds[kind].types) + (random.chance(0.2) ? ` DEFAULT '${value}'` : '');
}

/** `parent` is an earlier table, which a foreign key may refer to. */
export function makeTable(random: Random, name: string, palette: Kind[], parent?: Table): Table {
  const id: Column = { name: 'id', kind: 'int' };
  const link: Column = { name: 'link', kind: 'int' };
  const others = times(random.integer(1, 4), (i) => ({
    name: `c${i}`,
    kind: random.pick(palette),
  }));
  const columns = [id, link, ...others];
  const parts = columns.map((column) => `${column.name} ${columnType(random, column.kind)}`);
  const large = parent === undefined && random.chance(0.15);

  const keys: Column[][] = [];
  if (random.chance(0.8)) {
    keys.push(random.chance(0.75) ? [id] : shuffled(random, [id, random.pick(others)]));
    parts.push(`${random.chance(0.8) ? 'PRIMARY KEY' : 'UNIQUE'} (${list(keys[0])})`);
  }
  if (!large && random.chance(0.2)) {
    keys.push(shuffled(random, others).slice(0, 2));
    parts.push(`UNIQUE (${list(keys[keys.length - 1])})`);
  }
  if (random.chance(0.15)) parts.push('CHECK (link <> 4 OR id < 2 OR id > 8)');
  if (parent?.keys.some((key) => list(key) === 'id') && random.chance(0.4)) {
    const action = (): string => random.pick(['NO ACTION', 'CASCADE', 'CASCADE', 'SET NULL']);
    const timing = random.pick(['', '', 'DEFERRABLE INITIALLY DEFERRED']);
    parts.push(
      `FOREIGN KEY (link) REFERENCES ${parent.name} (id) ON DELETE ${action()} ON UPDATE ${action()} ${timing}`,
    );
  }
  const size = large ? 1200 : random.chance(0.1) ? random.integer(0, 1) : random.integer(6, 12);
  return { name, columns, keys, size, definition: `CREATE TABLE ${name} (${parts.join(', ')})` };
}

/** Small tables get a row at a time, so that one which breaks a constraint costs only itself. */
export function firstRows({ name, columns, size }: Table): string[] {
  const rest = columns.slice(1);
  const row = (id: number): string =>
    `INSERT INTO ${name} VALUES (${id}, ${rest.map(({ kind }) => `«${kind}?»`).join(', ')})`;
  const first = times(Math.min(size, 12), row);
  if (size <= 12) return first;
  const copies = `SELECT id + 12 * n, ${list(rest)} FROM ${name}, generate_series(1, ${size / 12}) n`;
  return [...first, `INSERT INTO ${name} ${copies}`];
}

export function direction(random: Random): string {
  return random.pick(['', '', '', ' DESC', ' DESC', ' NULLS FIRST', ' DESC NULLS LAST']);
}

export function makeIndex(random: Random, { name, columns }: Table): string {
  const keys = shuffled(random, columns).slice(0, random.pick([1, 1, 2, 3]));
  const parts = keys.map(
    (key) =>
      (key.kind === 'text' && random.chance(0.2) ? `lower(${key.name})` : key.name) +
      direction(random),
  );
  const predicate = random.pick(['link = 1', 'id > 2', `${keys[0].name} IS NOT NULL`]);
  return `CREATE INDEX ON ${name} (${parts.join(', ')})${random.chance(0.2) ? ` WHERE ${predicate}` : ''}`;
}
