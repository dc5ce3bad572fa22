import type { Key } from '../../engine/bytes.ts';
import type { Task } from '../../txn/task.ts';
import { batchLimit, isBatchFull } from '../memory.ts';
import type { InvertedScan } from '../planner/plan.ts';
import type { Postings } from '../storage/inverted/postings.ts';
import { candidates } from '../storage/inverted/search.ts';
import { keyspacePrefix } from '../storage/keys.ts';
import { rowFiller } from '../storage/row-codec.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { Row } from '../types/type.ts';
import { valueOf } from './compile-expression.ts';
import type { Compiler } from './compiler.ts';
import type { Opener } from './operator.ts';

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
        postings ??= candidates(
          execution,
          execution.snapshot,
          plan,
          yield* valueOf(operands, [], execution),
        );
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
