/**
 * Matches by POSIX's rules, as PostgreSQL does. Automata find the whole match first: the leftmost,
 * and then the longest or shortest. Its text is then divided among the parts from left to right,
 * each taking the most (or least) that still lets the rest match. Only a back reference can make a
 * division fail and another be tried.
 *
 * The work can be far more than linear, so all of it pauses for other sessions.
 */
import { LRUCache } from 'lru-cache';
import type { Task } from '../../../txn/task.ts';
import { noteAllocation } from '../../memory.ts';
import { checkElementCount } from '../../types/array-value.ts';
import { lowerCase, unitsAt } from '../../types/unicode.ts';
import type { Pacing } from '../routine.ts';
import { stepsPerPause } from '../step-budget.ts';
import { automatonOf, effort, Scan, type Wanted } from './automaton.ts';
import { parseRegex, type Pattern, type RegexOptions } from './syntax.ts';
import {
  allButLast,
  type Constraint,
  type Part,
  type Repeat,
  type Subject,
  tooComplex,
} from './tree.ts';

/** UTF-16 offsets, the end exclusive. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** The whole match, then its groups. A group that took no part is undefined. */
export type Match = [Range, ...(Range | undefined)[]];

export interface Search {
  readonly start?: number;
  readonly limit?: number;
  /** Finding the groups takes more passes. */
  readonly groups?: boolean;
}

/** One pattern at work on one text. */
export class Matcher implements Subject {
  readonly text: string;
  lookarounds: Map<Constraint, Uint8Array> | undefined;
  readonly #pattern: Pattern;
  readonly #pacing: Pacing;
  #groups: (Range | undefined)[] = [];

  constructor(pattern: Pattern, text: string, pacing: Pacing) {
    this.text = text;
    this.#pattern = pattern;
    this.#pacing = pacing;
  }

  *test(): Task<boolean> {
    const { root, anchored, lookarounds } = this.#pattern;
    if (root.refersBack) return (yield* this.matches({ limit: 1 })).length > 0;
    if (lookarounds.length > 0) yield* this.#lookAround();
    const scan = new Scan(automatonOf(root, false, !anchored), this, 0, this.text.length, 'first');
    while (!scan.advance()) yield* this.#pause();
    return scan.found >= 0;
  }

  *matches({ start = 0, limit = Infinity, groups = false }: Search = {}): Task<Match[]> {
    const { root, lookarounds, groupCount } = this.#pattern;
    if (lookarounds.length > 0) yield* this.#lookAround();
    const starts = yield* this.#starts(start, limit === 1 && !root.refersBack);
    const forward = automatonOf(root, false);
    const wanted = root.prefers === 'shortest' ? 'first' : 'last';
    const found: Match[] = [];
    for (let next = start; starts.length > 0 && found.length < limit;) {
      const at = starts.pop() as number;
      if (at < next) continue;
      let end: number;
      if (root.refersBack) end = yield* this.#checkedEnd(at);
      else {
        const scan = new Scan(forward, this, at, this.text.length, wanted);
        while (!scan.advance()) yield* this.#pause();
        end = scan.found;
        if (groups && end >= 0) yield* this.#divideAfresh(at, end);
      }
      if (end < 0) continue;
      const match: Match = [{ start: at, end }];
      for (let number = 1; groups && number <= groupCount; number++)
        match.push(this.#groups[number]);
      checkElementCount(found.push(match) * match.length);
      noteAllocation(128 * match.length);
      next = end === at ? end + unitsAt(this.text, end) : end;
    }
    return found;
  }

  *#pause(): Task<void> {
    effort.spent = 0;
    const pause = this.#pacing.pause();
    if (pause) yield pause;
  }

  *#scan(
    part: Part,
    backward: boolean,
    from: number,
    limit: number,
    wanted: Wanted,
    floating = false,
  ): Task<Scan> {
    const scan = new Scan(automatonOf(part, backward, floating), this, from, limit, wanted);
    while (!scan.advance()) yield* this.#pause();
    return scan;
  }

  /** One pass each settles the lookarounds for every position. Inner ones come first. */
  *#lookAround(): Task<void> {
    const { length } = this.text;
    checkElementCount((length * this.#pattern.lookarounds.length) / 8);
    this.lookarounds = new Map();
    for (const lookaround of this.#pattern.lookarounds) {
      const { body, behind } = lookaround;
      const { all } = yield* this.#scan(
        body,
        !behind,
        behind ? 0 : length,
        behind ? length : 0,
        'all',
        true,
      );
      const table = new Uint8Array(length + 1);
      for (const at of all) table[at] = 1;
      this.lookarounds.set(lookaround, table);
    }
  }

  /** Where matches may begin, from right to left. */
  *#starts(from: number, onlyLeftmost: boolean): Task<number[]> {
    const { root, anchored } = this.#pattern;
    if (anchored) return [0];
    const scan = yield* this.#scan(
      root,
      true,
      this.text.length,
      from,
      onlyLeftmost ? 'last' : 'all',
      true,
    );
    return onlyLeftmost && scan.found >= 0 ? [scan.found] : scan.all;
  }

  /** Where `part` can end, the most preferred last. */
  *#ends(part: Part, start: number, limit: number): Task<number[]> {
    const { all } = yield* this.#scan(part, false, start, limit, 'all');
    return part.prefers === 'shortest' ? all.toReversed() : all;
  }

  /** Where a match whose back references hold ends, or -1. */
  *#checkedEnd(start: number): Task<number> {
    const ends = yield* this.#ends(this.#pattern.root, start, this.text.length);
    for (let end; (end = ends.pop()) !== undefined;) {
      if (yield* this.#divideAfresh(start, end)) return end;
    }
    return -1;
  }

  #divideAfresh(start: number, end: number): Task<boolean> {
    this.#groups = [];
    return this.#divide(this.#pattern.root, start, end);
  }

  /** Sets the groups in `part`, whose automaton matches this text. On failure they are unset. */
  *#divide(part: Part, start: number, end: number): Task<boolean> {
    if (part.groups.length === 0 && !part.refersBack) return true;
    if (++effort.spent >= stepsPerPause) yield* this.#pause();
    switch (part.kind) {
      case 'group':
        if (!(yield* this.#divide(part.body, start, end))) return false;
        this.#groups[part.number] = { start, end };
        return true;
      case 'reference':
        return this.#repeats(this.#groups[part.number], start, end);
      case 'choice':
        for (const one of part.parts) if (yield* this.#divideIfWhole(one, start, end)) return true;
        return false;
      case 'sequence':
        return yield* this.#divideInTwo(part.parts[0], part.parts[1], start, end);
      case 'repeat':
        return yield* part.min > 0 && !part.refersBack
          ? this.#divideInTwo(allButLast(part), part.body, start, end)
          : this.#divideInRounds(part, start, end);
      default:
        return true;
    }
  }

  *#divideIfWhole(part: Part, start: number, end: number): Task<boolean> {
    const { found } = yield* this.#scan(part, false, start, end, 'last');
    return found === end && (yield* this.#divide(part, start, end));
  }

  *#divideInTwo(left: Part, right: Part, start: number, end: number): Task<boolean> {
    const middles = yield* this.#ends(left, start, end);
    // Since the whole matches, a single candidate needs no check.
    const fitting =
      middles.length > 1 ? (yield* this.#scan(right, true, end, start, 'all')).all : [...middles];
    for (let middle; (middle = middles.pop()) !== undefined;) {
      if (!includesDescending(fitting, middle)) continue;
      if ((yield* this.#divide(left, start, middle)) && (yield* this.#divide(right, middle, end)))
        return true;
      this.#unset(left);
    }
    return false;
  }

  /** A round is empty only where the least number of rounds could not be reached otherwise. */
  *#divideInRounds(part: Repeat, start: number, end: number): Task<boolean> {
    const { body, min, max } = part;
    if (body.kind === 'reference' && !this.#groups[body.number]) return false;
    if (start === end && min === 0) {
      if (body.prefers !== 'shortest') yield* this.#divideIfWhole(body, start, end);
      return true;
    }
    const fitting =
      min > 1 ? undefined : (yield* this.#scan(allButLast(part), true, end, start, 'all')).all;
    const mayRetry = part.refersBack || max < Infinity;
    const rounds = [{ from: start, ends: yield* this.#ends(body, start, end) }];
    for (let kept = 0; rounds.length > 0;) {
      const { from, ends } = rounds[rounds.length - 1];
      const to = ends.pop();
      if (to === undefined) {
        rounds.pop();
        continue;
      }
      kept--;
      const missing = min - rounds.length;
      const last = to === end && missing <= 0;
      if (!last && (rounds.length >= max || (to === from && missing < Math.max(end - to, 1))))
        continue;
      if (fitting && !includesDescending(fitting, to)) continue;
      this.#unset(body);
      if ((last || part.refersBack) && !(yield* this.#divide(body, from, to))) continue;
      if (last) return true;
      if (!mayRetry) rounds.pop();
      const next = { from: to, ends: yield* this.#ends(body, to, end) };
      if (mayRetry) checkElementCount((kept += next.ends.length) + rounds.length);
      rounds.push(next);
    }
    this.#unset(body);
    return false;
  }

  #unset(part: Part): void {
    for (const number of part.groups) this.#groups[number] = undefined;
  }

  #repeats(group: Range | undefined, start: number, end: number): boolean {
    if (!group || group.end - group.start !== end - start) return false;
    effort.spent += end - start;
    const [first, again] = [this.text.slice(group.start, group.end), this.text.slice(start, end)];
    return first === again || (this.#pattern.ignoreCase && lowerCase(first) === lowerCase(again));
  }
}

function includesDescending(positions: readonly number[], wanted: number): boolean {
  let [low, high] = [0, positions.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (positions[middle] > wanted) low = middle + 1;
    else high = middle;
  }
  return positions[low] === wanted;
}

const patternLengthMax = 20_000;
const parsed = new LRUCache<string, Pattern>({ max: 64 });
let last: { source: string; options: RegexOptions; pattern: Pattern } | undefined;
const noOptions: RegexOptions = {};

export function compileRegex(source: string, options = noOptions): Pattern {
  if (last?.source === source && last.options === options) return last.pattern;
  if (source.length > patternLengthMax) throw tooComplex();
  const { ignoreCase, stopsAtNewline, anchorsAtNewline, expanded, literal } = options;
  const flags = [ignoreCase, stopsAtNewline, anchorsAtNewline, expanded, literal];
  const key = flags.reduce((bits, flag) => bits + (flag ? '1' : '0'), '') + source;
  let pattern = parsed.get(key);
  if (!pattern) {
    parsed.set(key, (pattern = parseRegex(source, options)));
    effort.spent += source.length * 100;
  }
  last = { source, options, pattern };
  return pattern;
}
