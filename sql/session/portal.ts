import type { Task } from '../../txn/task.ts';
import { SqlError } from '../errors.ts';
import { batchRows, collect, noRows } from '../executor/operator.ts';
import type { Row, Value } from '../types/type.ts';
import type { Client } from './client.ts';
import type { Command } from './command.ts';
import { CompiledQuery } from './compiled-query.ts';
import { QueryRun } from './query-run.ts';
import type { Session } from './session.ts';
import { requireLiveTransaction, type Runnable, type Statement } from './statement.ts';

/** A statement with its parameters, and how far it has run. */
export class Portal {
  readonly statement: Statement;
  readonly formats: readonly number[];
  lifetime: 'transaction' | 'session, once committed' | 'session' = 'transaction';
  /** Roughly what it keeps. Only a named one is told. */
  bytes = 1024;
  readonly #parameters: readonly Value[];
  #runnable: Runnable | undefined;
  /** Set while a query has more to do. */
  #run: QueryRun | undefined;
  /** The rows of a statement that has finished. */
  #held: readonly Row[] = noRows;
  #sent = 0;
  #commandTag = '';

  constructor(statement: Statement, parameters: readonly Value[], formats: readonly number[]) {
    this.statement = statement;
    this.#parameters = parameters;
    this.formats = formats;
  }

  get started(): boolean {
    return this.#runnable !== undefined;
  }

  /** It has taken its snapshot, and waits to be asked for rows. */
  get isSuspended(): boolean {
    return this.#run !== undefined;
  }

  isReading(tableId: number): boolean {
    return this.#run?.query.tables.some(({ table }) => table.id === tableId) ?? false;
  }

  /** `runnable` is what the statement has just prepared. A query takes its snapshot here. */
  start(session: Session, runnable: Runnable): void {
    this.#runnable = runnable;
    if (!(runnable instanceof CompiledQuery)) return;
    const values = this.statement.slotValues(runnable, this.#parameters);
    this.#run = new QueryRun(session, runnable, values);
  }

  /** Sends up to `maxRows` rows. Gives the command tag, or undefined if the limit stopped it. */
  *run(
    session: Session,
    maxRows: number,
    sink: RowSink = session.client,
  ): Task<string | undefined> {
    const runnable = this.#runnable as Runnable;
    const { columns } = runnable;
    if (!(runnable instanceof CompiledQuery)) {
      if (!this.#commandTag) yield* this.#runCommand(session, runnable);
    } else if (maxRows < Infinity && this.#run && !canSuspend(runnable)) {
      yield* this.#runToEnd(this.#run);
    }
    const limit = columns ? maxRows : Infinity;
    let count = 0;
    while (count < limit) {
      const run = this.#run;
      const wanted = Math.min(limit - count, batchRows);
      // If reading fails, the portal is spent.
      this.#run = undefined;
      let rows: readonly Row[] = noRows;
      if (!run) rows = this.#held.slice(this.#sent, (this.#sent += wanted));
      else if (!run.rows.ended) rows = yield* run.rows.next(wanted);
      if (rows.length === 0) {
        if (run) yield* run.finish();
        return runnable instanceof CompiledQuery ? tagOf(runnable, count) : this.#commandTag;
      }
      this.#run = run;
      count += rows.length;
      if (!columns) continue;
      session.reveal();
      for (let taken = 0; taken < rows.length;) {
        taken = sink.rows(rows, taken, columns, this.formats);
        if (sink.congested) yield* sink.drain();
      }
    }
    return undefined;
  }

  /** Like `run`, for a command that passes the rows on as its own. */
  *gather(session: Session, maxRows: number): Task<{ tag: string | undefined; rows: Row[] }> {
    const rows: Row[] = [];
    const execution = this.#run?.execution;
    const take = (batch: readonly Row[]): number => {
      rows.push(...batch);
      execution?.checkMemory(batch.length);
      return batch.length;
    };
    const sink = { rows: take, congested: false, drain: () => session.client.drain() };
    return { tag: yield* this.run(session, maxRows, sink), rows };
  }

  *#runToEnd(run: QueryRun): Task<void> {
    this.#run = undefined;
    const rows = yield* collect(run.rows, run.execution);
    yield* run.finish();
    this.#held = rows;
  }

  *#runCommand(session: Session, command: Command): Task<void> {
    const { block } = session;
    if (!command.recovers) requireLiveTransaction(session);
    if (command.standsAlone && (session.inBlock || block.used)) {
      const place = session.inBlock
        ? 'run inside a transaction block'
        : 'be executed within a pipeline';
      throw new SqlError('25001', `${command.name} cannot ${place}`);
    }
    if (block.status !== 'E') block.open();
    if (command.writes) block.requireWritable(command.name);
    if (!command.reusable) {
      session.txn.dependOn(session.catalog.changedAt);
      session.reveal();
    }
    const { tag, rows } = yield* command.run(session);
    if (command.standsAlone) yield* block.commit();
    else if (!command.reusable) block.used = true;
    this.#commandTag = tag;
    if (rows) this.#held = rows;
  }

  close(): void {
    this.#run?.execution.close();
    this.#run = undefined;
  }
}

type RowSink = Pick<Client, 'rows' | 'congested' | 'drain'>;

/** A write is never left half done, also when it stands in a WITH. */
function canSuspend({ verb, sideEffects }: CompiledQuery): boolean {
  return verb === 'SELECT' && sideEffects.length === 0;
}

function tagOf({ verb }: CompiledQuery, count: number): string {
  if (verb === 'EXPLAIN') return verb;
  return verb === 'INSERT' ? `INSERT 0 ${count}` : `${verb} ${count}`;
}
