import type { Command } from 'commander';
import { consensusLimits } from '../txn/cluster/consensus.ts';
import { defaultMeshSettings } from '../txn/cluster/mesh-settings.ts';
import type { ClusterOptions } from './cluster-options.ts';
import { defaults } from './defaults.ts';
import { isSwitchedOn, option, wholeNumber } from './flags.ts';

interface ClusterFlags {
  readonly etcd?: string;
  readonly etcdCa?: string;
  readonly etcdCert?: string;
  readonly etcdKey?: string;
  readonly etcdQuotaBytes: number;
  readonly clusterName: string;
  readonly clusterHost?: string;
  readonly clusterPort: number;
  readonly clusterAdvertise?: string;
  readonly clusterCa?: string;
  readonly clusterCert?: string;
  readonly clusterKey?: string;
  readonly maxClockOffset: number;
  readonly maxClockDrift: number;
  readonly rangeBytes?: number;
}

const million = 1_000_000;
const insecure = option('--cluster-insecure', 'let cluster traffic leave loopback without TLS');

export const clusterFlags = [
  option('--etcd <urls>', 'join the cluster that this etcd holds; commas between URLs'),
  option('--etcd-ca <file>', "authority of etcd's certificates, for https"),
  option('--etcd-cert <file>', 'certificate to show to etcd'),
  option('--etcd-key <file>', 'key of that certificate'),
  wholeNumber(
    '--etcd-quota-bytes <bytes>',
    "etcd's own --quota-backend-bytes",
    2 ** 20,
    2 ** 40,
  ).default(consensusLimits.quotaBytes),
  option('--cluster-name <name>', 'keeps apart clusters that share an etcd').default(
    defaults.clusterName,
  ),
  option('--cluster-host <host>', 'address to listen on for other nodes, if not --host'),
  wholeNumber('--cluster-port <number>', 'port to listen on for other nodes', 0, 65_535).default(
    defaults.clusterPort,
  ),
  option('--cluster-advertise <host>', 'where other nodes reach this one, if not --cluster-host'),
  option('--cluster-ca <file>', "authority of the nodes' certificates; turns on TLS"),
  option('--cluster-cert <file>', "this node's certificate"),
  option('--cluster-key <file>', 'key of that certificate'),
  insecure,
  wholeNumber(
    '--max-clock-offset <ms>',
    "how far apart two nodes' clocks may be",
    1,
    60_000,
  ).default(defaultMeshSettings.maxClockOffsetMs),
  wholeNumber(
    '--max-clock-drift <ppm>',
    "how far a clock's rate may be from true",
    0,
    million / 2,
  ).default(Math.round(defaultMeshSettings.maxClockDrift * million)),
  wholeNumber(
    '--range-bytes <bytes>',
    'size at which a range splits, if not 64 MiB',
    2 ** 14,
    2 ** 34,
  ),
].map((flag) => flag.helpGroup('Cluster options:'));

/** Undefined for a lone node. */
export function readClusterFlags(command: Command): ClusterOptions | undefined {
  const flags = command.opts<ClusterFlags>();
  if (flags.etcd === undefined) {
    // A node that was meant to join must not start a database of its own instead.
    const stray = clusterFlags.find(
      (flag) => command.getOptionValueSource(flag.attributeName()) === 'cli',
    );
    return stray && command.error(`error: ${stray.long} needs --etcd`);
  }
  return {
    etcd: flags.etcd.split(',').map((url) => url.trim()),
    etcdTls: { ca: flags.etcdCa, cert: flags.etcdCert, key: flags.etcdKey },
    etcdQuotaBytes: flags.etcdQuotaBytes,
    secret: process.env.LATCHKEY_CLUSTER_SECRET ?? '',
    name: flags.clusterName,
    host: flags.clusterHost,
    port: flags.clusterPort,
    advertise: flags.clusterAdvertise,
    peerTls: { ca: flags.clusterCa, cert: flags.clusterCert, key: flags.clusterKey },
    insecure: isSwitchedOn(command, insecure),
    mesh: { maxClockOffsetMs: flags.maxClockOffset, maxClockDrift: flags.maxClockDrift / million },
    balancer: flags.rangeBytes === undefined ? {} : { rangeBytesMax: flags.rangeBytes },
  };
}
