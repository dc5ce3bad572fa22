/** The extension `pg_trgm`: how alike two texts are, by the three-letter runs that their words share. */
import { noteAllocation } from '../memory.ts';
import { boolType, float4Type, textType } from '../types/builtin.ts';
import { piecewise } from '../types/errors.ts';
import { lowerCase } from '../types/unicode.ts';
import type { Execution } from '../executor/execution.ts';
import { defineScalar, stable } from './define.ts';

const thresholdSetting = 'pg_trgm.similarity_threshold';
const thresholdDefault = 0.3;

/** A word counts as having two blanks before it and one after. */
function trigramsOf(text: string): Set<string> {
  const trigrams = new Set<string>();
  for (const [word] of lowerCase(piecewise(text)).matchAll(/[\p{Alphabetic}\p{Nd}]+/gu)) {
    const letters = [...`  ${word} `];
    for (let at = 2; at < letters.length; at++) {
      trigrams.add(letters[at - 2] + letters[at - 1] + letters[at]);
      noteAllocation(64);
    }
  }
  return trigrams;
}

function similarity(left: string, right: string): number {
  const [one, other] = [trigramsOf(left), trigramsOf(right)];
  const shared = [...one].filter((trigram) => other.has(trigram)).length;
  return shared && Math.fround(shared / (one.size + other.size - shared));
}

function threshold({ session }: Execution): number {
  const text = session.settings.has(thresholdSetting) && session.settings.get(thresholdSetting);
  return text ? float4Type.input(text, session.format) : thresholdDefault;
}

const texts = [textType, textType] as const;
defineScalar('similarity', texts, float4Type, (_, left, right) => similarity(left, right));
defineScalar('<->', texts, float4Type, (_, left, right) =>
  Math.fround(1 - similarity(left, right)),
);
defineScalar(
  '%',
  texts,
  boolType,
  (execution, left, right) => similarity(left, right) >= threshold(execution),
  stable,
);
