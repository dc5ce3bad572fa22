/** Compiles patterns for RE2, which matches in time linear in the text. */
import { createRequire } from 'node:module';
import { LRUCache } from 'lru-cache';
import type { RE2JS } from 're2js';
import { invalidRegex, type RegexOptions, translateRegex } from './regex-syntax.ts';

export type Regex = RE2JS;

/** Each character of a text may cost one step for each instruction of the program. */
const instructionsMax = 10_000;
const patternLengthMax = 100_000;

const compiled = new LRUCache<string, Regex>({ max: 64 });
/** The library is loaded at its first use, to keep start-up short. */
const load = createRequire(import.meta.url);

function tooComplex(): Error {
  return invalidRegex('regular expression is too complex');
}

function compile(pattern: string, options: RegexOptions): Regex {
  if (pattern.length > patternLengthMax) throw tooComplex();
  const { source, longest } = translateRegex(pattern, options);
  const { RE2JS: Engine, RE2JSSyntaxException } = load('re2js') as typeof import('re2js');
  try {
    const regex = Engine.compile(source, Engine.LOOKBEHINDS | (longest ? Engine.LONGEST_MATCH : 0));
    if (regex.programSize() > instructionsMax) throw tooComplex();
    return regex;
  } catch (error) {
    // The translation has checked the syntax, which leaves RE2's limits on size and nesting.
    throw error instanceof RE2JSSyntaxException ? tooComplex() : error;
  }
}

export function compileRegex(pattern: string, options: RegexOptions = {}): Regex {
  const { ignoreCase, stopsAtNewline, anchorsAtNewline, expanded, literal } = options;
  const flags = [ignoreCase, stopsAtNewline, anchorsAtNewline, expanded, literal];
  const key = flags.reduce((bits, flag) => bits + (flag ? '1' : '0'), '') + pattern;
  let regex = compiled.get(key);
  if (!regex) compiled.set(key, (regex = compile(pattern, options)));
  return regex;
}
