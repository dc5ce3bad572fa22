import type { Key } from '../../engine/bytes.ts';
import type { Environment } from '../../engine/environment.ts';
import type { Store, Writer } from '../../engine/store.ts';
import type { Budgets } from '../budgets.ts';
import type { HybridClock } from '../clock.ts';
import type { Branches } from '../coordinator/branches.ts';
import type { LockOwner, LockTable } from '../locks/lock-table.ts';
import { Later, type TxnId } from '../requests.ts';
import { interruptible, nextTurn } from '../waits.ts';
import type { IntentStore } from './intent-store.ts';
import type { Latches } from './latches.ts';
import type { Records } from './records.ts';
import type { VersionWaits } from './version-waits.ts';

/** A session, as the ranges see it. */
export interface Participant {
  readonly owner: LockOwner;
  /** Its open transaction. */
  readonly txnId: TxnId | undefined;
  /** Only a session of this node has them, while it has a transaction. */
  readonly branches?: Branches | undefined;
  /** The sequence number of its oldest buffered write to `key`. */
  bufferedAt(key: Key): number | undefined;
}

/** What the ranges of one node share. */
export interface RangeContext {
  readonly environment: Environment;
  readonly budgets: Budgets;
  /** Whether other nodes follow the log, so that nothing may bypass it. */
  readonly replicated: boolean;
  readonly hasLease: (key: Key) => boolean;
  readonly store: Store;
  readonly clock: HybridClock;
  readonly locks: LockTable;
  readonly latches: Latches;
  readonly versionWaits: VersionWaits;
  readonly records: Records;
  readonly intents: IntentStore;
  /** By session id. */
  readonly participants: Map<number, Participant>;
}

export function ownerOf(context: RangeContext, sessionId: number): LockOwner {
  const participant = context.participants.get(sessionId);
  if (!participant) throw new Error(`session ${sessionId} is closed`);
  return participant.owner;
}

/** What to reply with while writers have outrun the store. */
export function backPressure({ store }: RangeContext, writer: Writer): Later | undefined {
  if (store.hasRoomFor(writer)) return undefined;
  return new Later(interruptible((wake) => store.whenRoom(wake)));
}

/** What to reply with while a scan would first have to sort many keys. */
export function sorting({ store, environment }: RangeContext): Later | undefined {
  return store.prepareScan() ? undefined : new Later(nextTurn(environment));
}
