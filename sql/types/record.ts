/** Rows as values: `ROW(...)` and whole-row references. Each value carries its own field types. */
import { deserialize, serialize } from 'node:v8';
import { SqlError } from '../errors.ts';
import { doubled, replaceCharacters } from './escaping.ts';
import { sendInt4 } from './integer.ts';
import { compareNullsLast, encodeNullsLast, orderingOf } from './ordering.ts';
import type { FormatContext, SqlType, Value } from './type.ts';

export class SqlRecord {
  readonly names: readonly string[];
  readonly types: readonly SqlType[];
  readonly values: readonly Value[];

  constructor(names: readonly string[], types: readonly SqlType[], values: readonly Value[]) {
    this.names = names;
    this.types = types;
    this.values = values;
  }
}

function refuseInput(): never {
  throw new SqlError('0A000', 'input of anonymous composite types is not implemented');
}

function quoteField(text: string): string {
  return /^$|["\\(), \t-\r]/.test(text) ? `"${replaceCharacters(text, /["\\]/g, doubled)}"` : text;
}

function output({ types, values }: SqlRecord, context: FormatContext): string {
  const fields = values.map((value, i) =>
    value === null ? '' : quoteField(types[i].output(value, context)),
  );
  return `(${fields.join(',')})`;
}

/** The field count, then each field's type, length and bytes. */
function sendToClient({ types, values }: SqlRecord, context: FormatContext): Buffer {
  const fields = values.flatMap((value, i) => {
    if (value === null) return [sendInt4(types[i].oid), sendInt4(-1)];
    const bytes = types[i].send(value, context);
    return [sendInt4(types[i].oid), sendInt4(bytes.length), bytes];
  });
  return Buffer.concat([sendInt4(values.length), ...fields]);
}

// No table holds these, so only a running query stores one, when it spills. Its plan keeps the
// field types alive, which lets the stored form name them by handles within this process.
const handles = new WeakMap<SqlType, number>();
const typesByHandle: WeakRef<SqlType>[] = [];

function handleOf(type: SqlType): number {
  if (!handles.has(type)) handles.set(type, typesByHandle.push(new WeakRef(type)) - 1);
  return handles.get(type) as number;
}

type Stored = [names: readonly string[], handles: number[], fields: (Buffer | null)[]];

function store({ names, types, values }: SqlRecord): Buffer {
  const fields = values.map((value, i) => (value === null ? null : types[i].send(value)));
  return serialize([names, types.map(handleOf), fields] satisfies Stored);
}

function load(bytes: Buffer): SqlRecord {
  const [names, stored, fields] = deserialize(bytes) as Stored;
  const types = stored.map((handle) => typesByHandle[handle].deref() as SqlType);
  return new SqlRecord(
    names,
    types,
    fields.map((field, i) => field && types[i].receive(field)),
  );
}

function compare(left: SqlRecord, right: SqlRecord): number {
  const shared = Math.min(left.types.length, right.types.length);
  for (let i = 0; i < shared; i++) {
    const type = left.types[i];
    if (type !== right.types[i]) {
      const both = `${type.displayName} and ${right.types[i].displayName}`;
      throw new SqlError(
        '42804',
        `cannot compare dissimilar column types ${both} at record column ${i + 1}`,
      );
    }
    const order = compareNullsLast(orderingOf(type), left.values[i], right.values[i]);
    if (order !== 0) return order;
  }
  if (left.types.length === right.types.length) return 0;
  throw new SqlError('42804', 'cannot compare record types with different numbers of columns');
}

function encodeKey({ types, values }: SqlRecord): string {
  return `${values.map((value, i) => encodeNullsLast(orderingOf(types[i]), value)).join('')}\0`;
}

/** Also the declared result of a function that has several output columns. */
export const recordType: SqlType<SqlRecord> = {
  oid: 2249,
  name: 'record',
  displayName: 'record',
  category: 'P',
  preferred: false,
  length: -1,
  input: refuseInput,
  output,
  receive: (bytes, context) => (context ? refuseInput() : load(bytes)),
  send: (record, context) => (context ? sendToClient(record, context) : store(record)),
  ordering: { compare, hashKey: encodeKey, encodeKey },
};
