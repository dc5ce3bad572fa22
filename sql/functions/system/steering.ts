/** Functions that steer a cluster's ranges and nodes. They act at once and are never rolled back. */
import type { Key } from '../../../engine/bytes.ts';
import {
  type Cluster,
  type ClusterRange,
  RangeChangeError,
} from '../../../txn/cluster/cluster-api.ts';
import { ConsensusError } from '../../../txn/cluster/consensus.ts';
import type { Member } from '../../../txn/cluster/mesh-api.ts';
import { NetworkError } from '../../../txn/cluster/network.ts';
import {
  evacuate,
  mergeInto,
  moveLeaseTo,
  placementOf,
  rangeAt,
} from '../../../txn/cluster/range-moves.ts';
import type { Task } from '../../../txn/task.ts';
import { permissionDenied, refusal } from '../../access/checks.ts';
import { Privilege } from '../../access/privileges.ts';
import { regclassType } from '../../catalog/regclass.ts';
import { SqlError } from '../../errors.ts';
import type { Execution } from '../../executor/execution.ts';
import { encodeKeyPart, keyspacePrefix } from '../../storage/keys.ts';
import { anyType, int4Type, voidType } from '../../types/builtin.ts';
import { invalidParameter } from '../../types/errors.ts';
import type { SqlType, Value } from '../../types/type.ts';
import { defineBlocking } from '../define.ts';
import { register } from '../registry.ts';
import { nap } from './sleep.ts';

/** A change can lose a race with the balancer or with transactions, and is then tried again. */
const attemptsMax = 5;
const retryMs = 100;

/** Runs `change` on a fresh view of the cluster. It must do nothing if it has been done. */
function* steer<T>(
  execution: Execution,
  name: string,
  change: (cluster: Cluster) => Task<T>,
): Task<T> {
  const { session } = execution;
  if (!session.rights.isSuperuser) throw refusal(`permission denied for function ${name}`);
  const { cluster } = session.server.coordinator;
  if (!cluster) {
    throw new SqlError('55000', `latchkey.${name} needs a cluster`, {
      hint: 'This server was started without --etcd.',
    });
  }
  for (let attempt = 1; ; attempt++) {
    try {
      yield* cluster.mesh.membership.refresh();
      yield* cluster.ranges.refresh();
      return yield* change(cluster);
    } catch (error) {
      const unreachable = error instanceof ConsensusError || error instanceof NetworkError;
      if (!unreachable && !(error instanceof RangeChangeError)) throw error;
      if (unreachable || attempt === attemptsMax) {
        const code = unreachable ? '57P03' : '55006';
        throw new SqlError(code, `could not ${name.replaceAll('_', ' ')}: ${error.message}`);
      }
    }
    yield* nap(retryMs);
  }
}

function findRange({ ranges }: Cluster, id: number): ClusterRange {
  const range = ranges.list().find((each) => each.id === id);
  if (!range) throw new SqlError('42704', `range ${id} does not exist`);
  return range;
}

function findMember({ mesh }: Cluster, id: number): Member {
  const member = mesh.membership.member(id);
  if (!member) throw new SqlError('42704', `node ${id} does not exist`);
  return member;
}

/** The first key of a table or index whose leading parts are at least `values`. */
function keyOf(execution: Execution, id: number, types: readonly SqlType[], values: Value[]): Key {
  const { format } = execution;
  const { catalog } = execution.session;
  const entry = catalog.findById(id);
  if (entry?.kind !== 'table' && entry?.kind !== 'index') {
    throw new SqlError('42809', `"${entry?.name ?? id}" is not a table or index`);
  }
  // A search with `range_of` would find the keys that ranges start at.
  const table = catalog.table(entry.kind === 'index' ? entry.tableId : id);
  if (!execution.session.rights.may(Privilege.select, table)) throw permissionDenied(table);
  const keys = (entry.kind === 'index' ? entry : table.primaryKey)?.keys ?? [];
  if (values.length > keys.length) {
    throw invalidParameter(
      `the key of "${entry.name}" has ${keys.length} columns, not ${values.length}`,
    );
  }
  const parts = values.map((value, i) => {
    const converted = keys[i].expression.type.input(types[i].output(value, format), format);
    return encodeKeyPart(converted, keys[i]);
  });
  return keyspacePrefix(entry.keyspace) + parts.join('');
}

/** Defines `name(relation)` and `name(relation, key values...)`, which give a range's id. */
function defineByKey(name: string, act: (execution: Execution, key: Key) => Task<number>): void {
  for (const parameters of [[regclassType], [regclassType, anyType]]) {
    register({
      kind: 'blocking',
      name: `latchkey.${name}`,
      parameters,
      returns: int4Type,
      variadic: parameters.length > 1,
      volatility: 'volatile',
      strict: true,
      implement:
        (signature) =>
        (execution, id, ...values) =>
          act(execution, keyOf(execution, id as number, signature.parameters.slice(1), values)),
    });
  }
}

defineByKey('range_of', function* ({ session }, key) {
  const { cluster } = session.server.coordinator;
  return cluster ? rangeAt(cluster, key).id : 1;
});

defineByKey('split_range', (execution, key) =>
  steer(execution, 'split_range', function* (cluster) {
    yield* cluster.ranges.split(key);
    yield* cluster.ranges.refresh();
    return rangeAt(cluster, key).id;
  }),
);

defineBlocking('latchkey.merge_range', [int4Type], voidType, (execution, id) => {
  let boundary: Key | undefined;
  return steer(execution, 'merge_range', function* (cluster) {
    const left = findRange(cluster, id);
    const right = cluster.ranges.list().find(({ span }) => span.start === left.span.end);
    if (boundary !== undefined && left.span.end > boundary) return '';
    if (!right) throw invalidParameter(`range ${id} is the last, and has none to merge with`);
    boundary = left.span.end;
    yield* mergeInto(cluster, left, right);
    return '';
  });
});

defineBlocking('latchkey.move_lease', [int4Type, int4Type], voidType, (execution, id, node) =>
  steer(execution, 'move_lease', function* (cluster) {
    const { state, draining } = findMember(cluster, node);
    if (!placementOf(cluster).isOpen(node)) {
      throw new SqlError(
        '55000',
        `node ${node} is ${state === 'live' && draining ? 'draining' : state}`,
      );
    }
    yield* moveLeaseTo(cluster, findRange(cluster, id).span.start, node);
    return '';
  }),
);

defineBlocking('latchkey.remove_node', [int4Type], voidType, (execution, node) =>
  steer(execution, 'remove_node', function* (cluster) {
    const { membership } = cluster.mesh;
    const { state } = findMember(cluster, node);
    if (node === membership.self.id) {
      throw new SqlError('55006', 'cannot remove the node that this session is connected to', {
        hint: 'Connect to another node.',
      });
    }
    if (state === 'live') yield* membership.drain(node);
    yield* evacuate(cluster, node);
    yield* membership.remove(node);
    return '';
  }),
);

defineBlocking('latchkey.set_detector_version', [int4Type], voidType, (execution, version) => {
  if (version !== 1 && version !== 2) throw invalidParameter('detector version must be 1 or 2');
  return steer(execution, 'set_detector_version', function* ({ locks }) {
    yield* locks.chooseDetectorVersion(version);
    return '';
  });
});
