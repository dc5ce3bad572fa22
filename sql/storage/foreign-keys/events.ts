/**
 * Foreign keys are enforced when a statement ends, or at commit if they are deferred. Until then
 * its writes are noted as events, in one batch for each foreign key and kind of write. Cascades add
 * batches to the same queue, so they run breadth first and their depth costs no stack.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Key } from '../../../engine/bytes.ts';
import { andThen, nothingToDo } from '../../../txn/eager.ts';
import { LockMode } from '../../../txn/lock-modes.ts';
import type { Task } from '../../../txn/task.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { ForeignKeyDescriptor, ReferentialAction } from '../../catalog/descriptors.ts';
import type { Execution } from '../../executor/execution.ts';
import { lockObject, tableLockTarget } from '../../session/table-locks.ts';
import { textType } from '../../types/builtin.ts';
import type { Row, SqlType } from '../../types/type.ts';
import { checkChildren } from './child-checks.ts';
import { ChildSearch, scansPerScratchIndex, searchFor } from './child-search.ts';
import { parentAction } from './parent-actions.ts';
import { needsParent, type Reference, referenceOf } from './reference.ts';
import { Spool } from './spool.ts';

type EventKind = 'child written' | 'parent deleted' | 'parent updated';

interface Batch {
  readonly foreignKey: ForeignKeyDescriptor;
  readonly kind: EventKind;
  readonly events: Spool;
}

/** What one statement's cascades have cost a child table that has no index for a foreign key. */
interface ScanCost {
  scans: number;
  rows: number;
  /** A scratch index that stands in for further scans. It is older than the events it serves. */
  shortcut?: ChildSearch;
}

/** Scanning fewer rows than this in all is not worth avoiding. */
const cheapScanRows = 20_000;

export class ReferenceEvents {
  readonly #execution: Execution;
  readonly #queue: Batch[] = [];
  /** Deletions that wait for the end of a long cascade, to be checked in one search. */
  readonly #postponed: Batch[] = [];
  #costs: Map<ForeignKeyDescriptor, ScanCost> | undefined;

  static of(execution: Execution): ReferenceEvents {
    return (execution.referenceEvents ??= new ReferenceEvents(execution));
  }

  private constructor(execution: Execution) {
    this.#execution = execution;
    execution.afterwards(() => this.#drain());
  }

  childWritten(foreignKey: ForeignKeyDescriptor, key: Key, row: Row): Task<void> {
    const event = foreignKey.columns.map((position) => row[position]);
    if (!needsParent(foreignKey, event)) return nothingToDo;
    event.push(key);
    return this.#spool(this.#queue, foreignKey, 'child written').add(this.#execution, event);
  }

  /** `newRow` is undefined if the parent was deleted. */
  parentChanged(foreignKey: ForeignKeyDescriptor, oldRow: Row, newRow?: Row): Task<void> {
    const event = foreignKey.parentColumns.map((position) => oldRow[position]);
    if (event.includes(null)) return nothingToDo;
    if (newRow) for (const position of foreignKey.parentColumns) event.push(newRow[position]);
    const kind = newRow ? 'parent updated' : 'parent deleted';
    return this.#spool(this.#queue, foreignKey, kind).add(this.#execution, event);
  }

  #spool(batches: Batch[], foreignKey: ForeignKeyDescriptor, kind: EventKind): Spool {
    for (const batch of batches) {
      if (batch.foreignKey === foreignKey && batch.kind === kind) return batch.events;
    }
    const events = new Spool(() => eventTypes(this.#execution.session.catalog, foreignKey, kind));
    batches.push({ foreignKey, kind, events });
    return events;
  }

  *#drain(): Task<void> {
    const execution = this.#execution;
    const { session } = execution;
    while (this.#queue.length > 0 || this.#postponed.length > 0) {
      const batch = this.#queue.shift();
      if (!batch) {
        for (const postponed of this.#postponed.splice(0)) yield* enforce(execution, postponed);
      } else if (actionOf(batch) === 'no action' && session.block.isDeferred(batch.foreignKey)) {
        const { foreignKey } = batch;
        session.block.defer({
          constraint: foreignKey,
          run: (later) => enforceDeferred(later, batch),
        });
      } else if (batch.kind === 'parent deleted') {
        yield* this.#enforceDeletions(batch);
      } else {
        yield* enforce(execution, batch);
      }
    }
    if (this.#costs) for (const { shortcut } of this.#costs.values()) shortcut?.close();
    execution.referenceEvents = undefined;
  }

  /**
   * A chain of n rows cascades in n rounds, and a scan in each would make that quadratic. So after
   * a few scans the chain is followed through a scratch index. That may lack children which others
   * have added since, and so every event is enforced once more when the cascade has ended.
   */
  *#enforceDeletions(batch: Batch): Task<void> {
    const execution = this.#execution;
    const { foreignKey } = batch;
    const cost: ScanCost = (this.#costs ??= new Map()).get(foreignKey) ?? { scans: 0, rows: 0 };
    this.#costs.set(foreignKey, cost);
    if (cost.scans < scansPerScratchIndex || cost.rows < cheapScanRows) {
      cost.rows += yield* enforce(execution, batch);
      cost.scans++;
      return;
    }
    const reference = referenceOf(execution.session.catalog, foreignKey);
    if (foreignKey.onDelete === 'cascade' && !cost.shortcut) {
      cost.shortcut = new ChildSearch(execution, reference);
      yield* cost.shortcut.buildScratchIndex();
    }
    const { shortcut } = cost;
    const again = this.#spool(this.#postponed, foreignKey, batch.kind);
    yield* batch.events.consume(execution, function* (page) {
      for (const event of page) yield* again.add(execution, event);
      if (shortcut) yield* parentAction('cascade', true)(execution, reference, shortcut, page);
    });
  }
}

/** A child's own check is deferred just as NO ACTION is. */
function actionOf({ foreignKey, kind }: Batch): ReferentialAction {
  if (kind === 'child written') return 'no action';
  return kind === 'parent deleted' ? foreignKey.onDelete : foreignKey.onUpdate;
}

function eventTypes(catalog: Catalog, key: ForeignKeyDescriptor, kind: EventKind): SqlType[] {
  if (kind === 'child written') {
    const { columns } = catalog.table(key.tableId);
    return [...key.columns.map((position) => columns[position].type), textType];
  }
  const { columns } = catalog.table(key.parentId);
  const types = key.parentColumns.map((position) => columns[position].type);
  return kind === 'parent deleted' ? types : [...types, ...types];
}

/** Locks the other table first: its descriptor can change until then. */
function lockReference(execution: Execution, batch: Batch): Task<Reference> {
  const { session } = execution;
  const { foreignKey } = batch;
  const action = actionOf(batch);
  const reads = action === 'no action' || action === 'restrict';
  const other = batch.kind === 'child written' ? foreignKey.parentId : foreignKey.tableId;
  const mode = reads ? LockMode.rowShare : LockMode.rowExclusive;
  const locking = lockObject(session, tableLockTarget(other), mode);
  return andThen(locking, () => referenceOf(session.catalog, foreignKey));
}

/** Gives the number of child rows that had to be scanned. */
function* enforce(execution: Execution, batch: Batch): Task<number> {
  const reference = yield* lockReference(execution, batch);
  const { events, kind } = batch;
  if (kind === 'child written') {
    yield* checkChildren(execution, reference, events);
    return 0;
  }
  const act = parentAction(actionOf(batch), kind === 'parent deleted');
  return yield* searchFor(execution, reference, events, (search, page) =>
    act(execution, reference, search, page),
  );
}

/** The transaction may have renamed or dropped the constraint since the events were noted. */
function* enforceDeferred(execution: Execution, batch: Batch): Task<void> {
  const { tableId, parentId, columns, parentColumns } = batch.foreignKey;
  const foreignKey = execution.session.catalog
    .referencesTo(parentId)
    .find(
      (each) =>
        each.tableId === tableId &&
        each.deferrable &&
        isDeepStrictEqual([each.columns, each.parentColumns], [columns, parentColumns]),
    );
  if (foreignKey) yield* enforce(execution, { ...batch, foreignKey });
  else batch.events.discard(execution);
}
