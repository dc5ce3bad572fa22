import type { Node } from '@pgsql/types';
import type { Task } from '../../txn/task.ts';
import { SqlError } from '../errors.ts';
import type { Row } from '../types/type.ts';
import type { ResultColumn } from './client.ts';
import { compileQuery } from './compiled-query.ts';
import { QueryRun } from './query-run.ts';
import type { Session } from './session.ts';

export interface OpenQuery {
  readonly columns: readonly ResultColumn[];
  next(limit: number): Task<Row[]>;
  finish(): Task<void>;
}

/** Starts a query that a command holds, as COPY and CREATE TABLE AS do. */
export function* openQuery(session: Session, node: Node): Task<OpenQuery> {
  const query = yield* compileQuery(session, node);
  if (!query.columns) throw new SqlError('0A000', 'COPY query must have a RETURNING clause');
  const run = new QueryRun(session, query, []);
  return {
    columns: query.columns,
    next: (limit) => run.rows.next(limit),
    finish: () => run.finish(),
  };
}
