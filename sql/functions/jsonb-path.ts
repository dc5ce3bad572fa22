/**
 * Runs SQL/JSON paths. In lax mode an array stands for its items, a scalar for an array of itself,
 * and what is missing gives no items; in strict mode these are errors.
 */
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { elementBytes } from '../types/array-value.ts';
import { boolType, jsonbType, jsonpathType } from '../types/builtin.ts';
import { Decimal } from '../types/decimal.ts';
import { invalidParameter } from '../types/errors.ts';
import { checkJsonDepth } from '../types/json-scanner.ts';
import {
  isArray,
  isObject,
  isScalar,
  itemsOf,
  type Jsonb,
  type JsonbObject,
  jsonNull,
  kindOf,
} from '../types/jsonb-value.ts';
import { isPredicate, type JsonPath, type PathNode, type PathStep } from '../types/jsonpath.ts';
import type { Ordering, SqlType } from '../types/type.ts';
import { floatToNumeric } from './conversions.ts';
import { defineOptional, defineScalar, defineSet } from './define.ts';
import { compileRegex, Matcher } from './regex/matcher.ts';
import type { RegexOptions } from './regex/syntax.ts';
import { StepBudget, withoutPausing } from './step-budget.ts';

/** `null` is unknown. */
type Truth = boolean | null;

type Items = readonly Jsonb[];

interface Scope {
  readonly current: Jsonb;
  readonly last?: number;
}

const { compare } = jsonbType.ordering as Ordering<Jsonb>;

const comparisons: Record<string, (order: number) => boolean> = {
  '==': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

const arithmetic = {
  '+': 'add',
  '-': 'subtract',
  '*': 'multiply',
  '/': 'divide',
  '%': 'remainder',
} as const;

function compareItems(operator: string, left: Jsonb, right: Jsonb): Truth {
  if (operator === 'starts with')
    return typeof left === 'string' && typeof right === 'string' ? left.startsWith(right) : null;
  if (kindOf(left) !== kindOf(right))
    return left === jsonNull || right === jsonNull ? operator === '!=' : null;
  return isScalar(left) ? comparisons[operator](compare(left, right)) : null;
}

/** Errors that come from the data make a predicate unknown, and `silent` hides them. */
function unlessDataError<T>(compute: () => T): T | null {
  try {
    return compute();
  } catch (error) {
    if (error instanceof SqlError && /^22(?:03.|012|003)$/.test(error.code)) return null;
    throw error;
  }
}

function descendants(value: Jsonb, depth = 0, found: Jsonb[] = []): Jsonb[] {
  checkJsonDepth(depth);
  found.push(value);
  if (!isScalar(value)) for (const item of value.values()) descendants(item, depth + 1, found);
  return found;
}

function applyNumericMethod(name: string, item: Jsonb): Jsonb {
  const refuse = (reason: string): never => {
    throw new SqlError('22036', reason);
  };
  if (name === 'double' && typeof item === 'string') {
    const value = Decimal.parse(item.trim())?.toNumber() ?? NaN;
    if (Number.isFinite(value)) return floatToNumeric(value) as Decimal;
    refuse(
      'string argument of jsonpath item method .double() is not a valid representation of a double precision number',
    );
  }
  if (!(item instanceof Decimal)) {
    return refuse(
      `jsonpath item method .${name}() can only be applied to a ${name === 'double' ? 'string or ' : ''}numeric value`,
    );
  }
  return name === 'floor' || name === 'ceiling'
    ? item.round(0, name)
    : name === 'abs'
      ? item.abs()
      : item;
}

let lastFlags: { flags: string; options: RegexOptions } | undefined;

/** The same object for the same flags, which lets the last pattern be found at once. */
function regexOptions(flags: string): RegexOptions {
  if (flags === lastFlags?.flags) return lastFlags.options;
  if (/[^ismq]/.test(flags)) throw invalidParameter(`unsupported like_regex flags: "${flags}"`);
  const options = {
    ignoreCase: flags.includes('i'),
    stopsAtNewline: !flags.includes('s'),
    anchorsAtNewline: flags.includes('m'),
    literal: flags.includes('q'),
  };
  lastFlags = { flags, options };
  return options;
}

class PathRun {
  readonly #root: Jsonb;
  readonly #variables: JsonbObject;
  readonly #strict: boolean;
  readonly #budget = new StepBudget('jsonpath');

  constructor(root: Jsonb, variables: Jsonb, strict: boolean) {
    if (!isObject(variables)) {
      throw new SqlError('22023', '"vars" argument is not an object', {
        detail: 'Jsonpath parameters should be encoded as key-value pairs of "vars" object.',
      });
    }
    this.#root = root;
    this.#variables = variables;
    this.#strict = strict;
  }

  items(node: PathNode, scope: Scope): Items {
    if (isPredicate(node)) return [this.#truth(node, scope) ?? jsonNull];
    switch (node.kind) {
      case 'literal':
        return [node.value];
      case 'last':
        return [Decimal.of(scope.last as number)];
      case 'variable': {
        const value = this.#variables.get(node.name);
        if (value === undefined)
          throw new SqlError('42704', `could not find jsonpath variable "${node.name}"`);
        return [value];
      }
      case 'steps':
        return this.#follow(this.items(node.operand, scope), node.steps, scope);
      case 'unary':
        return this.#operands(node.operand, scope).map((item) => {
          if (item instanceof Decimal) return node.operator === '-' ? item.negate() : item;
          throw new SqlError(
            '2203B',
            `operand of unary jsonpath operator ${node.operator} is not a numeric value`,
          );
        });
      case 'binary': {
        const [left, right] = (['left', 'right'] as const).map((side) => {
          const [item, ...more] = this.#operands(node[side], scope);
          if (item instanceof Decimal && more.length === 0) return item;
          throw new SqlError(
            '22038',
            `${side} operand of jsonpath operator ${node.operator} is not a single numeric value`,
          );
        });
        return [left[arithmetic[node.operator as keyof typeof arithmetic]](right).checked()];
      }
      default:
        return [node.kind === '$' ? this.#root : scope.current];
    }
  }

  #spend(items: number): void {
    this.#budget.spend(items);
    noteAllocation(elementBytes * items);
  }

  /** `flatMap`, paid for from the budget. */
  #collect(items: Items, expand: (item: Jsonb) => Items): Items {
    const all: Jsonb[] = [];
    for (const item of items) {
      const found = expand(item);
      this.#spend(found.length + 1);
      if (items.length === 1) return found;
      for (const one of found) all.push(one);
    }
    return all;
  }

  #unwrap(items: Items): Items {
    if (this.#strict || !items.some(isArray)) return items;
    return this.#collect(items, (item) => (isArray(item) ? itemsOf(item) : [item]));
  }

  #operands(node: PathNode, scope: Scope): Items {
    return this.#unwrap(this.items(node, scope));
  }

  #follow(start: Items, steps: readonly PathStep[], scope: Scope): Items {
    let items = start;
    // After .** even strict mode passes over items that have the wrong shape.
    let forgiving = !this.#strict;
    const misfit = (code: string, message: string): Jsonb[] => {
      if (forgiving) return [];
      throw new SqlError(code, message);
    };
    for (const step of steps) {
      const takesArrays =
        step.kind === 'method'
          ? step.name === 'size' || step.name === 'type'
          : ['[*]', 'subscripts', '.**'].includes(step.kind);
      items = this.#collect(takesArrays ? items : this.#unwrap(items), (item) =>
        this.#step(step, item, scope, misfit),
      );
      forgiving ||= step.kind === '.**';
    }
    return items;
  }

  #step(
    step: PathStep,
    item: Jsonb,
    scope: Scope,
    misfit: (code: string, message: string) => Jsonb[],
  ): Items {
    const array = isArray(item) ? itemsOf(item) : this.#strict ? undefined : [item];
    switch (step.kind) {
      case 'key': {
        if (!isObject(item))
          return misfit('2203A', 'jsonpath member accessor can only be applied to an object');
        const value = item.get(step.name);
        return value === undefined
          ? misfit('2203A', `JSON object does not contain key "${step.name}"`)
          : [value];
      }
      case '.*':
        return isObject(item)
          ? [...item.values()]
          : misfit('2203C', 'jsonpath wildcard member accessor can only be applied to an object');
      case '.**':
        return descendants(item);
      case '[*]':
        return (
          array ??
          misfit('22039', 'jsonpath wildcard array accessor can only be applied to an array')
        );
      case 'filter':
        return this.#truth(step.condition, { current: item, last: scope.last }) ? [item] : [];
      case 'method':
        if (step.name === 'type') return [kindOf(item)];
        if (step.name !== 'size') return [applyNumericMethod(step.name, item)];
        return array
          ? [Decimal.of(array.length)]
          : misfit('22039', 'jsonpath item method .size() can only be applied to an array');
      case 'subscripts':
        if (!array)
          return misfit('22039', 'jsonpath array accessor can only be applied to an array');
        return step.ranges.flatMap((range) => {
          const [from, to = from] = range.map((bound) =>
            this.#subscript(bound, { ...scope, last: array.length - 1 }),
          );
          if (from < 0 || from > to || to >= array.length)
            misfit('22033', 'jsonpath array subscript is out of bounds');
          this.#spend(Math.max(Math.min(to - from, array.length), 0));
          return array.slice(Math.max(from, 0), Math.max(to + 1, 0));
        });
    }
  }

  #subscript(node: PathNode, scope: Scope): number {
    const [item, ...more] = this.items(node, scope);
    if (item instanceof Decimal && more.length === 0) return Math.trunc(item.toNumber());
    throw new SqlError('22033', 'jsonpath array subscript is not a single numeric value');
  }

  /** True if any is true, except that in strict mode one unknown makes the whole unknown. */
  #any(items: Items, test: (item: Jsonb) => Truth): Truth {
    this.#budget.spend(items.length);
    const deciding = this.#strict ? null : true;
    let result: Truth = false;
    for (const item of items) {
      const truth = test(item);
      if (truth === deciding) return truth;
      if (truth !== false) result = truth;
    }
    return result;
  }

  #truth(node: PathNode, scope: Scope): Truth {
    if (node.kind === 'regex') {
      const regex = compileRegex(node.pattern, regexOptions(node.flags));
      return unlessDataError(() =>
        this.#any(this.#operands(node.operand, scope), (item) =>
          typeof item === 'string'
            ? withoutPausing('like_regex', (pacing) => new Matcher(regex, item, pacing).test())
            : null,
        ),
      );
    }
    if (node.kind === 'unary') {
      if (node.operator === 'exists')
        return unlessDataError(() => this.items(node.operand, scope).length > 0);
      const truth = this.#truth(node.operand, scope);
      return node.operator === 'is unknown' ? truth === null : truth === null ? null : !truth;
    }
    const { operator, left, right } = node as Extract<PathNode, { kind: 'binary' }>;
    if (operator === '&&' || operator === '||') {
      const deciding = operator === '||';
      const first = this.#truth(left, scope);
      const second = first === deciding ? first : this.#truth(right, scope);
      return second === !deciding ? first : second;
    }
    return unlessDataError(() => {
      const [lefts, rights] = [this.#operands(left, scope), this.#operands(right, scope)];
      return this.#any(lefts, (a) => this.#any(rights, (b) => compareItems(operator, a, b)));
    });
  }
}

/** NULL if `silent` hid an error. */
function query(
  value: Jsonb,
  path: JsonPath,
  variables: Jsonb = new Map(),
  silent = false,
): Items | null {
  const run = (): Items =>
    new PathRun(value, variables, path.strict).items(path.root, { current: value });
  return silent ? unlessDataError(run) : run();
}

function exists(items: Items | null): Truth {
  return items && items.length > 0;
}

function match(items: Items | null, silent = false): Truth {
  if (items?.length === 1 && typeof items[0] === 'boolean') return items[0];
  if (silent || (items?.length === 1 && items[0] === jsonNull)) return null;
  throw new SqlError('22038', 'single boolean result is expected');
}

const required = [jsonbType, jsonpathType] as const;
const optional = [jsonbType, boolType] as const;

defineScalar('@?', required, boolType, (_, value, path) =>
  exists(query(value, path, undefined, true)),
);
defineScalar('@@', required, boolType, (_, value, path) =>
  match(query(value, path, undefined, true), true),
);
defineOptional('jsonb_path_exists', required, optional, boolType, (_, ...args) =>
  exists(query(...args)),
);
defineOptional('jsonb_path_match', required, optional, boolType, (_, ...args) =>
  match(query(...args), args[3]),
);
defineOptional(
  'jsonb_path_query_array',
  required,
  optional,
  jsonbType,
  (_, ...args) => query(...args) ?? [],
);
defineOptional(
  'jsonb_path_query_first',
  required,
  optional,
  jsonbType,
  (_, ...args) => query(...args)?.[0] ?? null,
);
for (let count = 0; count <= optional.length; count++) {
  const parameters: SqlType[] = [...required, ...optional.slice(0, count)];
  defineSet(
    'jsonb_path_query',
    parameters,
    jsonbType,
    (_, ...args) => query(...(args as Parameters<typeof query>)) ?? [],
  );
}
