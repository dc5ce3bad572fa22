/**
 * Turns JSON text into the stored form of `jsonb`, without making an object for any value. That form
 * has sizes first and keys in order, so one pass lists the values and a second one writes them.
 */
import { SqlError } from '../errors.ts';
import { requireMemory } from '../memory.ts';
import { Decimal } from './decimal.ts';
import { checkLength } from './errors.ts';
import { JsonScanner } from './json-scanner.ts';
import { appendHeader, packedSize, tags, unpackJsonb } from './jsonb-storage.ts';
import type { Jsonb } from './jsonb-value.ts';
import { TextBuilder } from './text-builder.ts';
import { compareUnits, utf8Length } from './unicode.ts';

/**
 * The fields of a node. A scalar's body starts in the text, or is the rewritten one at `~start`. A
 * container's starts with a node, and `next` leads on to its other items, or keys. The node after
 * a key is its value.
 */
const tag = 0;
const start = 1;
const size = 2;
const next = 3;
const nodeFields = 4;
/** Until a key has its place, this holds its length in UTF-8. */
const keyBytes = next;
const noNode = -1;
const insertedKeysMax = 16;
/** Eight characters make a number such as 1e100000, which takes 20 ms at each use. */
const longDigitsMin = 1000;
const longDigitsMax = 1_000_000;

const sharedNodes = new Int32Array(1024 * nodeFields);

export function parseJsonb(text: string): Jsonb {
  return unpackJsonb(new JsonbParser(text).parse());
}

class JsonbParser {
  readonly #text: string;
  readonly #scanner: JsonScanner;
  readonly #rewritten: string[] = [];
  #nodes = sharedNodes;
  #used = 0;
  #longDigits = 0;

  constructor(text: string) {
    this.#text = text;
    this.#scanner = new JsonScanner(text);
  }

  parse(): string {
    const root = this.#value();
    this.#scanner.finish();
    const packed = new TextBuilder();
    this.#write(root, packed);
    return packed.finish();
  }

  #value(): number {
    const scanner = this.#scanner;
    const { code } = scanner;
    if (code === tags.string) return this.#string();
    if (code === tags.array) return this.#array();
    if (code === tags.object) return this.#object();
    const { tokenStart, tokenEnd, isPlain } = scanner;
    scanner.skipScalar();
    if (code === tags.null || code === tags.true || code === tags.false)
      return this.#add(code, 0, 0);
    if (isPlain) return this.#add(tags.number, tokenStart, tokenEnd - tokenStart);
    const number = Decimal.parse(this.#text.slice(tokenStart, tokenEnd)) as Decimal;
    const printed = number.toString();
    if (printed.length > longDigitsMin) this.#countDigits(printed.length);
    return this.#addRewritten(tags.number, printed);
  }

  #countDigits(count: number): void {
    if ((this.#longDigits += count) <= longDigitsMax) return;
    throw new SqlError(
      '54000',
      `the long numbers in a JSON value may have ${longDigitsMax} digits together`,
    );
  }

  #string(): number {
    const scanner = this.#scanner;
    if (!scanner.isPlain) return this.#addRewritten(tags.string, scanner.string());
    const node = this.#add(
      tags.string,
      scanner.tokenStart + 1,
      scanner.tokenEnd - scanner.tokenStart - 2,
    );
    scanner.skipScalar();
    return node;
  }

  #array(): number {
    const array = this.#add(tags.array, noNode, 0);
    let link = array + start;
    for (let more = this.#scanner.open(); more; more = this.#scanner.proceed(tags.array)) {
      const item = this.#value();
      this.#nodes[link] = item;
      link = item + next;
      this.#grow(array, item);
    }
    return array;
  }

  #object(): number {
    const scanner = this.#scanner;
    const object = this.#add(tags.object, noNode, 0);
    const keys: number[] = [];
    for (let more = scanner.open(); more; more = scanner.proceed(tags.object)) {
      scanner.expectKey(keys.length === 0);
      const key = this.#string();
      scanner.skipColon();
      this.#value();
      this.#insertKey(keys, key);
    }
    if (keys.length > insertedKeysMax) keys.sort((left, right) => this.#compareKeys(left, right));
    const nodes = this.#nodes;
    let link = object + start;
    for (let at = 0; at < keys.length; at++) {
      const key = keys[at];
      // The last of a repeated key wins.
      if (at + 1 < keys.length && this.#compareKeys(key, keys[at + 1]) === 0) continue;
      nodes[link] = key;
      link = key + next;
      this.#grow(object, key);
      this.#grow(object, key + nodeFields);
    }
    nodes[link] = noNode;
    return object;
  }

  #insertKey(keys: number[], key: number): void {
    const nodes = this.#nodes;
    const from = this.#offset(key);
    nodes[key + keyBytes] = utf8Length(this.#source(key), from, from + nodes[key + size]);
    let at = keys.length;
    if (at < insertedKeysMax) {
      for (; at > 0 && this.#compareKeys(keys[at - 1], key) > 0; at--) keys[at] = keys[at - 1];
    }
    keys[at] = key;
  }

  #compareKeys(left: number, right: number): number {
    const nodes = this.#nodes;
    const longer = nodes[left + keyBytes] - nodes[right + keyBytes];
    if (longer !== 0) return longer;
    const one = this.#source(left);
    const other = this.#source(right);
    for (
      let at = this.#offset(left), to = this.#offset(right), end = at + nodes[left + size];
      at < end;
      at++, to++
    ) {
      const order = compareUnits(one.charCodeAt(at), other.charCodeAt(to));
      if (order !== 0) return order;
    }
    return 0;
  }

  #source(node: number): string {
    const at = this.#nodes[node + start];
    return at < 0 ? this.#rewritten[~at] : this.#text;
  }

  #offset(node: number): number {
    return Math.max(this.#nodes[node + start], 0);
  }

  #grow(container: number, part: number): void {
    const nodes = this.#nodes;
    checkLength((nodes[container + size] += packedSize(nodes[part + tag], nodes[part + size])));
  }

  #addRewritten(nodeTag: number, body: string): number {
    return this.#add(nodeTag, ~(this.#rewritten.push(body) - 1), body.length);
  }

  #add(nodeTag: number, bodyStart: number, bodySize: number): number {
    const node = this.#used;
    if (node === this.#nodes.length) {
      requireMemory(this.#nodes.byteLength);
      const larger = new Int32Array(2 * node);
      larger.set(this.#nodes);
      this.#nodes = larger;
    }
    const nodes = this.#nodes;
    nodes[node + tag] = nodeTag;
    nodes[node + start] = bodyStart;
    nodes[node + size] = bodySize;
    nodes[node + next] = noNode;
    this.#used += nodeFields;
    return node;
  }

  #write(node: number, packed: TextBuilder): void {
    const nodes = this.#nodes;
    const nodeTag = nodes[node + tag];
    appendHeader(packed, nodeTag, nodes[node + size]);
    if (nodeTag === tags.array || nodeTag === tags.object) {
      for (let part = nodes[node + start]; part !== noNode; part = nodes[part + next]) {
        this.#write(part, packed);
        if (nodeTag === tags.object) this.#write(part + nodeFields, packed);
      }
    } else {
      const from = this.#offset(node);
      packed.append(this.#source(node), from, from + nodes[node + size]);
    }
  }
}
