import type { Reader } from '../../../txn/api.ts';
import type { IndexDescriptor, TableDescriptor } from '../../catalog/descriptors.ts';
import type { Execution } from '../../executor/execution.ts';
import type { Row } from '../../types/type.ts';
import { keyspacePrefix } from '../keys.ts';
import { classOfKey, termPrefix } from './entries.ts';
import { intersection, type Postings, StoredPostings, union } from './postings.ts';

/** Of the terms that a row needs all of. More would cost more to read than they rule out. */
const requiredTermsMax = 24;

export interface IndexSearch {
  readonly table: TableDescriptor;
  readonly index: IndexDescriptor;
  /** Each has one key of the index on the left of its operator. */
  readonly searches: readonly { readonly keyNumber: number; readonly operator: string }[];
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
    const terms = [...new Set(search.terms)];
    const listOf = (term: string): Postings =>
      new StoredPostings(execution, reader, termPrefix(index, keyNumber, term));
    return search.needs === 'any'
      ? [union(terms.map(listOf))]
      : terms.slice(-requiredTermsMax).map(listOf);
  });
  return required.length > 0
    ? intersection(required)
    : new StoredPostings(execution, reader, keyspacePrefix(table.keyspace));
}
