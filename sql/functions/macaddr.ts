/** The operators and functions of `macaddr` and `macaddr8`. */
import { SqlError } from '../errors.ts';
import { macaddr8Type, macaddrType, widened } from '../types/macaddr.ts';
import type { SqlType } from '../types/type.ts';
import { defineCast } from './casts.ts';
import { defineScalar } from './define.ts';

defineCast(macaddrType, macaddr8Type, 'implicit', (_, address) => widened(address));
defineCast(macaddr8Type, macaddrType, 'implicit', (_, address) => {
  if (address.startsWith('ff:fe:', 9)) return address.slice(0, 9) + address.slice(15);
  throw new SqlError('22003', 'macaddr8 data out of range to convert to macaddr', {
    hint: 'Only addresses that have FF and FE as values in the 4th and 5th bytes from the left, for example xx:xx:xx:ff:fe:xx:xx:xx, are eligible to be converted from macaddr8 to macaddr.',
  });
});

function mapBytes(
  type: SqlType<string>,
  address: string,
  change: (byte: number, at: number) => number,
): string {
  return type.receive(Buffer.from(type.send(address).map(change)));
}

for (const type of [macaddrType, macaddr8Type]) {
  defineScalar('~', [type], type, (_, address) => mapBytes(type, address, (byte) => ~byte));
  defineScalar('trunc', [type], type, (_, address) =>
    mapBytes(type, address, (byte, at) => (at < 3 ? byte : 0)),
  );
  for (const sign of ['&', '|']) {
    defineScalar(sign, [type, type], type, (_, left, right) => {
      const mask = type.send(right);
      return mapBytes(type, left, (byte, at) => (sign === '&' ? byte & mask[at] : byte | mask[at]));
    });
  }
}
defineScalar('macaddr8_set7bit', [macaddr8Type], macaddr8Type, (_, address) =>
  mapBytes(macaddr8Type, address, (byte, at) => (at === 0 ? byte | 2 : byte)),
);
