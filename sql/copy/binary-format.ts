/** PostgreSQL's binary COPY format, in both directions. */
import type { Task } from '../../txn/task.ts';
import type { ColumnDescriptor, TableDescriptor } from '../catalog/descriptors.ts';
import type { FormatContext, Row, SqlType } from '../types/type.ts';
import type { Input, Mark, RowSource } from './input.ts';
import { badFormat } from './record-reader.ts';
import { fitColumn } from './text-source.ts';

const signature = Buffer.from('PGCOPY\n\xff\r\n\0', 'latin1');
const hasOidsFlag = 1 << 16;

/** The signature, then four bytes of flags and the length of a header extension. */
export const binaryHeader = Buffer.concat([signature, Buffer.alloc(8)]);
export const binaryTrailer = Buffer.from([0xff, 0xff]);

export function binaryRow(row: Row, types: readonly SqlType[], format: FormatContext): Buffer {
  const fields = types.map((type, i) => (row[i] === null ? undefined : type.send(row[i], format)));
  const bytes = Buffer.allocUnsafe(
    fields.reduce((sum, field) => sum + 4 + (field?.length ?? 0), 2),
  );
  let at = bytes.writeInt16BE(fields.length);
  for (const field of fields) {
    at = bytes.writeInt32BE(field?.length ?? -1, at);
    at += field?.copy(bytes, at) ?? 0;
  }
  return bytes;
}

export class BinarySource implements RowSource {
  readonly #input: Input;
  readonly #positions: readonly number[];
  readonly #columns: readonly ColumnDescriptor[];
  readonly #format: FormatContext;
  #bytes: Buffer = Buffer.alloc(0);
  #at = 0;
  #line = 0;
  #field = -1;
  #state: 'header' | 'rows' | 'ended' = 'header';

  constructor(
    input: Input,
    table: TableDescriptor,
    positions: readonly number[],
    format: FormatContext,
  ) {
    this.#format = format;
    this.#input = input;
    this.#positions = positions;
    this.#columns = positions.map((position) => table.columns[position]);
  }

  *fill(): Task<boolean> {
    if (this.#input.ended) return false;
    const kept = this.#bytes.subarray(this.#at);
    this.#bytes = yield* this.#input.read(kept, kept.length);
    this.#at = 0;
    return true;
  }

  next(row: Row): boolean {
    if (this.#state === 'header' && !this.#readHeader()) return false;
    const bytes = this.#bytes;
    if (this.#at === bytes.length) return false;
    if (this.#state === 'ended') throw badFormat('received copy data after EOF marker');
    this.#line++;
    if (!this.#reaches(this.#at + 2)) return false;
    const count = bytes.readInt16BE(this.#at);
    if (count === -1) {
      this.#at += 2;
      this.#state = 'ended';
      return this.next(row);
    }
    if (count !== this.#columns.length) {
      throw badFormat(`row field count is ${count}, expected ${this.#columns.length}`);
    }
    let at = this.#at + 2;
    for (this.#field = 0; this.#field < count; this.#field++) {
      if (!this.#reaches(at + 4)) return false;
      const size = bytes.readInt32BE(at);
      if (size < -1) throw badFormat('invalid field size');
      const start = at + 4;
      at = start + Math.max(size, 0);
      if (!this.#reaches(at)) return false;
      const column = this.#columns[this.#field];
      row[this.#positions[this.#field]] =
        size === -1
          ? null
          : fitColumn(column, column.type.receive(bytes.subarray(start, at), this.#format));
    }
    this.#field = -1;
    this.#at = at;
    return true;
  }

  mark(): Mark {
    return { line: this.#line, start: 0, end: 0 };
  }

  describe({ line }: Mark): string {
    return `line ${line}`;
  }

  describeFailure(): string | undefined {
    if (this.#state === 'header') return undefined;
    const column = this.#field < 0 ? '' : `, column ${this.#columns[this.#field].name}`;
    return `line ${this.#line}${column}`;
  }

  /** If the bytes stop short of `end`, the row is given up, to be read again with more. */
  #reaches(end: number): boolean {
    if (end <= this.#bytes.length) return true;
    if (this.#input.ended) throw badFormat('unexpected EOF in COPY data');
    this.#line--;
    this.#field = -1;
    return false;
  }

  /** The first block is either all the input or much longer than the fixed part of the header. */
  #readHeader(): boolean {
    const bytes = this.#bytes;
    const invalid = (what: string): Error => badFormat(`invalid COPY file header (${what})`);
    if (!signature.equals(bytes.subarray(0, signature.length))) {
      throw badFormat('COPY file signature not recognized');
    }
    if (bytes.length < signature.length + 4) throw invalid('missing flags');
    const flags = bytes.readUInt32BE(signature.length);
    if (flags & hasOidsFlag) throw invalid('WITH OIDS');
    if (flags >= hasOidsFlag) throw badFormat('unrecognized critical flags in COPY file header');
    const extension =
      bytes.length < binaryHeader.length ? -1 : bytes.readInt32BE(signature.length + 4);
    if (extension < 0) throw invalid('missing length');
    if (binaryHeader.length + extension > bytes.length) {
      if (this.#input.ended) throw invalid('wrong length');
      return false;
    }
    this.#at = binaryHeader.length + extension;
    this.#state = 'rows';
    return true;
  }
}
