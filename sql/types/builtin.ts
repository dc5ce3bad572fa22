/** Every built-in type, for code that names one. */
export { bitType, varbitType } from './bit.ts';
export { boolType } from './boolean.ts';
export { byteaType } from './bytea.ts';
export { citextType } from './citext.ts';
export { dateType } from './date.ts';
export { float4Type, float8Type } from './float.ts';
export { int2Type, int4Type, int8Type, oidType } from './integer.ts';
export { intervalType } from './interval.ts';
export { jsonType } from './json.ts';
export { jsonbType } from './jsonb.ts';
export { jsonpathType } from './jsonpath.ts';
export { cidrType, inetType, macaddrType } from './network.ts';
export { numericType } from './numeric.ts';
export {
  anyArrayType,
  anyCompatibleArrayType,
  anyCompatibleType,
  anyElementType,
  anyEnumType,
  anyNonArrayType,
  anyType,
  unknownType,
  voidType,
} from './pseudo.ts';
export { recordType } from './record.ts';
export { bpcharType, charType, nameType, textType, varcharType } from './text.ts';
export { tidType } from './tid.ts';
export { timeType } from './time.ts';
export { timestampType, timestamptzType } from './timestamp.ts';
export { timetzType } from './timetz.ts';
export { uuidType } from './uuid.ts';
