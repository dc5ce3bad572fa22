import { LRUCache } from 'lru-cache';
import type { SqlType } from '../types/type.ts';
import type { Command } from './command.ts';
import type { CompiledQuery } from './compiled-query.ts';
import type { Session } from './session.ts';

const shapesMax = 2048;
const shapeCharactersMax = 1 << 20;
const variantsMax = 8;

/** A plan, and all that must be the same for another statement of its shape to use it. */
export interface Variant {
  readonly runnable: CompiledQuery | Command;
  /** The literals that were not lifted, as pairs of index and text. */
  readonly pinned: readonly (readonly [number, string])[];
  readonly declaredTypes: readonly SqlType[] | undefined;
}

/** For each statement in a text of one shape, its variants, newest first. */
export type ShapeEntry = readonly Variant[][];

/** Lets a statement skip parsing and planning when one of its shape has been seen. */
export class PlanCache {
  readonly #shapes = new LRUCache<string, ShapeEntry>({
    max: shapesMax,
    maxSize: shapeCharactersMax,
    maxEntrySize: shapeCharactersMax / 16,
    sizeCalculation: (_, key) => key.length + 1,
  });

  find(shapeKey: string): ShapeEntry | undefined {
    return this.#shapes.get(shapeKey);
  }

  add(shapeKey: string, statementCount: number): ShapeEntry {
    const entry = Array.from({ length: statementCount }, (): Variant[] => []);
    this.#shapes.set(shapeKey, entry);
    return entry;
  }
}

export function addVariant(variants: Variant[], variant: Variant): void {
  if (variants.unshift(variant) > variantsMax) variants.pop();
}

export function findVariant(
  variants: readonly Variant[],
  session: Session,
  literals: readonly string[],
  declaredTypes: readonly SqlType[] | undefined,
): Variant['runnable'] | undefined {
  for (const { runnable, pinned, declaredTypes: types } of variants) {
    const fits =
      ('run' in runnable || runnable.isValidFor(session)) &&
      pinned.every(([index, text]) => literals[index] === text) &&
      types?.length === declaredTypes?.length &&
      (!types || types.every((type, index) => type === declaredTypes?.[index]));
    if (fits) return runnable;
  }
  return undefined;
}
