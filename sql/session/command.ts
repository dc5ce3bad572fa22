import type { Task } from '../../txn/task.ts';
import type { Row } from '../types/type.ts';
import type { ResultColumn } from './client.ts';
import type { Session } from './session.ts';

export interface CommandResult {
  readonly tag: string;
  readonly rows?: Row[];
}

/** A statement that has no plan: DDL, COPY, SET and the like. Most are bound anew for each run. */
export interface Command {
  /** Names the statement in errors: `CREATE TABLE`. */
  readonly name: string;
  /** Refused in a read-only transaction. */
  readonly writes?: boolean;
  /** Refused inside a transaction block. */
  readonly standsAlone?: boolean;
  /** Allowed in a failed transaction. */
  readonly recovers?: boolean;
  /** Holds nothing of a session or the catalog and reveals no data, so it is bound only once. */
  readonly reusable?: boolean;
  /** Set if the command returns rows. */
  readonly columns?: readonly ResultColumn[];
  /** A transaction is open. The command takes its own locks and, if it reads rows, its snapshot. */
  run(session: Session): Task<CommandResult>;
}

/** A command that returns no rows and whose tag is its name. */
export function command(name: string, act: (session: Session) => Task<void> | void): Command {
  const result = { tag: name };
  return {
    name,
    *run(session): Task<CommandResult> {
      const work = act(session);
      if (work) yield* work;
      return result;
    },
  };
}
