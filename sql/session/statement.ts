import type { Node } from '@pgsql/types';
import { finished } from '../../txn/eager.ts';
import type { Task } from '../../txn/task.ts';
import { isQuery } from '../binder/bind-statement.ts';
import { SqlError } from '../errors.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import type { SqlType, Value } from '../types/type.ts';
import { bindCommand } from './bind-command.ts';
import type { ResultColumn } from './client.ts';
import type { Command } from './command.ts';
import { compileQuery, CompiledQuery } from './compiled-query.ts';
import { addVariant, findVariant, type Variant } from './plan-cache.ts';
import type { Session } from './session.ts';
import type { ParsedStatement, SourceText } from './source-text.ts';

export type Runnable = CompiledQuery | Command;

/** A place in a request's text, or a node inside a command. An empty statement has neither. */
export interface Origin {
  readonly source?: SourceText;
  readonly index?: number;
  readonly node?: Node;
}

/** One statement, prepared or about to run, that follows changes of the catalog. */
export class Statement {
  readonly text: string;
  readonly #origin: Origin;
  /** Undefined where parameters are not allowed. Once inferred, they stay. */
  #parameterTypes: readonly SqlType[] | undefined;
  #runnable: Runnable | undefined;
  /** By slot. Literals are read once, so that `'now'` stays the time of preparing. */
  #literalValues: Value[] = [];

  constructor(text: string, origin: Origin, declaredTypes?: readonly SqlType[]) {
    this.text = text;
    this.#origin = origin;
    this.#parameterTypes = declaredTypes;
  }

  /** Roughly what its text, tree and plan take. The text of a node may be a whole script. */
  get bytes(): number {
    const { node } = this.#origin;
    const treeBytes = node ? 6 * JSON.stringify(node).length : 64 * this.text.length;
    return 4096 + this.text.length + treeBytes;
  }

  get isEmpty(): boolean {
    return !this.#origin.source && !this.#origin.node;
  }

  get parameterTypes(): readonly SqlType[] {
    return this.#parameterTypes ?? [];
  }

  get columns(): readonly ResultColumn[] | undefined {
    return this.#runnable?.columns;
  }

  /** Gives what to run, valid for the newest catalog and with its tables locked. */
  prepare(session: Session): Task<Runnable> {
    const runnable = this.#tryPrepare(session);
    return runnable ? finished(runnable) : this.#prepareAnew(session);
  }

  /** Undefined if it needs the parser or a wait. */
  #tryPrepare(session: Session): Runnable | undefined {
    const runnable = this.#runnable ?? this.#fromCache(session);
    if (!runnable) return undefined;
    if (runnable instanceof CompiledQuery) {
      requireLiveTransaction(session);
      return runnable.tryAdmit(session) ? runnable : undefined;
    }
    if (!runnable.recovers) requireLiveTransaction(session);
    return runnable.reusable ? runnable : undefined;
  }

  *#prepareAnew(session: Session): Task<Runnable> {
    const known = this.#runnable;
    if (known instanceof CompiledQuery && (yield* known.admit(session))) return known;
    const cached = this.#fromCache(session);
    if (cached instanceof CompiledQuery && (yield* cached.admit(session))) return cached;

    const { source, index = 0 } = this.#origin;
    const parsed = source && (yield* source.parsed())[index];
    const node = (parsed?.raw.stmt ?? this.#origin.node) as Node;
    if (!('TransactionStmt' in node)) {
      requireLiveTransaction(session);
      yield* session.server.catalogs.refresh();
    }
    const declaredTypes = this.#parameterTypes;
    const sources = { literals: parsed?.places ?? new Map(), parameterTypes: declaredTypes };
    const runnable = isQuery(node)
      ? yield* compileQuery(session, node, sources)
      : bindCommand(node, session);
    if (!('recovers' in runnable && runnable.recovers)) requireLiveTransaction(session);
    if (parsed) this.#share(runnable, parsed, declaredTypes);
    this.#adopt(runnable, this.#readLiterals(runnable, session));
    return runnable;
  }

  /** What the query's slots hold for a run with these parameters. */
  slotValues({ slots }: CompiledQuery, parameters: readonly Value[]): readonly Value[] {
    const literals = this.#literalValues;
    if (parameters.length === 0) return literals;
    const values = unfilledRow(slots.length);
    for (let at = 0; at < slots.length; at++) {
      const { source, index } = slots[at];
      values[at] = source === 'parameter' ? parameters[index] : literals[at];
    }
    return values;
  }

  #variants(): Variant[] | undefined {
    return this.#origin.source?.entry?.[this.#origin.index ?? 0];
  }

  #literals(): readonly string[] {
    return this.#origin.source?.literals ?? [];
  }

  #fromCache(session: Session): Runnable | undefined {
    const runnable = findVariant(
      this.#variants() ?? [],
      session,
      this.#literals(),
      this.#parameterTypes,
    );
    if (!runnable) return undefined;
    let values: Value[];
    try {
      values = this.#readLiterals(runnable, session);
    } catch (error) {
      // Binding meets the same error, and knows where in the text it is.
      if (error instanceof SqlError) return undefined;
      throw error;
    }
    this.#adopt(runnable, values);
    return runnable;
  }

  #readLiterals(runnable: Runnable, { format }: Session): Value[] {
    if (!(runnable instanceof CompiledQuery)) return [];
    const literals = this.#literals();
    return runnable.slots.map(({ source, index, type, modifier }) => {
      if (source === 'parameter') return null;
      return type.input(
        source === 'literal' ? literals[index] : `-${literals[index]}`,
        format,
        modifier,
      );
    });
  }

  #adopt(runnable: Runnable, literalValues: Value[]): void {
    // Only a prepared statement's client has been told the columns.
    if (this.#runnable && this.#parameterTypes && !sameColumns(this.columns, runnable.columns)) {
      throw new SqlError('0A000', 'cached plan must not change result type', {
        routine: 'RevalidateCachedQuery',
      });
    }
    this.#runnable = runnable;
    this.#literalValues = literalValues;
    if (this.#parameterTypes && runnable instanceof CompiledQuery) {
      this.#parameterTypes = runnable.parameterTypes;
    }
  }

  #share(
    runnable: Runnable,
    parsed: ParsedStatement,
    declaredTypes: Variant['declaredTypes'],
  ): void {
    const isQueryPlan = runnable instanceof CompiledQuery;
    const free = isQueryPlan ? runnable.freeLiterals : runnable.reusable && new Set();
    const variants = this.#variants();
    if (!free || !variants) return;
    const pinned = parsed.literalIndexes
      .filter((index) => !free.has(index))
      .map((index) => [index, this.#literals()[index]] as const);
    addVariant(variants, { runnable, pinned, declaredTypes });
  }
}

export function requireLiveTransaction(session: Session): void {
  if (session.block.status !== 'E') return;
  const message = 'current transaction is aborted, commands ignored until end of transaction block';
  throw new SqlError('25P02', message);
}

function sameColumns(
  one: readonly ResultColumn[] | undefined,
  other: readonly ResultColumn[] | undefined,
): boolean {
  return (
    one?.length === other?.length &&
    (one ?? []).every(({ name, type, modifier }, at) => {
      const twin = other?.[at];
      return name === twin?.name && type === twin.type && modifier === twin.modifier;
    })
  );
}
