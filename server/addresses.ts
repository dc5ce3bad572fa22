import { lookup } from 'node:dns/promises';
import { BlockList } from 'node:net';

const loopback = new BlockList();
loopback.addSubnet('127.0.0.0', 8);
loopback.addAddress('::1', 'ipv6');

/** Node's own test takes milliseconds to compile. No name or IPv4 address has a colon. */
function isIPv6(host: string): boolean {
  return host.includes(':');
}

/** Listen on the very address that was checked, whatever the name may resolve to later. */
export async function resolveHost(host: string): Promise<string> {
  return (await lookup(host)).address;
}

export function isLoopback(address: string): boolean {
  return address === '127.0.0.1' || loopback.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

const loopbackByWildcard = new Map([
  ['0.0.0.0', '127.0.0.1'],
  ['::', '::1'],
]);

export function isWildcard(address: string): boolean {
  return loopbackByWildcard.has(address);
}

/** Where a program on this machine reaches what listens on `address`. */
export function localAddress(address: string): string {
  return loopbackByWildcard.get(address) ?? address;
}

export function hostAndPort(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
