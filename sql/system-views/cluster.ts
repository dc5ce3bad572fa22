/** The cluster as this node sees it. A server on its own shows as node 1 with one range. */
import { placementOf } from '../../txn/cluster/range-moves.ts';
import { SqlArray } from '../types/array-value.ts';
import { boolType, float8Type, int4Type, nameType, textType } from '../types/builtin.ts';
import { arrayOf } from '../types/registry.ts';
import { Keyspaces } from './keyspaces.ts';
import { defineView } from './system-view.ts';
import { maySeeKeysOf, maySeeNamesIn } from './visibility.ts';

export const nodesView = defineView(
  'latchkey',
  'nodes',
  {
    node_id: int4Type,
    state: textType,
    draining: boolType,
    is_self: boolType,
    incarnation: int4Type,
    address: textType,
    sql_address: textType,
    leases: int4Type,
    replicas: int4Type,
    clock_offset_ms: float8Type,
    round_trip_ms: float8Type,
    sample_age_ms: float8Type,
    window_ms: float8Type,
    window_fallback: textType,
    clock_violations: int4Type,
  },
  ({ session }) => {
    const { cluster } = session.server.coordinator;
    if (!cluster) {
      const alone = { node_id: 1, state: 'live', draining: false, is_self: true };
      return [{ ...alone, leases: 1, replicas: 1, window_ms: 0, clock_violations: 0 }];
    }
    const { membership, uncertainty } = cluster.mesh;
    const placement = placementOf(cluster);
    const report = uncertainty.report();
    return membership.members().map((member) => {
      const sample = report.samples.get(member.id);
      const own = member.id === membership.self.id ? report : undefined;
      return {
        node_id: member.id,
        state: member.state,
        draining: member.draining,
        is_self: own !== undefined,
        incarnation: member.incarnation,
        address: member.address,
        sql_address: member.sqlAddress,
        leases: placement.leases(member.id),
        replicas: placement.replicas(member.id),
        clock_offset_ms: toMicrosecond(sample?.offsetMs),
        round_trip_ms: toMicrosecond(sample?.roundTripMs),
        sample_age_ms: toMicrosecond(sample?.ageMs),
        window_ms: toMicrosecond(own?.windowMs),
        window_fallback: own?.fallback,
        clock_violations: own?.violations,
      };
    });
  },
);

export const rangesView = defineView(
  'latchkey',
  'ranges',
  {
    range_id: int4Type,
    database_name: nameType,
    table_name: nameType,
    index_name: nameType,
    start_key: textType,
    lease_node: int4Type,
    replicas: arrayOf(int4Type),
  },
  ({ session }) => {
    const { cluster } = session.server.coordinator;
    if (!cluster) return [{ range_id: 1, lease_node: 1, replicas: SqlArray.of([1]) }];
    const keyspaces = new Keyspaces(session);
    return cluster.ranges.list().map(({ id, span, holder, replicas }) => {
      const { database, table, index, text } = keyspaces.describe(span.start, session.catalog);
      const showsNames = maySeeNamesIn(session, database);
      return {
        range_id: id,
        database_name: database?.name,
        table_name: showsNames ? table?.name : null,
        index_name: showsNames ? index?.name : null,
        start_key: (maySeeKeysOf(session, table?.id) && text) || null,
        lease_node: holder,
        replicas: SqlArray.of(replicas.toSorted((a, b) => a - b)),
      };
    });
  },
);

function toMicrosecond(ms: number | undefined): number | undefined {
  return ms && Math.round(ms * 1000) / 1000;
}
