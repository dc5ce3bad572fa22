/** What makes a server a node of a cluster, and the checks that keep its traffic private. */
import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { BalancerSettings } from '../txn/cluster/balancer.ts';
import type { MeshSettings } from '../txn/cluster/mesh-settings.ts';
import { isLoopback, isWildcard, resolveHost } from './addresses.ts';
import { defaults } from './defaults.ts';
import { StartupError, step } from './startup-error.ts';

/** Paths of PEM files. */
export interface TlsFiles {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

export interface ClusterOptions {
  readonly etcd: readonly string[];
  /** The same on every node. Whoever has it can read and change all data. */
  readonly secret: string;
  /** Keeps apart clusters that share an etcd. */
  readonly name?: string;
  /** Where to listen for other nodes. By default, where the server listens for clients. */
  readonly host?: string;
  readonly port?: number;
  /** The name or address by which other nodes reach this one. */
  readonly advertise?: string;
  readonly peerTls?: TlsFiles;
  readonly etcdTls?: TlsFiles;
  /** Allows traffic without TLS to leave loopback. */
  readonly insecure?: boolean;
  readonly etcdQuotaBytes?: number;
  readonly mesh?: Partial<MeshSettings>;
  readonly balancer?: Partial<BalancerSettings>;
}

interface Certificates {
  readonly ca: Buffer;
  readonly cert?: Buffer;
  readonly key?: Buffer;
}

/** The options with their defaults filled in, their names resolved and their files read. */
export interface ClusterConfig extends Omit<ClusterOptions, 'peerTls' | 'etcdTls'> {
  readonly name: string;
  readonly host: string;
  readonly port: number;
  readonly advertise: string;
  readonly peerTls: Required<Certificates> | undefined;
  readonly etcdTls: Certificates | undefined;
}

const secretLengthMin = 16;

export async function configureCluster(
  options: ClusterOptions,
  sqlHost: string,
): Promise<ClusterConfig> {
  const {
    secret,
    name = defaults.clusterName,
    host = sqlHost,
    port = defaults.clusterPort,
  } = options;
  if (secret.length < secretLengthMin) {
    throw new StartupError(
      `A cluster needs the same LATCHKEY_CLUSTER_SECRET on every node, of ${secretLengthMin} characters or more.`,
    );
  }
  if (!/^[\w.-]+$/.test(name)) {
    throw new StartupError('A cluster name consists of letters, digits, "_", "-" and ".".');
  }
  if (host === '' || options.advertise === '') throw new StartupError('A host cannot be empty.');
  const address = await step(`listen for nodes on ${host}`, () => resolveHost(host));
  const advertise = options.advertise ?? host;
  if (isWildcard(options.advertise ?? address)) {
    throw new StartupError(
      `Other nodes cannot connect to ${host}, so name this node with --cluster-advertise.`,
    );
  }
  const peerTls = await readPeerCertificates(options.peerTls);
  if (!peerTls && !options.insecure && !isLoopback(address)) {
    throw inTheClear(
      `between nodes on ${host}`,
      'give --cluster-ca, --cluster-cert and --cluster-key',
    );
  }
  const etcdTls = await readCertificates('etcd', options.etcdTls);
  await checkEtcdUrls(options, etcdTls !== undefined);
  return { ...options, name, host: address, port, advertise, peerTls, etcdTls };
}

/** The password that every node generates, so that a client can log in to any of them. */
export function sharedPassword({ secret }: ClusterConfig): string {
  return createHmac('sha256', secret).update('password of postgres').digest('hex').slice(0, 36);
}

function inTheClear(where: string, remedy: string): StartupError {
  return new StartupError(
    `Traffic ${where} would leave loopback unencrypted, so ${remedy}, or else --cluster-insecure.`,
  );
}

async function checkEtcdUrls({ etcd, insecure }: ClusterOptions, usesTls: boolean): Promise<void> {
  if (etcd.length === 0)
    throw new StartupError('A cluster needs the URL of at least one etcd member.');
  for (const text of etcd) {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    // The text is not repeated, because it may hold a password.
    if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.origin}/`) {
      throw new StartupError('Each etcd URL must look like http://host:2379 or https://host:2379.');
    }
    if ((url.protocol === 'https:') !== usesTls) {
      throw new StartupError('Either all etcd URLs are https and --etcd-ca is given, or neither.');
    }
    if (usesTls || insecure) continue;
    const host = url.hostname.replace(/^\[|\]$/g, '');
    if (!isLoopback(await step(`reach etcd at ${url.origin}`, () => resolveHost(host)))) {
      throw inTheClear(`to etcd at ${url.origin}`, 'use https with --etcd-ca');
    }
  }
}

async function readPeerCertificates(
  files: TlsFiles | undefined,
): Promise<ClusterConfig['peerTls']> {
  const certificates = await readCertificates('cluster', files);
  if (!certificates) return undefined;
  const { ca, cert, key } = certificates;
  if (cert && key) return { ca, cert, key };
  throw new StartupError('TLS between nodes needs --cluster-cert and --cluster-key as well.');
}

/** `flag` is how the names of the three flags begin. */
async function readCertificates(
  flag: string,
  files: TlsFiles = {},
): Promise<Certificates | undefined> {
  const [ca, cert, key] = await Promise.all(
    [files.ca, files.cert, files.key].map((path) =>
      path === undefined ? undefined : step(`read ${path}`, () => readFileSync(path)),
    ),
  );
  if (!ca && !cert && !key) return undefined;
  if (!ca?.includes('BEGIN CERTIFICATE')) {
    throw new StartupError(`TLS needs --${flag}-ca, a PEM file of the authority's certificate.`);
  }
  if (!cert !== !key) throw new StartupError(`--${flag}-cert and --${flag}-key go together.`);
  const { createSecureContext } = await import('node:tls');
  try {
    createSecureContext({ ca, cert, key });
  } catch (cause) {
    const message = `--${flag}-cert and --${flag}-key must be PEM files of a certificate and its key.`;
    throw new StartupError(message, { cause });
  }
  return { ca, cert, key };
}
