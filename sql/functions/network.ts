/** The operators and functions of `inet` and `cidr`. */
import { SqlError } from '../errors.ts';
import {
  boolType,
  cidrType,
  inetType,
  int4Type,
  int8Type,
  textType,
  varcharType,
} from '../types/builtin.ts';
import { invalidParameter } from '../types/errors.ts';
import { fitsInt8, type Int8, narrow } from '../types/integer.ts';
import {
  formatHost,
  formatWithMask,
  hostMask,
  joinGroups,
  type Network,
  networkOf,
} from '../types/network.ts';
import { defineCast } from './casts.ts';
import { defineScalar, stable } from './define.ts';

const inet = inetType;

defineCast(cidrType, inet, 'implicit');
defineCast(inet, cidrType, 'assignment', (_, value) => networkOf(value));
for (const from of [inet, cidrType]) {
  for (const to of [textType, varcharType]) {
    defineCast(from, to, 'assignment', (_, value) => formatWithMask(value));
  }
}

/** How many leading bits two addresses of one family share, within both masks. */
function sharedBits(one: Network, other: Network): number {
  const differing = one.address ^ other.address;
  const shared = one.width - (differing === 0n ? 0 : differing.toString(2).length);
  return Math.min(shared, one.maskLength, other.maskLength);
}

function covers(whole: Network, part: Network): boolean {
  return whole.width === part.width && sharedBits(whole, part) === whole.maskLength;
}

const relations: Record<string, (left: Network, right: Network) => boolean> = {
  '>>=': covers,
  '<<=': (left, right) => covers(right, left),
  '>>': (left, right) => left.maskLength < right.maskLength && covers(left, right),
  '<<': (left, right) => left.maskLength > right.maskLength && covers(right, left),
  '&&': (left, right) => covers(left, right) || covers(right, left),
  inet_same_family: (left, right) => left.width === right.width,
};
for (const [name, holds] of Object.entries(relations)) {
  defineScalar(name, [inet, inet], boolType, (_, left, right) => holds(left, right));
}

const allOnes = ({ width }: Network): bigint => (1n << BigInt(width)) - 1n;
const asHost = ({ width }: Network, address: bigint): Network => ({
  width,
  address,
  maskLength: width,
});

/** Without the octets, or the groups, that lie beyond the mask. */
function abbreviated(value: Network): string {
  const { width, address, maskLength } = value;
  const host = formatHost(value);
  if (width === 32)
    return `${host.split('.', Math.ceil(maskLength / 8) || 1).join('.')}/${maskLength}`;
  if (host.includes('.') && maskLength > 96) {
    return `${host.split('.', Math.max(Math.ceil(maskLength / 8) - 12, 2)).join('.')}/${maskLength}`;
  }
  const groups = Array.from({ length: Math.max(Math.ceil(maskLength / 16), 2) }, (_, at) =>
    BigInt.asUintN(16, address >> BigInt(112 - 16 * at)).toString(16),
  );
  return `${joinGroups(groups, 1)}/${maskLength}`;
}

defineScalar('host', [inet], textType, (_, value) => formatHost(value));
defineScalar('abbrev', [inet], textType, ({ format }, value) => inet.output(value, format));
defineScalar('abbrev', [cidrType], textType, (_, value) => abbreviated(value));
defineScalar('family', [inet], int4Type, (_, { width }) => (width === 32 ? 4 : 6));
defineScalar('masklen', [inet], int4Type, (_, value) => value.maskLength);
defineScalar('network', [inet], cidrType, (_, value) => networkOf(value));
defineScalar('hostmask', [inet], inet, (_, value) => asHost(value, hostMask(value)));
defineScalar('netmask', [inet], inet, (_, value) =>
  asHost(value, allOnes(value) ^ hostMask(value)),
);
defineScalar('broadcast', [inet], inet, (_, value) => ({
  ...value,
  address: value.address | hostMask(value),
}));
defineScalar('~', [inet], inet, (_, value) => ({
  ...value,
  address: value.address ^ allOnes(value),
}));

function withMask(value: Network, length: number): Network {
  if (length < -1 || length > value.width) throw invalidParameter(`invalid mask length: ${length}`);
  return { ...value, maskLength: length === -1 ? value.width : length };
}

defineScalar('set_masklen', [inet, int4Type], inet, (_, value, length) => withMask(value, length));
defineScalar('set_masklen', [cidrType, int4Type], cidrType, (_, value, length) =>
  networkOf(withMask(value, length)),
);

function requireOneFamily(left: Network, right: Network, verb: string): void {
  if (left.width === right.width) return;
  throw invalidParameter(`cannot ${verb} inet values of different sizes`);
}

defineScalar('inet_merge', [inet, inet], cidrType, (_, left, right) => {
  requireOneFamily(left, right, 'merge');
  return networkOf({ ...left, maskLength: sharedBits(left, right) });
});
for (const [sign, verb] of [
  ['&', 'AND'],
  ['|', 'OR'],
]) {
  defineScalar(sign, [inet, inet], inet, (_, left, right) => {
    requireOneFamily(left, right, verb);
    const address = sign === '&' ? left.address & right.address : left.address | right.address;
    return { ...left, address, maskLength: Math.max(left.maskLength, right.maskLength) };
  });
}

const resultOutOfRange = (): SqlError => new SqlError('22003', 'result is out of range');

function shifted(value: Network, offset: Int8): Network {
  const address = value.address + BigInt(offset);
  if (address < 0n || address > allOnes(value)) throw resultOutOfRange();
  return { ...value, address };
}

defineScalar('+', [inet, int8Type], inet, (_, value, offset) => shifted(value, offset));
defineScalar('+', [int8Type, inet], inet, (_, offset, value) => shifted(value, offset));
defineScalar('-', [inet, int8Type], inet, (_, value, offset) => shifted(value, -BigInt(offset)));
defineScalar('-', [inet, inet], int8Type, (_, left, right) => {
  requireOneFamily(left, right, 'subtract');
  const distance = narrow(left.address - right.address);
  if (!fitsInt8(distance)) throw resultOutOfRange();
  return distance;
});

defineScalar(
  'inet_client_addr',
  [],
  inet,
  ({ session, format }) =>
    session.address ? inet.input(session.address.replace(/%.*/, ''), format) : null,
  stable,
);
