import type { Key } from '../../engine/bytes.ts';
import type { Task } from '../../txn/task.ts';
import { batchLimit, isBatchFull } from '../memory.ts';
import type { InvertedScan } from '../planner/plan.ts';
import { classOfKey, termPrefix } from '../storage/inverted/entries.ts';
import {
  intersection,
  type Postings,
  StoredPostings,
  union,
} from '../storage/inverted/postings.ts';
import { keyspacePrefix } from '../storage/keys.ts';
import { rowFiller } from '../storage/row-codec.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { Row } from '../types/type.ts';
import { valueOf } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Execution } from './execution.ts';
import type { Opener } from './operator.ts';

/** Of the terms that a row needs all of. More would cost more to read than they rule out. */
const requiredTermsMax = 24;

/** Gives the rows that have the terms, in the table's order. A filter above tests the conditions. */
export function compileInvertedScan(plan: InvertedScan, compiler: Compiler): Opener {
  const { table, positions, withKey, searches } = plan;
  const operands = compiler.row(
    searches.map(({ value }) => value),
    [],
  );
  const fill = rowFiller(table, positions);
  const prefix = keyspacePrefix(table.keyspace);
  return (execution) => {
    let postings: Postings | undefined;
    let least: Key = '';
    return {
      *next(limit: number): Task<Row[]> {
        postings ??= candidates(plan, yield* valueOf(operands, [], execution), execution);
        const rows: Row[] = [];
        const full = batchLimit();
        for (let suffix; (suffix = yield* postings.seek(least)) !== undefined;) {
          least = `${suffix}\0`;
          const bytes = yield* execution.snapshot.get(prefix + suffix);
          if (bytes === undefined) throw new Error('an index entry leads to no row');
          const row = unfilledRow(positions.length + Number(withKey));
          fill(bytes, row);
          if (withKey) row[positions.length] = prefix + suffix;
          if (rows.push(row) === limit || isBatchFull(full)) break;
        }
        return rows;
      },
    };
  };
}

function candidates(plan: InvertedScan, operands: Row, execution: Execution): Postings {
  const { table, index, searches } = plan;
  const required = searches.flatMap(({ keyNumber, operator }, at): Postings[] => {
    const operand = operands[at];
    const search = operand !== null && classOfKey(index, keyNumber).searches[operator]?.(operand);
    if (!search) return [union([])];
    const terms = [...new Set(search.terms)];
    const listOf = (term: string): Postings =>
      new StoredPostings(execution, termPrefix(index, keyNumber, term));
    return search.needs === 'any'
      ? [union(terms.map(listOf))]
      : terms.slice(-requiredTermsMax).map(listOf);
  });
  return required.length > 0
    ? intersection(required)
    : new StoredPostings(execution, keyspacePrefix(table.keyspace));
}
