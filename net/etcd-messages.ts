/** Translates between `Consensus` and etcd's protocol, and keeps keys under one prefix. */
import type {
  ICompare,
  IKeyValue,
  IRequestOp,
  ITxnRequest,
  ITxnResponse,
  IWatchResponse,
} from 'etcd3';
import type { Key, Span } from '../engine/bytes.ts';
import type {
  Change,
  Condition,
  ConsensusTransaction,
  Entry,
  Operation,
  TransactionResult,
} from '../txn/cluster/consensus.ts';

export class EtcdMessages {
  readonly #prefix: Key;

  constructor(prefix: string) {
    this.#prefix = Buffer.from(prefix).toString('latin1');
  }

  transaction({ conditions, operations, otherwise }: ConsensusTransaction): ITxnRequest {
    return {
      compare: conditions?.map((condition) => this.#comparison(condition)),
      success: operations.map((operation) => this.#operation(operation)),
      failure: otherwise?.map((operation) => this.#operation(operation)),
    };
  }

  result({ succeeded, header, responses }: ITxnResponse): TransactionResult {
    const reads = responses.flatMap(({ response_range: range }) =>
      range ? [range.kvs.map((stored) => this.#entry(stored))] : [],
    );
    return { succeeded, revision: Number(header.revision), reads };
  }

  changes({ events }: IWatchResponse): Change[] {
    return events.map(({ type, kv }) => {
      const entry = this.#entry(kv);
      return type === 'Delete' ? { ...entry, value: undefined } : entry;
    });
  }

  range({ start, end }: Span): { key: Buffer; range_end: Buffer } {
    return { key: this.#key(start), range_end: this.#key(end) };
  }

  #key(key: Key): Buffer {
    return Buffer.from(this.#prefix + key, 'latin1');
  }

  #entry({ key, value, mod_revision: revision }: IKeyValue): Entry {
    return {
      key: key.toString('latin1', this.#prefix.length),
      value: value.toString('latin1'),
      revision: Number(revision),
    };
  }

  #comparison(condition: Condition): ICompare {
    const key = this.#key(condition.key);
    return condition.kind === 'revision'
      ? { key, result: 'Equal', target: 'Mod', mod_revision: condition.revision }
      : { key, result: 'Equal', target: 'Value', value: Buffer.from(condition.value, 'latin1') };
  }

  #operation(operation: Operation): IRequestOp {
    switch (operation.kind) {
      case 'put': {
        const value = Buffer.from(operation.value, 'latin1');
        return { request_put: { key: this.#key(operation.key), value } };
      }
      case 'delete':
        return { request_delete_range: this.range(operation.span) };
      case 'read': {
        const { span, limit, keysOnly } = operation;
        return { request_range: { ...this.range(span), limit, keys_only: keysOnly } };
      }
    }
  }
}
