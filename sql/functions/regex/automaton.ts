/**
 * Finds where a part of a pattern can end or, reading backward, begin. The text is read once, by a
 * deterministic automaton whose states are built when they are first reached. A back reference is
 * taken to match whatever its group could, and the caller checks it.
 */
import { noteAllocation } from '../../memory.ts';
import { checkElementCount } from '../../types/array-value.ts';
import { stepsPerPause } from '../step-budget.ts';
import { type Constraint, type Part, type Subject, tooComplex } from './tree.ts';

/** A step of the nondeterministic automaton. It goes on to all of `next`, if it lets the text by. */
interface Step {
  readonly accepts: ((code: number) => boolean) | undefined;
  /** The bit of the constraint that must hold, or 0. */
  readonly needs: number;
  readonly next: number[];
}

/** The steps that some text leads to. What follows depends on the constraints that hold there. */
interface State {
  readonly steps: readonly number[];
  unconstrained: Closure | undefined;
  constrained: Map<number, Closure> | undefined;
}

interface Closure {
  /** The steps that take a character. */
  readonly steps: readonly number[];
  readonly matched: boolean;
  readonly ascii: (State | undefined)[];
  beyondAscii: Map<number, State> | undefined;
}

const final = 0;
const asciiEnd = 128;
const constraintsMax = 30;

/** All automata together keep about this many words. Past it, they start afresh. */
const cellsMax = 2_000_000;
let cells = 0;
let automata = new WeakMap<Part, (Automaton | undefined)[]>();

/** The work since the last pause, counted in characters read. */
export const effort = { spent: 0 };
const effortPerStep = 4;
const effortPerScan = 40;

function keep(count: number): void {
  effort.spent += count * effortPerStep;
  if ((cells += count) <= cellsMax) return;
  cells = 0;
  automata = new WeakMap();
}

class Automaton {
  readonly backward: boolean;
  readonly constraints: Constraint[] = [];
  readonly constrainedInside: boolean;
  start: State;
  readonly #steps: Step[] = [{ accepts: undefined, needs: 0, next: [] }];
  #states = new Map<string, State>();
  #era = automata;

  /** A floating automaton lets its match begin anywhere. */
  constructor(part: Part, backward: boolean, floating: boolean) {
    this.backward = backward;
    let first = this.#build(part, final, true);
    if (floating) {
      first = this.#add([first]);
      this.#steps[first].next.push(this.#add([first], () => true));
    }
    this.constrainedInside = this.constraints.some(({ atEdges }) => !atEdges);
    keep(this.#steps.length * 12);
    this.start = this.#state([first]);
  }

  close(state: State, holding: number): Closure {
    const known = holding === 0 ? state.unconstrained : state.constrained?.get(holding);
    if (known) return known;
    const reached = new Set(state.steps);
    const steps: number[] = [];
    for (const id of reached) {
      const { accepts, needs, next } = this.#steps[id];
      if (accepts) steps.push(id);
      else if ((holding & needs) === needs) for (const one of next) reached.add(one);
    }
    keep(reached.size + asciiEnd);
    const ascii = Array<State | undefined>(asciiEnd).fill(undefined);
    const closure = { steps, matched: reached.has(final), ascii, beyondAscii: undefined };
    if (holding === 0) state.unconstrained = closure;
    else (state.constrained ??= new Map()).set(holding, closure);
    return closure;
  }

  follow(closure: Closure, code: number): State {
    const known = closure.beyondAscii?.get(code);
    if (known) return known;
    if (this.#era !== automata) {
      this.#era = automata;
      this.#states = new Map();
      this.start = this.#state(this.start.steps);
    }
    const reached = new Set<number>();
    for (const id of closure.steps) {
      const { accepts, next } = this.#steps[id];
      if (accepts?.(code)) reached.add(next[0]);
    }
    keep(2 * closure.steps.length + 4);
    const state = this.#state([...reached].toSorted((a, b) => a - b));
    if (code < asciiEnd) closure.ascii[code] = state;
    else (closure.beyondAscii ??= new Map()).set(code, state);
    return state;
  }

  #state(steps: readonly number[]): State {
    const key = steps.join();
    let state = this.#states.get(key);
    if (!state) {
      this.#states.set(key, (state = { steps, unconstrained: undefined, constrained: undefined }));
    }
    return state;
  }

  #add(next: number[], accepts?: Step['accepts'], needs = 0): number {
    return this.#steps.push({ accepts, needs, next }) - 1;
  }

  /** Gives the first step of `part`, which leads on to `next`. */
  #build(part: Part, next: number, constrained: boolean): number {
    switch (part.kind) {
      case 'character':
        return this.#add([next], part.accepts);
      case 'constraint':
        return constrained ? this.#add([next], undefined, this.#bitOf(part.constraint)) : next;
      case 'sequence':
        return (this.backward ? part.parts : part.parts.toReversed()).reduce(
          (rest, one) => this.#build(one, rest, constrained),
          next,
        );
      case 'choice':
        return this.#add(part.parts.map((one) => this.#build(one, next, constrained)));
      case 'group':
      case 'reference':
        return this.#build(part.body, next, constrained && part.kind === 'group');
      case 'repeat': {
        const { body, min, max } = part;
        let first = next;
        if (max === Infinity) {
          const loop = this.#add([next]);
          const round = this.#build(body, loop, constrained);
          this.#steps[loop].next.push(round);
          first = min === 0 ? loop : round;
        }
        for (let round = max === Infinity ? min - 1 : max; round > 0; round--) {
          first = this.#build(body, first, constrained);
          if (round > min) first = this.#add([first, next]);
        }
        return first;
      }
    }
  }

  #bitOf(constraint: Constraint): number {
    if (!this.constraints.includes(constraint)) this.constraints.push(constraint);
    if (this.constraints.length > constraintsMax) throw tooComplex();
    return 1 << this.constraints.indexOf(constraint);
  }
}

export function automatonOf(part: Part, backward: boolean, floating = false): Automaton {
  let variants = automata.get(part);
  if (!variants) automata.set(part, (variants = []));
  return (variants[(backward ? 2 : 0) + (floating ? 1 : 0)] ??= new Automaton(
    part,
    backward,
    floating,
  ));
}

/** Which of the positions where the automaton matches are kept. */
export type Wanted = 'first' | 'last' | 'all';

/** One reading of the text from a position up to a limit. It can stop and go on. */
export class Scan {
  /** The position that was found last, or -1. */
  found = -1;
  /** In the order of reading, if all are wanted. */
  readonly all: number[] = [];
  readonly #automaton: Automaton;
  readonly #subject: Subject;
  readonly #limit: number;
  readonly #wanted: Wanted;
  #at: number;
  #state: State;

  constructor(automaton: Automaton, subject: Subject, from: number, limit: number, wanted: Wanted) {
    this.#automaton = automaton;
    this.#subject = subject;
    this.#limit = limit;
    this.#wanted = wanted;
    this.#at = from;
    this.#state = automaton.start;
    effort.spent += effortPerScan;
  }

  /** True when it has ended, and false when a pause is due. */
  advance(): boolean {
    const automaton = this.#automaton;
    const { backward, constrainedInside } = automaton;
    const { text } = this.#subject;
    let at = this.#at;
    let state = this.#state;
    const limit = this.#limit;
    while (++effort.spent < stepsPerPause) {
      // The usual case in a loop of its own: known steps over ASCII, with nothing to note.
      if (!constrainedInside && at > 0 && at < text.length) {
        const from = at;
        const stop = backward
          ? Math.max(limit, at - stepsPerPause)
          : Math.min(limit, at + stepsPerPause);
        for (const step = backward ? -1 : 1; at !== stop; at += step) {
          const known = state.unconstrained;
          const unit = text.charCodeAt(backward ? at - 1 : at);
          const next = known && !known.matched && unit < asciiEnd ? known.ascii[unit] : undefined;
          if (!next) break;
          state = next;
        }
        effort.spent += Math.abs(at - from);
      }
      const holding = constrainedInside || at === 0 || at === text.length ? this.#holding(at) : 0;
      const closure = (holding === 0 && state.unconstrained) || automaton.close(state, holding);
      if (closure.matched) {
        this.found = at;
        if (this.#wanted === 'first') return true;
        if (this.#wanted === 'all') {
          checkElementCount(this.all.push(at));
          noteAllocation(24);
        }
      }
      if (at === limit || closure.steps.length === 0) return true;
      let code = text.charCodeAt(backward ? --at : at++);
      if (code < asciiEnd) {
        state = closure.ascii[code] ?? automaton.follow(closure, code);
        continue;
      }
      if ((code & 0xf800) === 0xd800) code = text.codePointAt(backward ? --at : at++ - 1) as number;
      state = automaton.follow(closure, code);
    }
    this.#at = at;
    this.#state = state;
    return false;
  }

  #holding(at: number): number {
    const { constraints } = this.#automaton;
    let bits = 0;
    for (let i = 0; i < constraints.length; i++) {
      if (constraints[i].holds(this.#subject, at)) bits |= 1 << i;
    }
    effort.spent += constraints.length * effortPerStep;
    return bits;
  }
}
