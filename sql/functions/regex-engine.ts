/**
 * Runs patterns on RE2, where a match takes at most one step per instruction for each character.
 * That product can still be huge, and a scalar function cannot yield, so large jobs get a deadline.
 */
import { createRequire } from 'node:module';
import { createContext, Script } from 'node:vm';
import { LRUCache } from 'lru-cache';
import type { RE2JS } from 're2js';
import { SqlError } from '../errors.ts';
import { checkElementCount } from '../types/array-value.ts';
import { unitsAt } from '../types/unicode.ts';
import {
  invalidRegex,
  type RegexOptions,
  type Translation,
  translateRegex,
} from './regex-syntax.ts';

/** UTF-16 offsets, the end exclusive. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** The whole match, then its groups. A group that took no part is undefined. */
export type Match = readonly [Range, ...(Range | undefined)[]];

export interface Search {
  readonly start?: number;
  readonly limit?: number;
  /** Finding the groups takes a second pass. */
  readonly groups?: boolean;
}

const instructionsMax = 10_000;
const patternLengthMax = 100_000;
/** Fewer steps than this are over in milliseconds, and not worth the cost of a deadline. */
const unwatchedStepsMax = 2_000_000;
const deadlineMs = 2000;

/** The library is loaded at its first use, to keep start-up short. */
const load = createRequire(import.meta.url);

function tooComplex(): Error {
  return invalidRegex('regular expression is too complex');
}

function compile({ source, longest }: Translation): RE2JS {
  const { RE2JS: Engine, RE2JSSyntaxException } = load('re2js') as typeof import('re2js');
  try {
    const program = Engine.compile(
      source,
      Engine.LOOKBEHINDS | (longest ? Engine.LONGEST_MATCH : 0),
    );
    if (program.programSize() > instructionsMax) throw tooComplex();
    return program;
  } catch (error) {
    // The translation has checked the syntax, which leaves RE2's limits on size and nesting.
    throw error instanceof RE2JSSyntaxException ? tooComplex() : error;
  }
}

/** A script's timeout is the only way that Node offers to stop synchronous code. */
const callWork = new Script('work()');
let watched: { work?: () => unknown } | undefined;

export class Regex {
  readonly #translation: Translation;
  #program: RE2JS;

  constructor(translation: Translation) {
    this.#translation = translation;
    this.#program = compile(translation);
  }

  test(text: string): boolean {
    return this.#run(text.length, () => this.#program.test(text));
  }

  matches(text: string, { start = 0, limit = Infinity, groups = false }: Search = {}): Match[] {
    // Each of the matches may have to read on to the end of the text.
    return this.#run(text.length * Math.min(limit, text.length), () => {
      const matcher = this.#program.matcher(text);
      const found: Match[] = [];
      for (let at = start; at <= text.length && found.length < limit && matcher.find(at);) {
        const whole = { start: matcher.start(), end: matcher.end() };
        const match: [Range, ...(Range | undefined)[]] = [whole];
        for (let i = 1; i <= (groups ? matcher.groupCount() : 0); i++) {
          match.push(
            matcher.start(i) < 0 ? undefined : { start: matcher.start(i), end: matcher.end(i) },
          );
        }
        checkElementCount(found.push(match) * match.length);
        at = whole.end + (whole.end === whole.start ? unitsAt(text, whole.end) : 0);
      }
      return found;
    });
  }

  #run<T>(charactersRead: number, work: () => T): T {
    if (charactersRead * this.#program.programSize() <= unwatchedStepsMax) return work();
    watched ??= createContext();
    watched.work = work;
    try {
      return callWork.runInContext(watched, { timeout: deadlineMs }) as T;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      // The program may have been stopped halfway through changing its caches.
      this.#program = compile(this.#translation);
      throw new SqlError(
        '54000',
        `regular expression ran for more than ${deadlineMs} ms on one value`,
      );
    } finally {
      watched.work = undefined;
    }
  }
}

const compiled = new LRUCache<string, Regex>({ max: 64 });

export function compileRegex(pattern: string, options: RegexOptions = {}): Regex {
  if (pattern.length > patternLengthMax) throw tooComplex();
  const { ignoreCase, stopsAtNewline, anchorsAtNewline, expanded, literal } = options;
  const flags = [ignoreCase, stopsAtNewline, anchorsAtNewline, expanded, literal];
  const key = flags.reduce((bits, flag) => bits + (flag ? '1' : '0'), '') + pattern;
  let regex = compiled.get(key);
  if (!regex) compiled.set(key, (regex = new Regex(translateRegex(pattern, options))));
  return regex;
}
