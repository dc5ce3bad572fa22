/** Comparing and hashing rows by some of their columns. */
import type { ColumnId, ColumnReference } from '../binder/expression.ts';
import type { SortKey } from '../binder/relation.ts';
import type { Ordering, Row, SqlType } from '../types/type.ts';

export type HashKey = ReturnType<Ordering['hashKey']> | null;

export type Hasher = (row: Row) => HashKey;

/** The binder has made sure that the type has one. */
export function orderingOf({ type }: { readonly type: SqlType }): Ordering {
  return type.ordering as Ordering;
}

/**
 * Equal keys for rows that are equal in `columns`. Where NULLs are `distinct`, as in a join, any
 * NULL makes the key `null`, which callers never match.
 */
export function hasher(
  columns: readonly ColumnReference[],
  layout: readonly ColumnId[],
  nulls: 'alike' | 'distinct',
): Hasher {
  const indexes = columns.map(({ id }) => layout.indexOf(id));
  const orderings = columns.map(orderingOf);
  if (columns.length === 1) {
    const [index, ordering] = [indexes[0], orderings[0]];
    return (row) => (row[index] === null ? null : ordering.hashKey(row[index]));
  }
  return (row) => {
    let key = '';
    for (let part = 0; part < indexes.length; part++) {
      const value = row[indexes[part]];
      if (value === null && nulls === 'distinct') return null;
      key += value === null ? '0' : '1' + orderings[part].encodeKey(value);
    }
    return key;
  };
}

export type Comparator = (left: Row, right: Row) => number;

export interface OrderedColumn {
  /** Its place in a row. */
  readonly index: number;
  readonly ordering: Ordering;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface RowOrder {
  readonly columns: readonly OrderedColumn[];
  readonly compare: Comparator;
}

export function rowOrder(keys: readonly SortKey[], layout: readonly ColumnId[]): RowOrder {
  const columns = keys.map(({ key, descending, nullsFirst }) => ({
    index: layout.indexOf(key.id),
    ordering: orderingOf(key),
    descending,
    nullsFirst,
  }));
  return { columns, compare: columnComparator(columns) };
}

export function comparator(keys: readonly SortKey[], layout: readonly ColumnId[]): Comparator {
  return rowOrder(keys, layout).compare;
}

function columnComparator([first, ...others]: readonly OrderedColumn[]): Comparator {
  const { index, ordering, descending, nullsFirst } = first;
  const tieBreak = others.length > 0 ? columnComparator(others) : undefined;
  return (left, right) => {
    const one = left[index];
    const other = right[index];
    let order = 0;
    if (one !== null && other !== null) {
      order = descending ? ordering.compare(other, one) : ordering.compare(one, other);
    } else if (one !== other) {
      order = (one === null) === nullsFirst ? -1 : 1;
    }
    return order !== 0 || !tieBreak ? order : tieBreak(left, right);
  };
}
