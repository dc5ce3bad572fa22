import type { Ordering, Row, Value } from '../types/type.ts';

type Groups = Map<ReturnType<Ordering['hashKey']>, Row[]>;

/** A catalog's rows. A column is hashed when it is first searched. */
export class Listing {
  readonly rows: readonly Row[];
  readonly #hashed: (Groups | undefined)[] = [];

  constructor(rows: readonly Row[]) {
    this.rows = rows;
  }

  rowsWith(position: number, ordering: Ordering, values: readonly Value[]): readonly Row[] {
    const groups = (this.#hashed[position] ??= this.#hash(position, ordering));
    const groupOf = (value: Value): Row[] =>
      (value !== null && groups.get(ordering.hashKey(value))) || [];
    return values.length === 1 ? groupOf(values[0]) : [...new Set(values.map(groupOf))].flat();
  }

  #hash(position: number, ordering: Ordering): Groups {
    const groups: Groups = new Map();
    for (const row of this.rows) {
      if (row[position] === null) continue;
      const key = ordering.hashKey(row[position]);
      const group = groups.get(key);
      if (group) group.push(row);
      else groups.set(key, [row]);
    }
    return groups;
  }
}
