/** Bugs put into each node of a cluster from outside, with the rules that have to catch them. */
import type { ClusterNode } from '../../txn/cluster/cluster-node.ts';
import { claimMethod } from '../../txn/cluster/locks/methods.ts';
import { rangeRequest } from '../../txn/cluster/serving/messages.ts';
import type { Rule } from './history.ts';
import type { Upset } from './nemesis.ts';

export interface ClusterPlant {
  readonly name: string;
  readonly rules: Rule[];
  /** For a bug that only shows under these. */
  readonly faults?: Upset[];
  readonly plant: (node: ClusterNode) => void;
}

function alterRequests(method, alter): ClusterPlant['plant'] {
  return ({ context }) => {
    const { network } = context.mesh;
    const request = network.request.bind(network);
    network.request = (to, called, body, timeoutMs, done) =>
      request(to, called, called === method ? alter(body) : body, timeoutMs, done);
  };
}

/** The bound itself stays right, so that only the stale reads give it away. */
function withoutWindow(transaction, { uncertainty, clock }) {
  const snapshot = transaction.snapshot.bind(transaction);
  transaction.snapshot = (restartable) => {
    const lagging = clock.now() - 20_000;
    clock.now = uncertainty.limit = () => lagging;
    const taken = snapshot(restartable);
    delete clock.now;
    delete uncertainty.limit;
    return taken;
  };
  return transaction;
}

export const clusterPlants: ClusterPlant[] = [
  {
    name: "a node takes its own clock for the cluster's highest",
    rules: ['clock bound'],
    plant: ({ context: { mesh } }) => void (mesh.uncertainty.limit = () => mesh.clock.now()),
  },
  {
    name: 'a snapshot from a slow clock has no window',
    rules: ['real time'],
    plant: ({ coordinator }) => {
      const openSession = coordinator.openSession.bind(coordinator);
      coordinator.openSession = (id) => {
        const session = openSession(id);
        const begin = session.begin.bind(session);
        session.begin = (isolation) => withoutWindow(begin(isolation), coordinator.cluster.mesh);
        return session;
      };
    },
  },
  {
    name: 'a strong table lock is taken on one node only',
    rules: ['exclusion'],
    plant: alterRequests(claimMethod, (body) => ({ ...body, claim: { ...body.claim, mode: 0 } })),
  },
  {
    name: "another node's share of a commit is left out",
    rules: ['reads', 'lock outcome', 'durability'],
    plant: alterRequests(rangeRequest, (body) =>
      body.kind === 'prepare' ? { ...body, request: { ...body.request, writes: [] } } : body,
    ),
  },
  {
    name: 'requests pass the reservations of joint commits',
    rules: ['reads', 'real time', 'lock outcome'],
    plant: ({ context }) => void (context.reservations.inWayOf = () => undefined),
  },
  {
    name: 'SERIALIZABLE validates nothing on other nodes',
    rules: ['serializability'],
    plant: alterRequests(rangeRequest, (body) => {
      const { reads } = body.request;
      return reads
        ? { ...body, request: { ...body.request, reads: { ...reads, spans: [] } } }
        : body;
    }),
  },
  {
    name: 'a commit is acknowledged before etcd has it',
    rules: ['durability'],
    faults: ['crash'],
    plant: ({ context: { consensus, environment } }) => {
      const transact = consensus.transact.bind(consensus);
      let lastDueMs = 0;
      consensus.transact = (transaction, done) => {
        if (!transaction.operations[0].key?.startsWith('log/')) return transact(transaction, done);
        const nowMs = environment.monotonicMs();
        lastDueMs = Math.max(lastDueMs + 10, nowMs + 300);
        environment.setTimer(lastDueMs - nowMs, () => transact(transaction, () => {}));
        environment.defer(() => done({ succeeded: true, revision: 0, reads: [] }));
      };
    },
  },
  {
    name: "a replica drops another node's writes of rows",
    rules: ['reads', 'lock outcome'],
    faults: ['crash'],
    plant: ({ context: { replica } }) => {
      const apply = replica.apply.bind(replica);
      replica.apply = (mutations) => apply(mutations.filter(({ key }) => key[0] !== 'r'));
    },
  },
];
