/** `inet` and `cidr`. */
import { isIPv6 } from 'node:net';
import { SqlError } from '../errors.ts';
import { exactly, expectAtLeast, invalidInput } from './errors.ts';
import { orderingByKey } from './ordering.ts';
import type { SqlType } from './type.ts';

export interface Network {
  /** Of the address: 32 for IPv4 and 128 for IPv6. */
  readonly width: number;
  readonly address: bigint;
  readonly maskLength: number;
}

export function hostMask({ width, maskLength }: Network): bigint {
  return (1n << BigInt(width - maskLength)) - 1n;
}

export function networkOf(value: Network): Network {
  return { ...value, address: value.address & ~hostMask(value) };
}

function hexOf({ width, address }: Network): string {
  return address.toString(16).padStart(width / 4, '0');
}

function bytesOf(value: Network): Buffer {
  return Buffer.from(hexOf(value), 'hex');
}

function fromHex(hex: string, maskLength: number): Network {
  return { width: hex.length * 4, address: BigInt(`0x${hex}`), maskLength };
}

export function formatHost(value: Network): string {
  const bytes = bytesOf(value);
  if (value.width === 32) return bytes.join('.');
  const groups = Array.from({ length: 8 }, (_, at) => bytes.readUInt16BE(2 * at).toString(16));
  const dotted = bytes.subarray(12).join('.');
  if (value.address >> 32n === 0xffffn) return `::ffff:${dotted}`;
  if (value.address >> 32n === 0n && groups[6] !== '0') return `::${dotted}`;
  return joinGroups(groups, 2);
}

/** The first of the longest runs of zeros is left out, if it has at least `zerosMin`. */
export function joinGroups(groups: readonly string[], zerosMin: number): string {
  const text = groups.join(':');
  const zerosIn = ([run]: string[]): number => run.split('0').length - 1;
  const [run] = [...text.matchAll(/(?:^|:)0(?::0)*(?::|$)/g)].toSorted(
    (one, other) => zerosIn(other) - zerosIn(one),
  );
  return run && zerosIn(run) >= zerosMin
    ? `${text.slice(0, run.index)}::${text.slice(run.index + run[0].length)}`
    : text;
}

export function formatWithMask(value: Network): string {
  return `${formatHost(value)}/${value.maskLength}`;
}

function octetsIn(text: string): number[] | undefined {
  const octets = /^\d+(?:\.\d+){0,3}$/.test(text) ? text.split('.').map(Number) : [256];
  return octets.every((octet) => octet < 256) ? octets : undefined;
}

/** Without a mask, a `cidr` has that of its address class, or more if more octets are written. */
function classfulLength([first, ...others]: number[]): number {
  const byClass = first >= 240 ? 32 : first >= 224 ? 8 : first >= 192 ? 24 : first >= 128 ? 16 : 8;
  const length = Math.max(byClass, 8 + 8 * others.length);
  return length === 8 && first === 224 ? 4 : length;
}

function parseVersion4(
  host: string,
  mask: number | undefined,
  isCidr: boolean,
): Network | undefined {
  const octets = octetsIn(isCidr ? host : host.replace(/\.$/, ''));
  if (!octets) return undefined;
  const maskLength = mask ?? (isCidr ? classfulLength(octets) : 32);
  if (!isCidr && maskLength >> 3 > octets.length) return undefined;
  return fromHex(Buffer.from(octets).toString('hex').padEnd(8, '0'), maskLength);
}

function parseVersion6(host: string, maskLength = 128): Network | undefined {
  if (!isIPv6(host) || host.includes('%')) return undefined;
  const groupHex = (group: string): string =>
    group.includes('.')
      ? Buffer.from(octetsIn(group) ?? []).toString('hex')
      : group.padStart(4, '0');
  const [start, end = ''] = host
    .split('::')
    .map((part) => (part === '' ? '' : part.split(':').map(groupHex).join('')));
  return fromHex(start + end.padStart(32 - start.length, '0'), maskLength);
}

function checked(
  value: Network,
  isCidr: boolean,
  failure: SqlError['code'],
  text: string,
): Network {
  if (!isCidr || (value.address & hostMask(value)) === 0n) return value;
  throw new SqlError(failure, `invalid cidr value: "${text}"`, {
    detail: 'Value has bits set to right of mask.',
  });
}

/** By network, then by the length of the mask, then by address. */
const networkOrdering = orderingByKey(
  (value: Network) =>
    String.fromCharCode(value.width) +
    bytesOf(networkOf(value)).toString('latin1') +
    String.fromCharCode(value.maskLength) +
    bytesOf(value).toString('latin1'),
);

/** As the binary format numbers them. */
const families = { version4: 2, version6: 3 };

function networkType(name: 'inet' | 'cidr', oid: number): SqlType<Network> {
  const isCidr = name === 'cidr';
  return {
    oid,
    name,
    displayName: name,
    category: 'I',
    preferred: !isCidr,
    length: -1,
    input(text) {
      const [, host = '', digits] = /^([^/]{1,64})(?:\/(\d{1,3}))?$/.exec(text) ?? [];
      const mask = digits === undefined ? undefined : Number(digits);
      const value = host.includes(':')
        ? parseVersion6(host, mask)
        : parseVersion4(host, mask, isCidr);
      if (!value || value.maskLength > value.width) throw invalidInput(name, text);
      return checked(value, isCidr, '22P02', text);
    },
    output: (value) =>
      isCidr || value.maskLength < value.width ? formatWithMask(value) : formatHost(value),
    receive(bytes) {
      expectAtLeast(bytes, 4);
      const [family, maskLength, , length] = bytes;
      const expected = family === families.version4 ? 4 : family === families.version6 ? 16 : -1;
      if (length !== expected || maskLength > 8 * length) {
        throw new SqlError('22P03', `invalid external "${name}" value`);
      }
      const value = fromHex(exactly(bytes, 4 + length).toString('hex', 4), maskLength);
      return isCidr ? checked(value, isCidr, '22P03', formatWithMask(value)) : value;
    },
    send(value) {
      const family = value.width === 32 ? families.version4 : families.version6;
      return Buffer.of(
        family,
        value.maskLength,
        Number(isCidr),
        value.width / 8,
        ...bytesOf(value),
      );
    },
    ordering: networkOrdering,
  };
}

export const inetType = networkType('inet', 869);
export const cidrType = networkType('cidr', 650);
