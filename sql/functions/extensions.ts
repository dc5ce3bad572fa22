/** The everyday functions of the extensions `uuid-ossp` and `pgcrypto`, which are built in. */
import { createHash, createHmac, randomBytes, randomUUID } from 'node:crypto';
import type { Bytes } from '../../engine/bytes.ts';
import { SqlError } from '../errors.ts';
import { byteaType, int4Type, textType, uuidType } from '../types/builtin.ts';
import { toBuffer } from '../types/bytea.ts';
import { invalidParameter } from '../types/errors.ts';
import { toUtf8 } from '../types/unicode.ts';
import { defineScalar, volatile } from './define.ts';

defineScalar('uuid_generate_v4', [], uuidType, () => randomUUID(), volatile);
defineScalar('uuid_nil', [], uuidType, () => uuidType.receive(Buffer.alloc(16)));

// These namespaces are fixed by the standard for uuids.
for (const [name, digit] of Object.entries({ dns: 0, url: 1, oid: 2, x500: 4 })) {
  defineScalar(
    `uuid_ns_${name}`,
    [],
    uuidType,
    () => `6ba7b81${digit}-9dad-11d1-80b4-00c04fd430c8`,
  );
}

for (const [version, algorithm] of [
  [3, 'md5'],
  [5, 'sha1'],
] as const) {
  defineScalar(`uuid_generate_v${version}`, [uuidType, textType], uuidType, (_, space, name) => {
    const bytes = createHash(algorithm).update(uuidType.send(space)).update(name).digest();
    bytes[6] = (bytes[6] & 0x0f) | (version << 4);
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return uuidType.receive(bytes.subarray(0, 16));
  });
}

function hashNamed(name: string): string {
  if (/^(?:md5|sha(?:1|224|256|384|512))$/i.test(name)) return name;
  throw invalidParameter(`Cannot use "${name}": No such hash algorithm`);
}

for (const type of [textType, byteaType]) {
  const bytesOf = (value: Bytes): Buffer => toBuffer(type === textType ? toUtf8(value) : value);
  defineScalar('digest', [type, textType], byteaType, (_, data, name) =>
    createHash(hashNamed(name)).update(bytesOf(data)).digest('binary'),
  );
  defineScalar('hmac', [type, type, textType], byteaType, (_, data, key, name) =>
    createHmac(hashNamed(name), bytesOf(key)).update(bytesOf(data)).digest('binary'),
  );
}

defineScalar(
  'gen_random_bytes',
  [int4Type],
  byteaType,
  (_, count) => {
    if (count < 1 || count > 1024) throw new SqlError('39000', 'Length not in range');
    return randomBytes(count).toString('latin1');
  },
  volatile,
);
