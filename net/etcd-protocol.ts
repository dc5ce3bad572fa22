/** The part of etcd's protocol that is used here. Only numbers and types go over the wire. */
import protobuf from 'protobufjs';

const { root } = protobuf.parse(`
  syntax = "proto3";
  message Nothing {}
  message Header { int64 revision = 3; }
  message Stored { bytes key = 1; int64 revision = 3; bytes value = 5; }
  message Span { bytes start = 1; bytes end = 2; int64 limit = 3; bool keysOnly = 8; }
  message Put { bytes key = 1; bytes value = 2; }
  message Operation { oneof kind { Span read = 1; Put put = 2; Span remove = 3; } }
  message Equality {
    int32 target = 2;
    bytes key = 3;
    oneof expected { int64 revision = 6; bytes value = 7; }
  }
  message Transaction {
    repeated Equality conditions = 1;
    repeated Operation operations = 2;
    repeated Operation otherwise = 3;
  }
  message Read { repeated Stored entries = 2; }
  message Result { Read read = 1; }
  message Outcome { Header header = 1; bool succeeded = 2; repeated Result results = 3; }
  message Compaction { int64 revision = 1; bool physical = 2; }
  message Status { Header header = 1; int64 usedBytes = 9; }
  message AlarmAction { int32 action = 1; uint64 member = 2; int32 alarm = 3; }
  message Alarm { uint64 member = 1; int32 alarm = 2; }
  message Alarms { repeated Alarm alarms = 2; }
  message Watch { Span span = 1; }
  message Event { bool isDeletion = 1; Stored stored = 2; }
  message Events { bool isCancelled = 4; repeated Event events = 11; }
`);

export const EqualityTarget = { revision: 2, value: 3 } as const;
export const AlarmAction = { list: 0, clear: 2 } as const;
export const noSpaceAlarm = 1;

/** Of 64 bits. `Number` converts one. */
type Integer = number | protobuf.Long;

interface Headed {
  readonly header: { readonly revision: Integer };
}

export interface Stored {
  readonly key: Buffer;
  readonly revision: Integer;
  /** An empty one is no buffer. */
  readonly value: Buffer | readonly [];
}

export interface Outcome extends Headed {
  readonly succeeded: boolean;
  readonly results: readonly { readonly read: { readonly entries: readonly Stored[] } | null }[];
}

export interface Events {
  readonly isCancelled: boolean;
  readonly events: readonly { readonly isDeletion: boolean; readonly stored: Stored }[];
}

export interface EtcdMethod<Response> {
  readonly path: string;
  encode(request: object): Uint8Array;
  decode(bytes: Buffer): Response;
}

function method<Response>(name: string, takes: string, gives: string): EtcdMethod<Response> {
  const [requests, responses] = [root.lookupType(takes), root.lookupType(gives)];
  return {
    path: `/etcdserverpb.${name}`,
    encode: (request) => requests.encode(request).finish(),
    decode: (bytes) => responses.decode(bytes) as Response,
  };
}

export const etcdMethods = {
  transact: method<Outcome>('KV/Txn', 'Transaction', 'Outcome'),
  compact: method<object>('KV/Compact', 'Compaction', 'Nothing'),
  watch: method<Events>('Watch/Watch', 'Watch', 'Events'),
  status: method<Headed & { usedBytes: Integer }>('Maintenance/Status', 'Nothing', 'Status'),
  defragment: method<object>('Maintenance/Defragment', 'Nothing', 'Nothing'),
  alarm: method<{ alarms: { member: Integer; alarm: number }[] }>(
    'Maintenance/Alarm',
    'AlarmAction',
    'Alarms',
  ),
};
