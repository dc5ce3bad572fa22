/** Bugs put into the node from outside, each with the rule that has to catch it. */
import { decodeMutations, encodeMutations } from '../../engine/mutation.ts';
import { latestTimestamp } from '../../txn/clock.ts';
import { RowLockMode } from '../../txn/lock-modes.ts';
import { Later } from '../../txn/requests.ts';
import { sleep } from '../../txn/waits.ts';
import type { Rule } from './history.ts';
import type { Plant } from './simulation.ts';

function alterRequests(kinds: string[], alter): Plant {
  return (server, context) => ({
    send: (range, kind, request) =>
      server.send(
        range,
        kind,
        kinds.includes(kind) ? { ...request, ...alter(request, context) } : request,
      ),
  });
}

function alterReplies(kinds: string[], alter): Plant {
  const altered = (reply, request, context) => {
    if (!(reply instanceof Later)) return alter(reply, request, context);
    const { wait, resume } = reply;
    return new Later(wait, resume && (() => altered(resume(), request, context)));
  };
  return (server, context) => ({
    send(range, kind, request) {
      const reply = server.send(range, kind, request);
      return kinds.includes(kind) ? altered(reply, request, context) : reply;
    },
  });
}

export const plants: { name: string; rule: Rule; plant: Plant }[] = [
  {
    name: "a read sees another transaction's intents (G1a, G1b)",
    rule: 'reads',
    plant: alterRequests(['get'], ({ txn, key }, { intents }) => {
      const writer = intents.at(key).find(({ write, record }) => write && record.isOpen);
      return writer && { txn: { ...txn, id: writer.id }, sequence: Infinity };
    }),
  },
  {
    name: 'a point read ignores its snapshot (G-single)',
    rule: 'reads',
    plant: alterRequests(['get'], () => ({ timestamp: latestTimestamp })),
  },
  {
    name: 'a scan ignores its snapshot (PMP)',
    rule: 'reads',
    plant: alterRequests(['scan'], () => ({ timestamp: latestTimestamp })),
  },
  {
    name: 'a rollback to a savepoint keeps its intents',
    rule: 'reads',
    plant: alterRequests(['undoIntents'], ({ to }) => ({ from: to + 0.5, to: to + 0.5 })),
  },
  {
    name: 'a waiter is not told that its row has changed (P4)',
    rule: 'lock outcome',
    plant: alterReplies(['lockRow'], (reply) =>
      reply.kind === 'changed' ? { ...reply, kind: 'unchanged' } : reply,
    ),
  },
  {
    name: 'a row is locked only against deletion',
    rule: 'exclusion',
    plant: alterRequests(['lockRow'], () => ({ mode: RowLockMode.keyShare })),
  },
  {
    name: 'locks pass on before the writes are installed',
    rule: 'lost update',
    plant: (server, { environment, locks, participants }) => ({
      send(range, kind, request) {
        const owner = kind === 'commitWrites' && participants.get(request.txn.sessionId).owner;
        if (!owner?.grantCount) return server.send(range, kind, request);
        locks.releaseTransaction(owner);
        return new Later(sleep(environment, 2));
      },
    }),
  },
  {
    name: 'a moved row is taken for deleted',
    rule: 'lock outcome',
    plant: alterReplies(['lockRow'], (reply) =>
      reply.kind === 'moved' ? { ...reply, kind: 'deleted' } : reply,
    ),
  },
  {
    name: 'a lock is lost when it becomes an intent (G0)',
    rule: 'exclusion',
    plant: (_, { locks }) => void (locks.install = () => {}),
  },
  {
    name: 'SERIALIZABLE does not validate (G2-item)',
    rule: 'serializability',
    plant: alterRequests(['commitWrites'], () => ({ reads: undefined })),
  },
  {
    name: 'SERIALIZABLE validates only the keys that exist (G2)',
    rule: 'serializability',
    plant: alterRequests(['commitWrites'], ({ reads }, { store }) => {
      const found = (span) =>
        store.scan({ span, limit: 100, reverse: false }, reads.timestamp).keys;
      const spans = reads?.spans.flatMap(found).map((key) => ({ start: key, end: key + '\x00' }));
      return reads && { reads: { ...reads, spans } };
    }),
  },
  {
    name: 'READ COMMITTED fails like SERIALIZABLE',
    rule: 'needless abort',
    plant: alterRequests(['commitWrites'], ({ reads }, { store }) => {
      const timestamp = Math.min(store.snapshots.oldest, store.newestTimestamp);
      return { reads: reads ?? { spans: [{ start: 'r', end: 's' }], timestamp } };
    }),
  },
  {
    name: 'a new snapshot reuses the timestamp of an open one',
    rule: 'real time',
    plant: (_, { store: { snapshots } }) => {
      const pin = snapshots.pin.bind(snapshots);
      snapshots.pin = (timestamp) => pin(Math.min(timestamp, snapshots.oldest));
    },
  },
  {
    name: "a commit's last write stays out of the log",
    rule: 'atomicity',
    plant: (_, { store: { log } }) => {
      const append = log.append.bind(log);
      log.append = (entry, timestamp) => {
        const mutations = decodeMutations(entry);
        const torn = timestamp < Infinity && mutations.length > 1;
        return append(torn ? encodeMutations(mutations.slice(0, -1)) : entry, timestamp);
      };
    },
  },
  {
    name: 'a commit is acknowledged before its flush',
    rule: 'durability',
    plant: alterReplies(['commitWrites'], (reply) => ({ ...reply, position: 0 })),
  },
  {
    name: 'a row is shown before its commit is durable',
    rule: 'revealed',
    plant: alterReplies(['get', 'scan'], (reply) => ({ ...reply, position: 0 })),
  },
  {
    name: 'the deadlock detector hears nothing',
    rule: 'progress',
    plant: (_, { locks }) => locks.reporter.connect({ version: 2, epoch: 9, source: 0, send() {} }),
  },
  {
    name: "the resolver misses an aborted transaction's intents",
    rule: 'leftovers',
    plant: alterReplies(['findIntents'], (reply, { id }, { records }) =>
      records.get(id).status === 'aborted' ? { ...reply, keys: [] } : reply,
    ),
  },
  {
    name: 'a dropped span is never cleared',
    rule: 'leftovers',
    plant: alterRequests(['prepare'], () => ({ dropped: [] })),
  },
];
