/** `tsquery`: a tree of operators over words. */
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { toBuffer } from './bytea.ts';
import { invalidParameter } from './errors.ts';
import { encodeInteger, sendInt4 } from './integer.ts';
import { FieldReader, uint16 } from './lexeme-fields.ts';
import {
  checkLexeme,
  LexemeReader,
  quoteLexeme,
  valueBytesMax,
  weightLetters,
} from './lexeme-reader.ts';
import { orderingByKey } from './ordering.ts';
import type { SqlType } from './type.ts';
import { toUtf8, utf8Length } from './unicode.ts';

export interface Term {
  readonly kind: 'term';
  readonly word: string;
  /** A bit for each weight that matches. With none, all do. */
  readonly weights: number;
  readonly isPrefix: boolean;
}

export interface Operation {
  readonly kind: 'not' | 'and' | 'or' | 'phrase';
  readonly operands: readonly QueryNode[];
  /** Zero unless it is a phrase. */
  readonly distance: number;
  readonly depth: number;
  readonly bytes: number;
}

export type QueryNode = Term | Operation;

/** A query, or a part of one that is being built. Without a `root` it has no words. */
export interface Query {
  readonly root?: QueryNode;
  /** How many stop words were left out at either end. A phrase around it has to step over them. */
  readonly before?: number;
  readonly after?: number;
}

const depthMax = 2000;
const distanceMax = 2 ** 14;
/** By their number in the binary format, less one. */
const kinds = ['not', 'and', 'or', 'phrase'] as const;
const precedences = { or: 1, and: 2, phrase: 3, not: 4 };

function checkDepth(depth: number): number {
  if (depth <= depthMax) return depth;
  throw new SqlError('54001', 'tsquery is too complex', {
    detail: `Its operators may be ${depthMax} levels deep.`,
  });
}

export function checkDistance(distance: number): number {
  if (distance >= 0 && distance <= distanceMax) return distance;
  throw invalidParameter(
    `distance in phrase operator must be an integer value between zero and ${distanceMax} inclusive`,
  );
}

const bytesOf = (node: QueryNode): number =>
  node.kind === 'term' ? utf8Length(node.word) + 1 : node.bytes;

function operation(kind: Operation['kind'], operands: QueryNode[], distance = 0): Operation {
  const depths = operands.map((node) => (node.kind === 'term' ? 0 : node.depth));
  // A negation counts as a byte, so that this limits the number of nodes too.
  const bytes = operands.reduce((sum, node) => sum + bytesOf(node), Number(kind === 'not'));
  if (bytes > valueBytesMax) throw new SqlError('54000', 'tsquery is too large');
  noteAllocation(256);
  checkDistance(distance);
  return { kind, operands, distance, bytes, depth: checkDepth(1 + Math.max(...depths)) };
}

export function negated(query: Query): Query {
  return query.root ? { ...query, root: operation('not', [query.root]) } : query;
}

/** A side without words drops out. Only a phrase has a `distance`. */
export function joined(
  kind: 'and' | 'or' | 'phrase',
  left: Query,
  right: Query,
  distance = 0,
): Query {
  const [leftEnd, rightStart] = [left.after ?? 0, right.before ?? 0];
  if (kind !== 'phrase') {
    if (left.root && right.root) return { root: operation(kind, [left.root, right.root]) };
    return left.root || (!right.root && leftEnd > rightStart) ? left : right;
  }
  const gap = leftEnd + distance + rightStart;
  const root = left.root && right.root && operation(kind, [left.root, right.root], gap);
  return {
    root: root ?? left.root ?? right.root,
    before: left.root ? left.before : gap,
    after: right.root ? right.after : gap,
  };
}

/** Each node before its operands, and the right one first, as in the binary format. */
export function nodesOf({ root }: Query): QueryNode[] {
  const nodes: QueryNode[] = [];
  for (const pending = root ? [root] : []; pending.length > 0;) {
    const node = pending.pop() as QueryNode;
    nodes.push(node);
    if (node.kind !== 'term') pending.push(...node.operands);
  }
  noteAllocation(64 * nodes.length);
  return nodes;
}

const operatorPattern = /&|\||<(?:-|(\d+))>/y;

/** `expand` says what stands for each word that is written. */
export function parseQuery(text: string, expand: (term: Term) => Query): Query {
  const reader: LexemeReader = new LexemeReader(text, 'tsquery');

  function operand(depth: number): Query {
    const next = reader.peek() ?? reader.fail('no operand');
    if (reader.take(/!/y)) return negated(operand(checkDepth(depth + 1)));
    if (reader.take(/\(/y)) {
      const inner = expression(0, checkDepth(depth + 1));
      return reader.take(/\)/y) ? inner : reader.fail();
    }
    if (':&|)<'.includes(next)) reader.fail();
    const word = reader.lexeme(':!&|()<');
    const marks = reader.take(/:[a-d*]*/iy)?.[0].toUpperCase() ?? '';
    const weights = [...weightLetters].reduce(
      (bits, letter, weight) => bits | (Number(marks.includes(letter)) << weight),
      0,
    );
    return expand({ kind: 'term', word, weights, isPrefix: marks.includes('*') });
  }

  /** As far as its operators bind tighter than `precedence`. */
  function expression(precedence: number, depth: number): Query {
    for (let left = operand(depth); ;) {
      const next = reader.peek();
      const kind = next === '&' ? 'and' : next === '|' ? 'or' : next === '<' && 'phrase';
      if (!kind || precedences[kind] <= precedence) return left;
      const [, digits = 1] = reader.take(operatorPattern) ?? reader.fail();
      const distance = checkDistance(Number(digits));
      left = joined(kind, left, expression(precedences[kind], depth), distance);
    }
  }

  if (reader.peek() === undefined) return {};
  const { root } = expression(0, 0);
  return reader.peek() === undefined ? { root } : reader.fail();
}

/** In parentheses if it binds less tightly than `precedence`. */
function print(node: QueryNode, precedence: number): string {
  if (node.kind === 'term') {
    const letters = [...weightLetters].filter((_, weight) => node.weights & (1 << weight));
    const marks = (node.isPrefix ? '*' : '') + letters.toReversed().join('');
    return quoteLexeme(node.word) + (marks && `:${marks}`);
  }
  const { kind, operands, distance } = node;
  const own = precedences[kind];
  const left = print(operands[0], own);
  if (kind === 'not') return `!${left}`;
  const sign = kind === 'and' ? '&' : kind === 'or' ? '|' : `<${distance === 1 ? '-' : distance}>`;
  const text = `${left} ${sign} ${print(operands[1], kind === 'phrase' ? own + 1 : own)}`;
  return own < precedence ? `( ${text} )` : text;
}

const tags = { term: 1, operation: 2 };

function send(query: Query): Buffer {
  const parts = nodesOf(query).map((node) =>
    node.kind === 'term'
      ? `${String.fromCharCode(tags.term, node.weights, Number(node.isPrefix))}${toUtf8(node.word)}\0`
      : String.fromCharCode(tags.operation, kinds.indexOf(node.kind) + 1) +
        (node.kind === 'phrase' ? uint16(node.distance) : ''),
  );
  return Buffer.concat([sendInt4(parts.length), toBuffer(parts.join(''))]);
}

function receive(bytes: Buffer): Query {
  const reader: FieldReader = new FieldReader(bytes);
  let unread = reader.integer(4);
  function readNode(depth: number): QueryNode {
    unread--;
    const [tag, detail] = [reader.integer(1), reader.integer(1)];
    if (tag === tags.term && detail < 2 ** weightLetters.length) {
      const isPrefix = reader.integer(1) !== 0;
      return { kind: 'term', word: reader.lexeme(), weights: detail, isPrefix };
    }
    const kind = (tag === tags.operation && kinds[detail - 1]) || reader.fail();
    const distance = kind === 'phrase' ? reader.integer(2) : 0;
    const last = readNode(checkDepth(depth + 1));
    return operation(kind, kind === 'not' ? [last] : [readNode(depth + 1), last], distance);
  }
  const root = unread > 0 ? readNode(0) : undefined;
  reader.finish();
  return unread === 0 ? { root } : reader.fail();
}

/** PostgreSQL's old CRC-32, which shifts the wrong way for its table. */
function checksumOf(bytes: string): number {
  let sum = -1;
  for (const byte of toBuffer(bytes)) {
    let entry = (sum >>> 24) ^ byte;
    for (let bit = 0; bit < 8; bit++) entry = (entry >>> 1) ^ (entry & 1 ? 0xedb88320 : 0);
    sum = entry ^ (sum << 8);
  }
  return ~sum;
}

/** PostgreSQL's order, to which weights and prefixes make no difference. */
function encodeKey(query: Query): string {
  const nodes = nodesOf(query);
  const keyOf = (node: QueryNode): string => {
    if (node.kind === 'term') {
      const bytes = toUtf8(node.word);
      return `4${encodeInteger(~checksumOf(bytes))}${bytes}\0`;
    }
    const operands = node.operands.map(keyOf).reduce((left, right) => right + left);
    return `${3 - kinds.indexOf(node.kind)}${operands}${uint16(~node.distance)}`;
  };
  const size = nodes.reduce((sum, node) => sum + (node.kind === 'term' ? bytesOf(node) : 0), 0);
  return encodeInteger(nodes.length) + encodeInteger(size) + (query.root ? keyOf(query.root) : '');
}

export const tsqueryType: SqlType<Query> = {
  oid: 3615,
  name: 'tsquery',
  displayName: 'tsquery',
  category: 'U',
  preferred: false,
  length: -1,
  input: (text) =>
    parseQuery(text, (term) => ({ root: { ...term, word: checkLexeme(term.word) } })),
  output: ({ root }) => (root ? print(root, 0) : ''),
  receive,
  send,
  ordering: orderingByKey(encodeKey),
};
