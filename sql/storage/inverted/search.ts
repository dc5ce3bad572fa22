import { type Key, prefixEnd } from '../../../engine/bytes.ts';
import type { Page, Reader } from '../../../txn/api.ts';
import type { Task } from '../../../txn/task.ts';
import type { IndexDescriptor, TableDescriptor } from '../../catalog/descriptors.ts';
import type { Execution } from '../../executor/execution.ts';
import { noteAllocation } from '../../memory.ts';
import type { Row } from '../../types/type.ts';
import { keyspacePrefix } from '../keys.ts';
import { breathe } from '../scan.ts';
import { classOfKey, keyPrefix, termKey } from './entries.ts';
import {
  deferred,
  intersection,
  listOfRows,
  type Postings,
  StoredPostings,
  union,
} from './postings.ts';
import { spellingEnd, spellingOf } from './term-keys.ts';
import type { Beginning, Search } from './terms.ts';

/** Of the terms that a row needs all of. More would cost more to read than they rule out. */
const requiredTermsMax = 24;
/** With more pages than this under one beginning, every row is tested instead. */
const begunPagesMax = 1000;
const begunPageEntries = 128;

export interface IndexSearch {
  readonly table: TableDescriptor;
  readonly index: IndexDescriptor;
  /** Each has one key of the index on the left of its operator. */
  readonly searches: readonly { readonly keyNumber: number; readonly operator: string }[];
}

/** The lists that a row has to be in. With none, any row may do. */
function listsFor(
  { needs, terms }: Search,
  listOf: (term: string | Beginning) => Postings,
): Postings[] {
  const parts = [...new Set(terms)].map((term) =>
    typeof term !== 'string' && 'needs' in term ? listsFor(term, listOf) : [listOf(term)],
  );
  if (needs === 'all') return parts.flat().slice(-requiredTermsMax);
  if (parts.some((lists) => lists.length === 0)) return [];
  return [union(parts.map((lists) => (lists.length === 1 ? lists[0] : intersection(lists))))];
}

/**
 * The rows with any term whose key goes on from `start`, unless that takes too many pages. Most terms
 * are rare, so a page's rows are kept. Only its last term may go on, and gets a list of its own.
 */
function* rowsBeginning(
  execution: Execution,
  reader: Reader,
  start: Key,
): Task<Postings | undefined> {
  const lists: Postings[] = [];
  const end = prefixEnd(start);
  for (let from: Key | undefined = start; from !== undefined; yield* breathe(execution)) {
    if (lists.length > 2 * begunPagesMax) return undefined;
    const { keys, values, rest }: Page = yield* reader.scan(
      { start: from, end },
      begunPageEntries,
      false,
    );
    from = rest?.start;
    const last = keys.at(-1);
    if (last === undefined) continue;
    noteAllocation(keys.length * (64 + last.length));
    const prefix = last.slice(0, last.indexOf(spellingEnd, start.length) + 1);
    lists.push(
      listOfRows(values.filter((_, at) => !keys[at].startsWith(prefix))),
      new StoredPostings(execution, reader, prefix),
    );
    from &&= prefixEnd(prefix);
  }
  return union(lists);
}

/** The rows that may meet all the searches. `operands` are their right sides. */
export function candidates(
  execution: Execution,
  reader: Reader,
  { table, index, searches }: IndexSearch,
  operands: Row,
): Postings {
  const stored = (prefix: Key): Postings => new StoredPostings(execution, reader, prefix);
  const allRows = keyspacePrefix(table.keyspace);
  const required = searches.flatMap(({ keyNumber, operator }, at): Postings[] => {
    const operand = operands[at];
    const [termClass, prefix] = [classOfKey(index, keyNumber), keyPrefix(index, keyNumber)];
    const search = operand !== null && termClass.searches[operator]?.(operand);
    if (!search) return [union([])];
    return listsFor(search, (term) => {
      if (typeof term === 'string') return stored(prefix + termKey(termClass, term));
      return deferred(function* () {
        const start = prefix + spellingOf(term.beginning);
        return (yield* rowsBeginning(execution, reader, start)) ?? stored(allRows);
      });
    });
  });
  return required.length > 0 ? intersection(required) : stored(allRows);
}
