/** Every built-in type, for code that names one. */
export { bitType, varbitType } from './bit.ts';
export { boolType } from './boolean.ts';
export { byteaType } from './bytea.ts';
export { citextType } from './citext.ts';
export { dateType } from './date.ts';
export { float4Type, float8Type } from './float.ts';
export {
  boxType,
  circleType,
  lineType,
  lsegType,
  pathType,
  pointType,
  polygonType,
} from './geometry.ts';
export { hstoreType } from './hstore.ts';
export { int2Type, int4Type, int8Type, oidType } from './integer.ts';
export { intervalType } from './interval.ts';
export { jsonType } from './json.ts';
export { jsonbType } from './jsonb.ts';
export { jsonpathType } from './jsonpath.ts';
export { macaddr8Type, macaddrType } from './macaddr.ts';
export { moneyType } from './money.ts';
export { cidrType, inetType } from './network.ts';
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
export { regconfigType } from './regconfig.ts';
export { bpcharType, charType, nameType, textType, varcharType } from './text.ts';
export { tidType } from './tid.ts';
export { timeType } from './time.ts';
export { timestampType, timestamptzType } from './timestamp.ts';
export { timetzType } from './timetz.ts';
export { tsqueryType } from './tsquery.ts';
export { tsvectorType } from './tsvector.ts';
export { uuidType } from './uuid.ts';
export { xmlType } from './xml.ts';
