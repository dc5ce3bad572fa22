/**
 * Sequence positions. A node reserves a block of values by moving the stored position to its end,
 * and hands them out from memory. So after a crash the sequence resumes beyond all that it handed
 * out. No value reaches a client before the record that covers it is durable.
 *
 * The record names the reservation that wrote it. While that is still its own, a node may go on
 * from where it really stands, which gives back the rest of its block and leaves no gap.
 *
 * In a cluster, blocks let one node hand out lower values than another already has. So there a block
 * grows only while values are drawn in quick succession, and is good for a short lease only. A
 * sequence in light use is then as ordered as on one node, and `setval` can wait out the leases.
 */
import type { Coordinator, Timestamp, TxnSession } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import { SqlError } from '../errors.ts';
import { nap } from '../functions/system/sleep.ts';
import type { CatalogStore } from './catalog-store.ts';
import type { Counters } from './counters.ts';
import type { SequenceDescriptor, SequencePosition } from './descriptors.ts';

const valuesPerBlock = 128;
const clusterBlockMax = 4096;
const leaseMs = 50;
const quickSuccessionMs = 1;

interface Stored extends SequencePosition {
  readonly reservation: string;
  /** Whether any node has ever taken more than one value at a time. */
  readonly hadBlocks: boolean;
}

interface Counter {
  value: bigint;
  called: boolean;
  /** How many more values this node's block holds. */
  spare: number;
  reservation: string | undefined;
  storedAt: Timestamp;
  /** These three are for a cluster. Times are on the monotonic clock. */
  blockSize: number;
  expiresAtMs: number;
  drawnAtMs: number;
}

export function sequenceRecord(counterId: number): string {
  return `sequence ${counterId}`;
}

/** Callers hold a lock on the sequence that keeps ALTER and DROP away. */
export class Sequences {
  readonly #coordinator: Coordinator;
  readonly #clustered: boolean;
  readonly #records: Counters;
  readonly #counters = new Map<number, Counter>();

  constructor(coordinator: Coordinator, catalogs: CatalogStore) {
    this.#coordinator = coordinator;
    this.#clustered = coordinator.cluster !== undefined;
    this.#records = catalogs.counters;
    catalogs.onCounterRetired((counterId) => this.#counters.delete(counterId));
  }

  *next(sequence: SequenceDescriptor, session: TxnSession): Task<bigint> {
    const counter = this.#counter(sequence.counterId);
    const value = this.#hasSpare(counter)
      ? this.#draw(sequence, counter)
      : yield* this.#records.inTurn(
          sequenceRecord(sequence.counterId),
          this.#reserveAndDraw(sequence, counter),
        );
    session.dependOn(counter.storedAt);
    return value;
  }

  *set(sequence: SequenceDescriptor, position: SequencePosition, session: TxnSession): Task<void> {
    const { counterId } = sequence;
    const counter = this.#counter(counterId);
    const move = this.#store(counterId, counter, () => ({
      from: position,
      count: 0,
      end: position,
    }));
    const hadBlocks = yield* this.#records.inTurn(sequenceRecord(counterId), move);
    session.dependOn(counter.storedAt);
    // Twice the lease is ample for clocks that run at different rates.
    if (this.#clustered && hadBlocks) yield* nap(2 * leaseMs);
  }

  /** Where another node has the newest block, this is that block's end. */
  *position({ counterId, initial }: SequenceDescriptor): Task<SequencePosition> {
    const stored = decode(yield* this.#records.read(sequenceRecord(counterId)));
    return standing(this.#counter(counterId), stored) ?? initial;
  }

  /** Gives back the unused values, so that a clean restart leaves no gap. */
  *close(): Task<void> {
    // In a cluster a store that has failed must not hold up the shutdown, and gaps are usual.
    if (this.#clustered) return;
    for (const [counterId, counter] of this.#counters) {
      if (counter.spare === 0) continue;
      yield* this.#store(counterId, counter, (from = counter) => ({ from, count: 0, end: from }));
    }
  }

  #hasSpare({ spare, expiresAtMs }: Counter): boolean {
    return spare > 0 && (!this.#clustered || performance.now() < expiresAtMs);
  }

  #draw(sequence: SequenceDescriptor, counter: Counter): bigint {
    counter.value = following(sequence, counter);
    counter.called = true;
    counter.spare--;
    if (this.#clustered && counter.spare === 0) counter.drawnAtMs = performance.now();
    return counter.value;
  }

  /** The caller's value is good even if reserving took longer than the lease: it was under way. */
  *#reserveAndDraw(sequence: SequenceDescriptor, counter: Counter): Task<bigint> {
    if (this.#hasSpare(counter)) return this.#draw(sequence, counter);
    const wanted = BigInt(this.#clustered ? nextBlockSize(counter) : valuesPerBlock);
    const { increment, minimum, maximum, initial } = sequence;
    yield* this.#store(sequence.counterId, counter, (from = initial) => {
      const first = following(sequence, from);
      const left = ((increment > 0n ? maximum : minimum) - first) / increment + 1n;
      const count = left < wanted ? left : wanted;
      return {
        from,
        count: Number(count),
        end: { value: first + (count - 1n) * increment, called: true },
      };
    });
    return this.#draw(sequence, counter);
  }

  /** Stores the block that `plan` makes of the present position. Gives the record's `hadBlocks`. */
  *#store(
    counterId: number,
    counter: Counter,
    plan: (present: SequencePosition | undefined) => Block,
  ): Task<boolean> {
    const reservation = Buffer.from(this.#coordinator.uniqueKey(), 'latin1').toString('hex');
    let block: Block | undefined;
    let hadBlocks = false;
    let readAtMs = 0;
    counter.spare = 0;
    const storedAt = yield* this.#records.update(sequenceRecord(counterId), (record) => {
      const stored = decode(record);
      // The record is locked, so any `setval` commits after this moment.
      readAtMs = performance.now();
      block = plan(standing(counter, stored));
      hadBlocks = block.count > 1 || (stored?.hadBlocks ?? false);
      return `${block.end.value} ${block.end.called} ${reservation} ${hadBlocks}`;
    });
    const { from, count } = block as Block;
    const expiresAtMs = readAtMs + leaseMs;
    Object.assign(counter, {
      value: from.value,
      called: from.called,
      spare: count,
      reservation,
      storedAt,
      expiresAtMs,
    });
    return hadBlocks;
  }

  #counter(counterId: number): Counter {
    let counter = this.#counters.get(counterId);
    if (!counter) {
      counter = {
        value: 0n,
        called: false,
        spare: 0,
        reservation: undefined,
        storedAt: 0,
        blockSize: 1,
        expiresAtMs: 0,
        drawnAtMs: -Infinity,
      };
      this.#counters.set(counterId, counter);
    }
    return counter;
  }
}

/** The `count` values after `from`, of which `end` is the last. */
interface Block {
  readonly from: SequencePosition;
  readonly count: number;
  readonly end: SequencePosition;
}

function standing(counter: Counter, stored: Stored | undefined): SequencePosition | undefined {
  const source = stored && stored.reservation === counter.reservation ? counter : stored;
  return source && { value: source.value, called: source.called };
}

function nextBlockSize(counter: Counter): number {
  const nowMs = performance.now();
  const { blockSize, spare, drawnAtMs, expiresAtMs } = counter;
  const pressed = spare === 0 && nowMs - drawnAtMs < quickSuccessionMs;
  const idle = nowMs > expiresAtMs + leaseMs;
  const size = pressed ? blockSize * 2 : idle ? 1 : Math.ceil((blockSize - spare) / 2);
  return (counter.blockSize = Math.max(1, Math.min(size, clusterBlockMax)));
}

function following(sequence: SequenceDescriptor, position: SequencePosition): bigint {
  if (!position.called) return position.value;
  const { increment, minimum, maximum } = sequence;
  const value = position.value + increment;
  if (value >= minimum && value <= maximum) return value;
  if (sequence.cycle) return increment > 0n ? minimum : maximum;
  const [word, bound] = increment > 0n ? ['maximum', maximum] : ['minimum', minimum];
  throw new SqlError(
    '2200H',
    `nextval: reached ${word} value of sequence "${sequence.name}" (${bound})`,
  );
}

function decode(record: string | undefined): Stored | undefined {
  if (record === undefined) return undefined;
  const [value, called, reservation, hadBlocks] = record.split(' ');
  return {
    value: BigInt(value),
    called: called === 'true',
    reservation,
    hadBlocks: hadBlocks === 'true',
  };
}
