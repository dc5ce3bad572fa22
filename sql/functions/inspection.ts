/** Functions that describe values and types. */
import {
  anyType,
  int4Type,
  int8Type,
  numericType,
  oidType,
  textType,
  unknownType,
} from '../types/builtin.ts';
import { Decimal } from '../types/decimal.ts';
import type { Numeric } from '../types/numeric.ts';
import { spellType, typeByOid } from '../types/registry.ts';
import { findTypeBySpelling, regtypeType } from '../types/regtype.ts';
import { defineOidCasts } from './conversions.ts';
import { defineGeneric, defineScalar, nullable, stable, variadic } from './define.ts';

defineOidCasts(regtypeType);

for (const type of [anyType, unknownType]) {
  defineGeneric(
    'pg_typeof',
    [type],
    regtypeType,
    ({ parameters }) =>
      () =>
        parameters[0].oid,
    { ...stable, ...nullable },
  );
}
defineScalar(
  'to_regtype',
  [textType],
  regtypeType,
  ({ format }, text) => findTypeBySpelling(text)?.oid ?? format.types?.idOf(text) ?? null,
  stable,
);
defineScalar(
  'format_type',
  [oidType, int4Type],
  textType,
  ({ format }, oid, modifier) => {
    if (oid === null) return null;
    const type = typeByOid(oid);
    if (!type) return oid === 0 ? '-' : (format.types?.nameOf(oid) ?? '???');
    return (
      format.types?.nameOf(oid) ??
      (modifier === null ? type.displayName : spellType(type, modifier))
    );
  },
  { ...stable, ...nullable },
);

const anyValues = { ...nullable, ...variadic };
defineScalar(
  'num_nulls',
  [anyType],
  int4Type,
  (_, ...values) => values.filter((value) => value === null).length,
  anyValues,
);
defineScalar(
  'num_nonnulls',
  [anyType],
  int4Type,
  (_, ...values) => values.filter((value) => value !== null).length,
  anyValues,
);

function prettySize(bytes: Numeric): string {
  if (typeof bytes === 'number') return `${bytes} PB`;
  const units = ['bytes', 'kB', 'MB', 'GB', 'TB', 'PB'];
  const inUnit = (power: number): Decimal =>
    power === 0 ? bytes : bytes.divide(Decimal.of(1024 ** power), 0);
  const power = units.findIndex(
    (_, i) => i === units.length - 1 || inUnit(i).abs().toNumber() < 10240,
  );
  return `${inUnit(power)} ${units[power]}`;
}

defineScalar('pg_size_pretty', [int8Type], textType, (_, bytes) => prettySize(Decimal.of(bytes)));
defineScalar('pg_size_pretty', [numericType], textType, (_, bytes) => prettySize(bytes));
