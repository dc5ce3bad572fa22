/** Translates between `Consensus` and etcd's protocol, and keeps keys under one prefix. */
import type { Key, Span } from '../engine/bytes.ts';
import type {
  Change,
  Condition,
  ConsensusTransaction,
  Entry,
  Operation,
  TransactionResult,
} from '../txn/cluster/consensus.ts';
import { EqualityTarget, type Events, type Outcome, type Stored } from './etcd-protocol.ts';

export class EtcdMessages {
  readonly #prefix: Key;

  constructor(prefix: string) {
    this.#prefix = Buffer.from(prefix).toString('latin1');
  }

  transaction({ conditions, operations, otherwise }: ConsensusTransaction): object {
    return {
      conditions: conditions?.map((condition) => this.#comparison(condition)),
      operations: operations.map((operation) => this.#operation(operation)),
      otherwise: otherwise?.map((operation) => this.#operation(operation)),
    };
  }

  result({ succeeded, header, results }: Outcome): TransactionResult {
    const reads = results.flatMap(({ read }) =>
      read ? [read.entries.map((stored) => this.#entry(stored))] : [],
    );
    return { succeeded, revision: Number(header.revision), reads };
  }

  changes({ events }: Events): Change[] {
    return events.map(({ isDeletion, stored }) => {
      const entry = this.#entry(stored);
      return isDeletion ? { ...entry, value: undefined } : entry;
    });
  }

  span({ start, end }: Span): { start: Buffer; end: Buffer } {
    return { start: this.#key(start), end: this.#key(end) };
  }

  #key(key: Key): Buffer {
    return Buffer.from(this.#prefix + key, 'latin1');
  }

  #entry({ key, value, revision }: Stored): Entry {
    return {
      key: key.toString('latin1', this.#prefix.length),
      value: Buffer.isBuffer(value) ? value.toString('latin1') : '',
      revision: Number(revision),
    };
  }

  #comparison(condition: Condition): object {
    const key = this.#key(condition.key);
    return condition.kind === 'revision'
      ? { key, target: EqualityTarget.revision, revision: condition.revision }
      : { key, target: EqualityTarget.value, value: Buffer.from(condition.value, 'latin1') };
  }

  #operation(operation: Operation): object {
    switch (operation.kind) {
      case 'put': {
        const value = Buffer.from(operation.value, 'latin1');
        return { put: { key: this.#key(operation.key), value } };
      }
      case 'delete':
        return { remove: this.span(operation.span) };
      case 'read': {
        const { span, limit, keysOnly } = operation;
        return { read: { ...this.span(span), limit, keysOnly } };
      }
    }
  }
}
