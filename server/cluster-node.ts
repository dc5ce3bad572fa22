/** Opens the transaction layer as one incarnation of a cluster's node. */
import type { Logger } from 'pino';
import { connectEtcd } from '../net/etcd.ts';
import { listenForPeers } from '../net/rpc/tcp-links.ts';
import type { Coordinator } from '../txn/api.ts';
import { belongsToCluster } from '../txn/cluster-identity.ts';
import { Balancer } from '../txn/cluster/balancer.ts';
import { openClusterNode } from '../txn/cluster/cluster-node.ts';
import type { ClusterConfig } from './cluster-options.ts';
import { openFiles, openNode, runTask, type NodeOptions } from './node.ts';
import type { Resources } from './resources.ts';
import { step } from './startup-error.ts';
import { systemEnvironment as environment } from './system-environment.ts';

export interface JoinOptions extends NodeOptions {
  readonly logger: Logger;
  readonly cluster: ClusterConfig;
  readonly sqlAddress: string;
}

export interface JoinedNode {
  readonly coordinator: Coordinator;
  readonly balancer: Balancer;
}

/** A cluster reads only the store, so whatever a lone node left in its log is moved there first. */
export async function settleLoneData(options: NodeOptions): Promise<void> {
  const files = await openFiles(options);
  const settled = belongsToCluster(files.backingStore);
  await files.close();
  if (settled) return;
  const node = await openNode(options);
  try {
    await runTask(node.idle());
  } finally {
    await node.close();
  }
}

/** Adds all that it opens to `resources`, also when it fails. */
export async function joinCluster(
  options: JoinOptions,
  resources: Resources,
  signal: AbortSignal,
): Promise<JoinedNode> {
  const { cluster, logger: log, onFatal, sqlAddress, budgets } = options;
  const { host, port, advertise, secret } = cluster;
  const { backingStore } = resources.add(await openFiles(options));
  const consensus = resources.add(
    connectEtcd({ urls: cluster.etcd, prefix: `latchkey/${cluster.name}/`, tls: cluster.etcdTls }),
  );
  const links = resources.add(
    await step(`listen for nodes on ${host} port ${port}`, () =>
      listenForPeers({ host, port, advertise, secret, tls: cluster.peerTls, log }),
    ),
  );
  const opening = openClusterNode({
    environment,
    backingStore,
    consensus,
    links,
    log,
    onFatal,
    sqlAddress,
    budgets,
    settings: cluster.mesh,
    quotaBytes: cluster.etcdQuotaBytes,
  });
  const node = await runTask(opening, signal);
  resources.add({ close: () => runTask(node.close()) });
  const balancer = new Balancer({
    environment,
    cluster: node.coordinator.cluster,
    log,
    settings: cluster.balancer,
  });
  balancer.start();
  resources.add({ close: () => runTask(balancer.stop()) });
  return { coordinator: node.coordinator, balancer };
}
