import type { RawStmt } from '@pgsql/types';
import type { Task } from '../../txn/task.ts';
import type { LiteralPlaces } from '../binder/slots.ts';
import { parse } from '../parser/parse.ts';
import { shapeOf } from '../parser/shape.ts';
import type { PlanCache, ShapeEntry } from './plan-cache.ts';

/** Longer texts are rarely sent twice, and are neither cached nor searched for literals. */
const shapedLengthMax = 64 * 1024;

export interface ParsedStatement {
  readonly raw: RawStmt;
  readonly places: LiteralPlaces;
  /** The indexes of the literals within this statement. */
  readonly literalIndexes: readonly number[];
}

/** The SQL text of one request. It is parsed only when the cache cannot answer. */
export class SourceText {
  readonly text: string;
  readonly literals: readonly string[];
  /** Undefined until `load` has run, if the shape is new. */
  entry: ShapeEntry | undefined;
  readonly #shapeKey: string;
  readonly #cache: PlanCache;
  #parsed: ParsedStatement[] | undefined;

  constructor(text: string, cache: PlanCache) {
    const shape = text.length > shapedLengthMax ? { key: text, literals: [] } : shapeOf(text);
    this.text = text;
    this.literals = shape.literals;
    this.#shapeKey = shape.key;
    this.#cache = cache;
    this.entry = cache.find(shape.key);
  }

  *load(): Task<ShapeEntry> {
    const { length } = yield* this.parsed();
    return (this.entry =
      this.#cache.find(this.#shapeKey) ?? this.#cache.add(this.#shapeKey, length));
  }

  *parsed(): Task<readonly ParsedStatement[]> {
    if (this.#parsed) return this.#parsed;
    const statements = yield* parse(this.text);
    const { places, byteOffsets } = this.#locateLiterals();
    let next = 0;
    this.#parsed = statements.map((raw, index) => {
      const end = statements[index + 1]?.stmt_location ?? Infinity;
      const literalIndexes: number[] = [];
      while (byteOffsets[next] < end) literalIndexes.push(next++);
      return { raw, places, literalIndexes };
    });
    return this.#parsed;
  }

  #locateLiterals(): { places: LiteralPlaces; byteOffsets: number[] } {
    const { text, literals } = this;
    const offsets: number[] = [];
    if (literals.length > 0) shapeOf(text, offsets);
    const places = new Map<number, NonNullable<ReturnType<LiteralPlaces['get']>>>();
    let bytes = 0;
    const byteOffsets = offsets.map((offset, index) => {
      const gap = text.slice(offsets[index - 1] ?? 0, offset);
      bytes += Buffer.byteLength(gap);
      places.set(bytes, { source: 'literal', index, text: literals[index] });
      // The parser folds a minus sign into the number after it, and reports the sign's place.
      const spaces = gap.length - gap.trimEnd().length;
      if (gap.trimEnd().endsWith('-') && text[offset] !== "'") {
        places.set(bytes - spaces - 1, {
          source: 'negated literal',
          index,
          text: `-${literals[index]}`,
        });
      }
      return bytes;
    });
    return { places, byteOffsets };
  }
}
