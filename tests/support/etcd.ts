/** A throwaway etcd of one or three members on loopback. */
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectEtcd, type EtcdOptions } from '../../net/etcd.ts';
import { atExit } from './exit.ts';
import { freePorts } from './ports.ts';
import { programEnvironment, programPath } from './programs.ts';
import { waitUntil } from './wait.ts';

export interface EtcdSettings {
  readonly members?: 1 | 3;
  readonly quotaBytes?: number;
  /** Serves clients over TLS with these files, and is probed with `client`. */
  readonly tls?: { certFile: string; keyFile: string; client: EtcdOptions['tls'] };
}

export interface RunningEtcd {
  readonly urls: readonly string[];
  kill(member: number): Promise<void>;
  /** Does not wait for the member to serve, which it cannot without a majority. */
  restart(member: number): void;
  signal(member: number, signal: 'SIGSTOP' | 'SIGCONT'): void;
  close(): Promise<void>;
}

export async function startEtcd(settings: EtcdSettings = {}): Promise<RunningEtcd> {
  const { members = 1, quotaBytes, tls } = settings;
  const directory = mkdtempSync(join(tmpdir(), 'latchkey-etcd-'));
  const ports = await freePorts(2 * members);
  const urls = ports.slice(0, members).map((port) => `http${tls ? 's' : ''}://127.0.0.1:${port}`);
  const peerUrls = ports.slice(members).map((port) => `http://127.0.0.1:${port}`);
  const children: ChildProcess[] = [];
  let log = '';

  const restart = (member: number): void => {
    const flags = Object.entries({
      name: `member${member}`,
      'data-dir': join(directory, `${member}`),
      'listen-client-urls': urls[member],
      'advertise-client-urls': urls[member],
      'listen-peer-urls': peerUrls[member],
      'initial-advertise-peer-urls': peerUrls[member],
      'initial-cluster': peerUrls.map((url, index) => `member${index}=${url}`).join(),
      'initial-cluster-token': directory,
      'quota-backend-bytes': quotaBytes ?? 0,
      ...(members === 1 && { 'heartbeat-interval': 20, 'election-timeout': 100 }),
      ...(tls && { 'cert-file': tls.certFile, 'key-file': tls.keyFile }),
    }).map(([name, value]) => `--${name}=${value}`);
    // Version 3.4 runs on arm64 only when told so.
    const platform = process.arch === 'arm64' && { ETCD_UNSUPPORTED_ARCH: 'arm64' };
    const child = spawn(programPath('etcd'), flags, {
      env: { ...programEnvironment(), ...platform },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    child.stderr
      .setEncoding('utf8')
      .on('data', (text: string) => (log = (log + text).slice(-4000)));
    children[member] = child;
  };
  const kill = async (member: number): Promise<void> => {
    if (children[member].kill('SIGKILL')) await once(children[member], 'exit');
  };
  const abandon = (): void => children.forEach((child) => child.kill('SIGKILL'));
  const close = async (): Promise<void> => {
    forget();
    await Promise.all(urls.map((_, member) => kill(member)));
    rmSync(directory, { recursive: true, force: true });
  };

  const forget = atExit(abandon);
  urls.forEach((_, member) => restart(member));
  try {
    for (const url of urls) {
      const probe = connectEtcd({ urls: [url], tls: tls?.client });
      const operations = [{ kind: 'read', span: { start: 'a', end: 'b' } } as const];
      await waitUntil('etcd serves', () => {
        if (children.some((child) => child.exitCode !== null))
          throw new Error(`etcd ended:\n${log}`);
        return new Promise((resolve) =>
          probe.transact({ operations }, (answer) => resolve(!('failure' in answer))),
        );
      }).finally(() => probe.close());
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { urls, kill, restart, close, signal: (member, name) => void children[member].kill(name) };
}
