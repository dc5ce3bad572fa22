/** The SQL/JSON path language: its syntax tree, parser and canonical text. */
import { SqlError, unsupported } from '../errors.ts';
import { Decimal } from './decimal.ts';
import { invalidInput, piecewise } from './errors.ts';
import { type Jsonb, jsonNull } from './jsonb-value.ts';
import { parseJsonb } from './jsonb-input.ts';
import { formatJsonb } from './jsonb-output.ts';
import { versionedBytes, versionedText } from './jsonb.ts';
import type { SqlType } from './type.ts';

export type PathStep =
  | { readonly kind: 'key' | 'method'; readonly name: string }
  | { readonly kind: '.*' | '.**' | '[*]' }
  | { readonly kind: 'subscripts'; readonly ranges: readonly (readonly PathNode[])[] }
  | { readonly kind: 'filter'; readonly condition: PathNode };

export type PathNode =
  | { readonly kind: '$' | '@' | 'last' }
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'literal'; readonly value: Jsonb }
  | { readonly kind: 'steps'; readonly operand: PathNode; readonly steps: readonly PathStep[] }
  | { readonly kind: 'unary'; readonly operator: string; readonly operand: PathNode }
  | {
      readonly kind: 'binary';
      readonly operator: string;
      readonly left: PathNode;
      readonly right: PathNode;
    }
  | {
      readonly kind: 'regex';
      readonly operand: PathNode;
      readonly pattern: string;
      readonly flags: string;
    };

export interface JsonPath {
  readonly strict: boolean;
  readonly root: PathNode;
}

const comparisonLevel = 2;
const signLevel = 5;
const levels = new Map(
  ['||', '&&', '==,!=,<,<=,>,>=,starts with', '+,-', '*,/,%'].flatMap((operators, level) =>
    operators.split(',').map((operator) => [operator, level] as const),
  ),
);
const methods = new Set(['type', 'size', 'double', 'abs', 'floor', 'ceiling']);
const words = new Map<string, Jsonb>([
  ['true', true],
  ['false', false],
  ['null', jsonNull],
]);
/** Bounds the depth of the tree, which is walked by recursion. */
const tokensMax = 2000;
const tokenPattern =
  /\$?"(?:\\.|[^"\\])*"|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[$\w\x80-\uffff][\w\x80-\uffff]*|\*\*|[=!<>]=|<>|&&|\|\||\S/gis;

/** Whether a node gives true, false or unknown rather than a sequence of items. */
export function isPredicate(node: PathNode): boolean {
  if (node.kind === 'binary') return (levels.get(node.operator) as number) <= comparisonLevel;
  return node.kind === 'regex' || (node.kind === 'unary' && !levels.has(node.operator));
}

class PathParser {
  readonly #tokens: string[];
  #at = 0;
  #filterDepth = 0;
  #subscriptDepth = 0;

  constructor(text: string) {
    this.#tokens = piecewise(text).match(tokenPattern) ?? [];
    if (this.#tokens.length === 0) throw invalidInput('jsonpath', text);
    if (this.#tokens.length > tokensMax)
      throw new SqlError('54001', 'jsonpath expression is too complex');
  }

  parse(): JsonPath {
    const strict = !this.#accept('lax') && this.#accept('strict');
    const root = this.#expression(0);
    if (this.#at < this.#tokens.length) this.#fail();
    return { strict, root };
  }

  #fail(): never {
    const token = this.#tokens[this.#at];
    throw new SqlError(
      '42601',
      `syntax error at ${token ? `or near "${token}"` : 'end'} of jsonpath input`,
    );
  }

  #accept(token: string): boolean {
    const found = this.#tokens[this.#at]?.toLowerCase() === token;
    if (found) this.#at++;
    return found;
  }

  #expect(token: string): void {
    if (!this.#accept(token)) this.#fail();
  }

  #take(pattern: RegExp): string | undefined {
    return pattern.test(this.#tokens[this.#at] ?? '') ? this.#tokens[this.#at++] : undefined;
  }

  #string(): string {
    return parseJsonb(this.#take(/^"./s) ?? this.#fail()) as string;
  }

  #checked(node: PathNode, predicate: boolean): PathNode {
    return isPredicate(node) === predicate ? node : this.#fail();
  }

  #enclosed(predicate: boolean): PathNode {
    this.#expect('(');
    const node = this.#checked(this.#expression(0), predicate);
    this.#expect(')');
    return node;
  }

  #expression(lowest: number): PathNode {
    let left = this.#operand();
    for (;;) {
      const token = this.#tokens[this.#at] ?? '';
      const operator = token === '<>' ? '!=' : token === 'starts' ? 'starts with' : token;
      const level = token === 'like_regex' ? comparisonLevel : levels.get(operator);
      if (level === undefined || level < lowest) return left;
      this.#checked(left, level < comparisonLevel);
      this.#at++;
      if (token === 'starts') this.#expect('with');
      left =
        token === 'like_regex'
          ? {
              kind: 'regex',
              operand: left,
              pattern: this.#string(),
              flags: this.#accept('flag') ? this.#string() : '',
            }
          : {
              kind: 'binary',
              operator,
              left,
              right: this.#checked(this.#expression(level + 1), level < comparisonLevel),
            };
    }
  }

  #operand(): PathNode {
    if (this.#accept('!'))
      return { kind: 'unary', operator: '!', operand: this.#checked(this.#operand(), true) };
    if (this.#accept('exists'))
      return { kind: 'unary', operator: 'exists', operand: this.#enclosed(false) };
    const sign = this.#take(/^[+-]$/);
    if (sign) {
      const operand = this.#checked(this.#operand(), false);
      if (operand.kind !== 'literal' || !(operand.value instanceof Decimal))
        return { kind: 'unary', operator: sign, operand };
      return sign === '+' ? operand : { kind: 'literal', value: operand.value.negate() };
    }
    const operand = this.#primary();
    if (isPredicate(operand) && this.#accept('is')) {
      this.#expect('unknown');
      return { kind: 'unary', operator: 'is unknown', operand };
    }
    const steps: PathStep[] = [];
    for (let step; (step = this.#step());) steps.push(step);
    return steps.length > 0 ? { kind: 'steps', operand, steps } : operand;
  }

  #primary(): PathNode {
    if (this.#accept('(')) {
      const inner = this.#expression(0);
      this.#expect(')');
      return inner;
    }
    const token = this.#take(/^(?:[$@]|".|\.?\d|(?:last|true|false|null)$)/s) ?? this.#fail();
    if (token === '@' && this.#filterDepth === 0)
      throw new SqlError('42601', '@ is not allowed in root expressions');
    if (token === 'last' && this.#subscriptDepth === 0)
      throw new SqlError('42601', 'LAST is allowed only in array subscripts');
    if (token === '$' || token === '@' || token === 'last') return { kind: token };
    if (token[0] === '$')
      return {
        kind: 'variable',
        name: token[1] === '"' ? (parseJsonb(token.slice(1)) as string) : token.slice(1),
      };
    return {
      kind: 'literal',
      value: words.get(token) ?? Decimal.parse(token) ?? parseJsonb(token),
    };
  }

  #step(): PathStep | undefined {
    if (this.#accept('[')) return this.#subscripts();
    if (this.#accept('?')) {
      this.#filterDepth++;
      const condition = this.#enclosed(true);
      this.#filterDepth--;
      return { kind: 'filter', condition };
    }
    if (!this.#accept('.')) return undefined;
    if (this.#accept('*')) return { kind: '.*' };
    if (this.#accept('**')) {
      if (this.#accept('{')) throw unsupported('a level range after ** in jsonpath');
      return { kind: '.**' };
    }
    const name = this.#take(/^[a-z_\x80-\uffff]/i);
    if (!name || !this.#accept('(')) return { kind: 'key', name: name ?? this.#string() };
    if (name === 'keyvalue' || name === 'datetime')
      throw unsupported(`jsonpath item method .${name}()`);
    if (!methods.has(name)) this.#fail();
    this.#expect(')');
    return { kind: 'method', name };
  }

  #subscripts(): PathStep {
    const ranges: PathNode[][] = [];
    this.#subscriptDepth++;
    if (!this.#accept('*')) {
      const bound = (): PathNode => this.#checked(this.#expression(0), false);
      do ranges.push([bound(), ...(this.#accept('to') ? [bound()] : [])]);
      while (this.#accept(','));
    }
    this.#subscriptDepth--;
    this.#expect(']');
    return ranges.length > 0 ? { kind: 'subscripts', ranges } : { kind: '[*]' };
  }
}

function formatStep(step: PathStep): string {
  switch (step.kind) {
    case 'key':
      return `.${JSON.stringify(step.name)}`;
    case 'method':
      return `.${step.name}()`;
    case 'filter':
      return `?(${formatNode(step.condition)})`;
    case 'subscripts':
      return `[${step.ranges.map((range) => range.map((bound) => formatNode(bound)).join(' to ')).join(',')}]`;
    default:
      return step.kind;
  }
}

/** An operator that binds no tighter than `level` gets parentheses. */
function formatNode(node: PathNode, level = -1): string {
  const enclose = (text: string, own: number): string => (own <= level ? `(${text})` : text);
  switch (node.kind) {
    case 'variable':
      return `$${JSON.stringify(node.name)}`;
    case 'literal':
      return formatJsonb(node.value);
    case 'steps': {
      const { operand } = node;
      const number = operand.kind === 'literal' && operand.value instanceof Decimal;
      return (
        (number ? `(${formatNode(operand)})` : formatNode(operand, signLevel)) +
        node.steps.map(formatStep).join('')
      );
    }
    case 'binary': {
      const own = levels.get(node.operator) as number;
      return enclose(
        `${formatNode(node.left, own)} ${node.operator} ${formatNode(node.right, own)}`,
        own,
      );
    }
    case 'regex': {
      const flags = node.flags && ` flag ${JSON.stringify(node.flags)}`;
      return enclose(
        `${formatNode(node.operand, signLevel)} like_regex ${JSON.stringify(node.pattern)}${flags}`,
        signLevel,
      );
    }
    case 'unary': {
      if (!isPredicate(node))
        return enclose(node.operator + formatNode(node.operand, signLevel), signLevel);
      const inner = `(${formatNode(node.operand)})`;
      return node.operator === '!'
        ? `!${inner}`
        : node.operator === 'exists'
          ? `exists ${inner}`
          : `${inner} is unknown`;
    }
    default:
      return node.kind;
  }
}

function output({ strict, root }: JsonPath): string {
  return (strict ? 'strict ' : '') + formatNode(root, signLevel);
}

export const jsonpathType: SqlType<JsonPath> = {
  oid: 4072,
  name: 'jsonpath',
  displayName: 'jsonpath',
  category: 'U',
  preferred: false,
  length: -1,
  input: (text) => new PathParser(text).parse(),
  output,
  receive: (bytes) => new PathParser(versionedText(bytes, 'jsonpath')).parse(),
  send: (path) => versionedBytes(output(path)),
};
