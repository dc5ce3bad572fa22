/**
 * Sequence positions. The stored position runs a block ahead of the one in memory, so most calls
 * touch no storage, and after a crash the sequence resumes beyond all that it handed out. No value
 * reaches a client before the record that covers it is durable.
 */
import type { Timestamp, TxnSession } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import { SqlError } from '../errors.ts';
import type { CatalogStore } from './catalog-store.ts';
import type { Counters } from './counters.ts';
import type { SequenceDescriptor, SequencePosition } from './descriptors.ts';

const valuesPerBlock = 128n;

interface Counter {
  value: bigint;
  called: boolean;
  /** How many more values the stored position covers. */
  spare: number;
  storedAt: Timestamp;
}

export function sequenceRecord(counterId: number): string {
  return `sequence ${counterId}`;
}

/** Callers hold a lock on the sequence that keeps ALTER and DROP away. */
export class Sequences {
  readonly #records: Counters;
  readonly #counters = new Map<number, Counter>();

  constructor(catalogs: CatalogStore) {
    this.#records = catalogs.counters;
    catalogs.onCounterRetired((counterId) => {
      this.#counters.delete(counterId);
      this.#records.discard(sequenceRecord(counterId));
    });
  }

  *next(sequence: SequenceDescriptor, session: TxnSession): Task<bigint> {
    const counter = this.#counter(sequence);
    while (counter.spare === 0) yield* this.#reserve(sequence, counter);
    counter.value = following(sequence, counter);
    counter.called = true;
    counter.spare--;
    session.dependOn(counter.storedAt);
    return counter.value;
  }

  *set(sequence: SequenceDescriptor, position: SequencePosition, session: TxnSession): Task<void> {
    const counter = this.#counter(sequence);
    yield* this.#records.update(
      sequenceRecord(sequence.counterId),
      () => encodePosition(position),
      (storedAt) => Object.assign(counter, position, { spare: 0, storedAt }),
    );
    session.dependOn(counter.storedAt);
  }

  position(sequence: SequenceDescriptor): SequencePosition {
    const { value, called } = this.#counter(sequence);
    return { value, called };
  }

  /** Gives back the unused values, so that a clean restart leaves no gap. */
  *close(): Task<void> {
    for (const [counterId, counter] of this.#counters) {
      if (counter.spare === 0) continue;
      counter.spare = 0;
      yield* this.#records.update(sequenceRecord(counterId), () => encodePosition(counter));
    }
  }

  *#reserve(sequence: SequenceDescriptor, counter: Counter): Task<void> {
    let count = 0n;
    const blockEnd = (): string | undefined => {
      if (counter.spare > 0) return undefined;
      const { increment, minimum, maximum } = sequence;
      const first = following(sequence, counter);
      const left = ((increment > 0n ? maximum : minimum) - first) / increment + 1n;
      count = left < valuesPerBlock ? left : valuesPerBlock;
      return encodePosition({ value: first + (count - 1n) * increment, called: true });
    };
    yield* this.#records.update(sequenceRecord(sequence.counterId), blockEnd, (timestamp) => {
      counter.spare = Number(count);
      counter.storedAt = timestamp;
    });
  }

  #counter({ counterId, initial }: SequenceDescriptor): Counter {
    let counter = this.#counters.get(counterId);
    if (!counter) {
      const stored = this.#records.get(sequenceRecord(counterId));
      const { value, called } = stored === undefined ? initial : decodePosition(stored);
      counter = { value, called, spare: 0, storedAt: 0 };
      this.#counters.set(counterId, counter);
    }
    return counter;
  }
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

function encodePosition({ value, called }: SequencePosition): string {
  return `${value} ${called}`;
}

function decodePosition(record: string): SequencePosition {
  const [value, called] = record.split(' ');
  return { value: BigInt(value), called: called === 'true' };
}
