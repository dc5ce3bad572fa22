/** The types of CREATE TYPE ... AS (...). Their values are records, whose fields never change. */
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { exactly, expectAtLeast } from './errors.ts';
import { sendInt4 } from './integer.ts';
import { recordType, SqlRecord } from './record.ts';
import { TextBuilder } from './text-builder.ts';
import { type Field, type FormatContext, noModifier, type SqlType, type Value } from './type.ts';

type Fields = readonly Field[];

/** Roughly what a field takes, besides its text. */
const fieldBytes = 32;

export function fitted(value: Value, { type, modifier = noModifier }: Field): Value {
  if (value === null || modifier === noModifier || !type.modifier) return value;
  return type.modifier.apply(value, modifier, false);
}

/** The text of each field, which is NULL where nothing is written. */
function split(text: string, count: number): (string | null)[] {
  const malformed = (detail: string): SqlError =>
    new SqlError('22P02', `malformed record literal: "${text}"`, { detail });
  let at = text.search(/[^ \t-\r]|$/);
  if (text[at++] !== '(') throw malformed('Missing left parenthesis.');
  const plainRun = /[^"\\,)]+/y;
  const fields: (string | null)[] = [];
  while (fields.length < count) {
    if (fields.length > 0 && text[at++] !== ',') throw malformed('Too few columns.');
    const field = new TextBuilder();
    const start = at;
    for (let quoted = false; quoted || (text[at] !== ',' && text[at] !== ')');) {
      const isEscaped = text[at] === '\\' || (quoted && text.startsWith('""', at));
      if (isEscaped) at++;
      if (at >= text.length) throw malformed('Unexpected end of input.');
      plainRun.lastIndex = at;
      const part = plainRun.exec(text)?.[0] ?? text[at];
      if (part === '"' && !isEscaped) quoted = !quoted;
      else field.append(part);
      at += part.length;
    }
    fields.push(at === start ? null : field.finish());
  }
  if (text[at++] !== ')') throw malformed('Too many columns.');
  if (/[^ \t-\r]/.test(text.slice(at))) throw malformed('Junk after right parenthesis.');
  return fields;
}

/** A client sends the count and each field's type too. The stored form has only lengths and bytes. */
function receive(bytes: Buffer, fields: Fields, context?: FormatContext): Value[] {
  let at = 0;
  const next = (): number => {
    expectAtLeast(bytes, (at += 4));
    return bytes.readInt32BE(at - 4);
  };
  const count = context ? next() : fields.length;
  if (count !== fields.length) {
    throw new SqlError('42804', `wrong number of columns: ${count}, expected ${fields.length}`);
  }
  const values = fields.map((field, index) => {
    const { oid, displayName } = field.type;
    const given = context ? next() >>> 0 : oid;
    if (given !== oid) {
      const message = `binary data has type ${given} instead of expected ${oid} (${displayName}) in record column ${index + 1}`;
      throw new SqlError('42804', message);
    }
    const length = next();
    if (length < -1 || at + length > bytes.length) {
      throw new SqlError('22P03', 'insufficient data left in message');
    }
    if (length < 0) return null;
    const value = field.type.receive(bytes.subarray(at, (at += length)), context);
    return context ? fitted(value, field) : value;
  });
  exactly(bytes, at);
  return values;
}

function store({ values }: SqlRecord, fields: Fields): Buffer {
  return Buffer.concat(
    values.flatMap((value, at) => {
      if (value === null) return sendInt4(-1);
      const bytes = fields[at].type.send(value);
      return [sendInt4(bytes.length), bytes];
    }),
  );
}

export function makeCompositeType(oid: number, fields: Fields): SqlType<SqlRecord> {
  const names = fields.map(({ name }) => name);
  const types = fields.map(({ type }) => type);
  const recordOf = (values: Value[]): SqlRecord => {
    noteAllocation(fieldBytes * (1 + values.length));
    return new SqlRecord(names, types, values);
  };
  return {
    ...recordType,
    oid,
    category: 'C',
    fields,
    input: (text, context) =>
      recordOf(
        split(text, fields.length).map((part, at) =>
          part === null
            ? null
            : fitted(types[at].input(part, context, fields[at].modifier), fields[at]),
        ),
      ),
    receive: (bytes, context) => recordOf(receive(bytes, fields, context)),
    send: (record, context) => (context ? recordType.send(record, context) : store(record, fields)),
    ordering: types.every(({ ordering }) => ordering) ? recordType.ordering : undefined,
  };
}
