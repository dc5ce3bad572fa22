import type { Reader } from '../../../txn/api.ts';
import type { IndexDescriptor, TableDescriptor } from '../../catalog/descriptors.ts';
import type { Execution } from '../../executor/execution.ts';
import type { Row } from '../../types/type.ts';
import { keyspacePrefix } from '../keys.ts';
import { classOfKey, termPrefix } from './entries.ts';
import { intersection, type Postings, StoredPostings, union } from './postings.ts';
import type { Search } from './terms.ts';

/** Of the terms that a row needs all of. More would cost more to read than they rule out. */
const requiredTermsMax = 24;

export interface IndexSearch {
  readonly table: TableDescriptor;
  readonly index: IndexDescriptor;
  /** Each has one key of the index on the left of its operator. */
  readonly searches: readonly { readonly keyNumber: number; readonly operator: string }[];
}

/** The lists that a row has to be in. With none, any row may do. */
function listsFor({ needs, terms }: Search, listOf: (term: string) => Postings): Postings[] {
  const parts = [...new Set(terms)].map((term) =>
    typeof term === 'string' ? [listOf(term)] : listsFor(term, listOf),
  );
  if (needs === 'all') return parts.flat().slice(-requiredTermsMax);
  if (parts.some((lists) => lists.length === 0)) return [];
  return [union(parts.map((lists) => (lists.length === 1 ? lists[0] : intersection(lists))))];
}

/** The rows that may meet all the searches. `operands` are their right sides. */
export function candidates(
  execution: Execution,
  reader: Reader,
  { table, index, searches }: IndexSearch,
  operands: Row,
): Postings {
  const required = searches.flatMap(({ keyNumber, operator }, at): Postings[] => {
    const operand = operands[at];
    const search = operand !== null && classOfKey(index, keyNumber).searches[operator]?.(operand);
    if (!search) return [union([])];
    return listsFor(
      search,
      (term) => new StoredPostings(execution, reader, termPrefix(index, keyNumber, term)),
    );
  });
  return required.length > 0
    ? intersection(required)
    : new StoredPostings(execution, reader, keyspacePrefix(table.keyspace));
}
