/** A parsed regular expression. The constructors work out what matching needs to know of a part. */
import { SqlError } from '../../errors.ts';

/** Whether a part takes the longest or the shortest text that it can. */
export type Preference = 'longest' | 'shortest' | undefined;

/** A condition on a position, which takes no text. */
export interface Constraint {
  /** It can hold only at the two ends of the text. */
  readonly atEdges?: boolean;
  holds(subject: Subject, at: number): boolean;
}

export interface Lookaround extends Constraint {
  readonly body: Part;
  readonly behind: boolean;
}

export interface Subject {
  readonly text: string;
  /** By position, whether the body matches there. */
  readonly lookarounds?: Map<Constraint, Uint8Array>;
}

interface Traits {
  readonly prefers: Preference;
  /** It holds both preferences, or a group or a back reference, so that its ends matter. */
  readonly distinct: boolean;
  /** The numbers of the groups in it. */
  readonly groups: readonly number[];
  readonly refersBack: boolean;
  /** A bound on the states of its automaton. */
  readonly size: number;
  readonly depth: number;
}

type Shape =
  | { readonly kind: 'character'; accepts(code: number): boolean }
  | { readonly kind: 'constraint'; readonly constraint: Constraint }
  | { readonly kind: 'sequence' | 'choice'; readonly parts: readonly Part[] }
  | { readonly kind: 'group' | 'reference'; readonly number: number; readonly body: Part }
  | { readonly kind: 'repeat'; readonly body: Part; readonly min: number; readonly max: number };

export type Part = Shape & Traits;
export type Repeat = Part & { kind: 'repeat' };

const sizeMax = 20_000;
export const depthMax = 500;

export function invalidRegex(reason: string): SqlError {
  return new SqlError('2201B', `invalid regular expression: ${reason}`);
}

export function tooComplex(): SqlError {
  return invalidRegex('regular expression is too complex');
}

function clash(one: Preference, other: Preference): boolean {
  return one !== undefined && other !== undefined && one !== other;
}

function make(shape: Shape, inner: readonly Part[], own: Partial<Traits> = {}): Part {
  const prefers = own.prefers ?? inner.find((part) => part.prefers)?.prefers;
  const part: Part = {
    distinct: inner.some((one) => one.distinct || clash(prefers, one.prefers)),
    groups: inner.flatMap((one) => one.groups),
    refersBack: inner.some((one) => one.refersBack),
    size: inner.reduce((sum, one) => sum + one.size, 1),
    depth: inner.reduce((deepest, one) => Math.max(deepest, one.depth + 1), 0),
    ...own,
    prefers,
    ...shape,
  };
  if (part.size > sizeMax || part.depth > depthMax) throw tooComplex();
  return part;
}

export function character(accepts: (code: number) => boolean): Part {
  return make({ kind: 'character', accepts }, []);
}

export function constrain(constraint: Constraint): Part {
  return make({ kind: 'constraint', constraint }, []);
}

function sequence(parts: readonly Part[]): Part {
  return parts.length === 1 ? parts[0] : make({ kind: 'sequence', parts }, parts);
}

/**
 * Neighbours that are not distinct choose their text as one. The result nests to the right, so a
 * sequence that holds a group always has two parts.
 */
export function branch(parts: readonly Part[]): Part {
  const units: Part[][] = [];
  let [run, prefers]: [Part[] | undefined, Preference] = [undefined, undefined];
  for (const part of parts) {
    if (part.distinct || clash(prefers, part.prefers)) {
      units.push([part]);
      [run, prefers] = [undefined, undefined];
      continue;
    }
    if (!run) units.push((run = []));
    run.push(part);
    prefers ??= part.prefers;
  }
  const last = sequence(units.pop() ?? []);
  return units.reduceRight((rest, unit) => sequence([sequence(unit), rest]), last);
}

export function choice(parts: readonly Part[]): Part {
  return parts.length === 1
    ? parts[0]
    : make({ kind: 'choice', parts }, parts, { prefers: 'longest' });
}

export function group(number: number, body: Part): Part {
  return make({ kind: 'group', number, body }, [body], {
    distinct: true,
    groups: [number, ...body.groups],
  });
}

/** `body` is the group's, which matches at least what the reference can. */
export function reference(number: number, body: Part): Part {
  const traits = { distinct: true, refersBack: true, size: body.size + 1, depth: body.depth + 1 };
  return make({ kind: 'reference', number, body }, [], traits);
}

export function repeat(body: Part, min: number, max: number, prefers: Preference): Part {
  if (max === 0) return sequence([]);
  const copies = max === Infinity ? Math.max(min, 1) : max;
  return make({ kind: 'repeat', body, min, max }, [body], {
    prefers,
    size: copies * (body.size + 1),
  });
}

const leadingRounds = new WeakMap<Repeat, Part>();

/** The rounds before the last, whose groups are overwritten. */
export function allButLast(part: Repeat): Part {
  let rounds = leadingRounds.get(part);
  if (!rounds) {
    rounds = { ...part, min: Math.max(part.min - 1, 0), max: part.max - 1, groups: [] };
    leadingRounds.set(part, rounds);
  }
  return rounds;
}
