/**
 * Finds the tokens that PostgreSQL's default parser finds: words, numbers, hosts, addresses, URLs and
 * paths. Indexes hold the results, so they must not change.
 *
 * Methods named `…End` say where such a token would end, and give zero if there is none.
 */
import { noteWork } from '../../overrun.ts';
import { blank } from '../../types/lexeme-reader.ts';

/**
 * A `word` has only letters, and a `name` is any other run, host, address or path. A `whole` is a URL or
 * a hyphenated word, and its parts follow it. `markup` is an entity or a protocol. All that is in a
 * `<script>` or `<style>` is a `gap`.
 */
export type TokenKind =
  'word' | 'name' | 'number' | 'whole word' | 'whole name' | 'tag' | 'markup' | 'gap';
export type TakeToken = (token: string, kind: TokenKind) => void;

const letters = String.raw`\p{Alphabetic}\p{Nd}`;
/** These go on with a word, but do not begin one. */
const marks = String.raw`\p{Mn}\p{Me}\u0f3e\u0f3f\u1b44\u1baa\ua953`;
const blanks = blank.source.slice(1, -1);

type WordPattern =
  'alphanumeric' | 'wordEnd' | 'gapEnd' | 'nameEnd' | 'nextPart' | 'hyphenBeforeWord';

let wordPatterns: Record<WordPattern, RegExp> | undefined;

/** On first use, since Unicode's classes take a while to look up. */
function makeWordPatterns(): Record<WordPattern, RegExp> {
  return {
    alphanumeric: new RegExp(`[${letters}]`, 'uy'),
    wordEnd: new RegExp(`[^${letters}${marks}]|$`, 'ug'),
    gapEnd: new RegExp(`[${letters}<+&/-]|$`, 'ug'),
    nameEnd: new RegExp(`[^${letters}:_.-]|$`, 'ug'),
    /** After a hyphen, anything but digits alone. */
    nextPart: new RegExp(String.raw`-(?:\d+[${marks}]|\d*(?!\d)[${letters}])`, 'uy'),
    hyphenBeforeWord: new RegExp(`-(?=[${letters}${marks}])`, 'uy'),
  };
}

const patterns = {
  /** Most of any prose, and no other token can begin so. */
  plainWord: /[a-z]+(?=[ \n,;!?)"']|\. |$)/iy,
  plainGap: /[ \n,;!?)"']+(?=[a-z])/iy,
  scientific: /\d+e[+-]?\d+/iy,
  number: /[+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?/iy,
  version: /\d+\.\d+\.\d[\d.]*?(?=\.(?!\d)|[^\d.]|$)/y,
  label: /[a-z\d]+/iy,
  port: /:\d+/y,
  urlPath: /\/[!#-;=?-[\]_a-z~]+/y,
  protocol: /[a-z]+:\/\//iy,
  fileName: /[.~]?\w[\w.-]*?(?=\.(?!\w)|[^\w.-]|$)/y,
  parentDirectory: new RegExp(String.raw`\.\.(?=[/${blanks}]|$)`, 'y'),
  entityStart: /&[a-z:_]/iy,
  numericEntity: /&#(?:\d+|x[\da-f]+);/iy,
  tagStart: /<(?:\/[a-z]|[a-z:_])/iy,
  declarationStart: /<(?:![dD]|\?x)/y,
  attributes: new RegExp(String.raw`[\w=#/:.&?%~${blanks}-]*`, 'y'),
};

export function tokenize(text: string, take: TakeToken): void {
  new Tokenizer(text, take).run();
}

class Tokenizer {
  readonly #text: string;
  readonly #take: TakeToken;
  readonly #words = (wordPatterns ??= makeWordPatterns());
  #isInScript = false;
  /** Searches that have failed up to here need not be made again. */
  #noHostBefore = 0;
  #noPathBefore = 0;
  #noCommentEnd = false;

  constructor(text: string, take: TakeToken) {
    this.#text = text;
    this.#take = take;
  }

  run(): void {
    for (let at = 0; at < this.#text.length; noteWork(256)) at = this.#step(at);
  }

  /** Reads one token, or the gap before the next. */
  #step(at: number): number {
    const text = this.#text;
    const tagEnd = text[at] === '<' ? this.#tagEnd(at) : 0;
    if (tagEnd) return this.#emit(at, tagEnd, 'tag');
    if (this.#isInScript) return this.#emit(at, this.#find(/<|$/g, at + 1), 'gap');
    const plainEnd =
      this.#emit(at, this.#match(patterns.plainWord, at), 'word') ||
      this.#emit(at, this.#match(patterns.plainGap, at), 'gap');
    if (plainEnd) return plainEnd;
    if (this.#match(this.#words.alphanumeric, at)) return this.#alphanumeric(at);
    let end = 0;
    if (text[at] === '&') end = this.#emit(at, this.#entityEnd(at), 'markup');
    else if (text[at] === '-' || text[at] === '+') {
      // A version has no sign.
      if (this.#match(patterns.version, at + 1)) return this.#emit(at, at + 1, 'gap');
      end = this.#emit(at, this.#match(patterns.number, at), 'number');
    } else if (text[at] === '/') end = this.#emit(at, this.#pathEnd(at + 1));
    else if (this.#match(/~|\.[./]/y, at)) end = this.#emit(at, this.#pathEnd(at));
    return end || this.#emit(at, this.#find(this.#words.gapEnd, at + 1), 'gap');
  }

  #alphanumeric(start: number): number {
    const text = this.#text;
    const end = this.#find(this.#words.wordEnd, start);
    const word = text.slice(start, end);
    const isWord = !/\d/.test(word);
    const isAscii = this.#match(patterns.label, start) === end;
    const isNumber = !isWord && !/\D/.test(word);
    const special =
      this.#emit(start, this.#match(patterns.scientific, start), 'number') ||
      this.#address(start) ||
      ((isAscii || !isWord) && this.#emit(start, this.#emailEnd(end)));
    if (special) return special;
    if (isNumber) {
      const numberEnd = this.#match(patterns.version, start) || this.#match(patterns.number, start);
      if (numberEnd > end) return this.#emit(start, numberEnd, 'number');
    }
    if ((isAscii || !isWord) && (text[end] === '/' || (!isNumber && this.#match(/\.\w/y, end)))) {
      const pathEnd = this.#pathEnd(text[end] === '/' ? end + 1 : end);
      if (pathEnd) return this.#emit(start, pathEnd);
    }
    return (
      (text[end] === ':' && this.#emit(start, this.#match(patterns.protocol, start), 'markup')) ||
      (!isNumber && this.#compound(start, end)) ||
      this.#emit(start, end, isNumber ? 'number' : isWord ? 'word' : 'name')
    );
  }

  /** An email address, a URL or a host. */
  #address(start: number): number {
    if (start < this.#noHostBefore) return 0;
    const { hostEnd, labelsEnd } = this.#labels(start);
    const emailEnd = this.#emailEnd(labelsEnd);
    if (emailEnd) return this.#emit(start, emailEnd);
    if (!hostEnd) this.#noHostBefore = labelsEnd;
    const urlEnd = hostEnd && this.#match(patterns.urlPath, hostEnd);
    this.#emit(start, urlEnd, 'whole name');
    this.#emit(start, hostEnd);
    return this.#emit(hostEnd, urlEnd) || hostEnd;
  }

  /** Labels joined by `.`, `-` or `_`. A host ends with the last that could be a top-level domain. */
  #labels(start: number): { hostEnd: number; labelsEnd: number } {
    const text = this.#text;
    let [hostEnd, labelsEnd] = [0, start];
    for (let at = start, end; (end = this.#match(patterns.label, at)); at = end + 1) {
      labelsEnd = end;
      const isDomain = at > start && text[at - 1] === '.' && end - at > 1;
      if (isDomain && !/\d/.test(text.slice(at, end))) hostEnd = end;
      if (text[end] !== '.' && text[end] !== '-' && text[end] !== '_') break;
    }
    noteWork(labelsEnd - start);
    return { hostEnd: hostEnd && (this.#match(patterns.port, hostEnd) || hostEnd), labelsEnd };
  }

  #emailEnd(at: number): number {
    if (this.#text[at] !== '@' || this.#match(patterns.scientific, at + 1)) return 0;
    return this.#labels(at + 1).hostEnd;
  }

  /** From the start of a name in the path. `.` and `~` may stand for a directory, but not last. */
  #pathEnd(start: number): number {
    if (start < this.#noPathBefore) return 0;
    let [end, at] = [0, start];
    for (; ; at++) {
      const nameEnd =
        this.#match(patterns.fileName, at) || this.#match(patterns.parentDirectory, at);
      if (nameEnd) at = end = nameEnd;
      else if (this.#match(/[.~]\//y, at)) at++;
      else break;
      if (this.#text[at] !== '/') break;
    }
    if (!end) this.#noPathBefore = at;
    return end;
  }

  #compound(start: number, firstEnd: number): number {
    const text = this.#text;
    let end = firstEnd;
    while (this.#match(this.#words.nextPart, end)) end = this.#find(this.#words.wordEnd, end + 1);
    if (end === firstEnd) return 0;
    this.#emit(start, end, /\d/.test(text.slice(start, end)) ? 'whole name' : 'whole word');
    for (let at = start; at < end; at++) {
      const partEnd = this.#find(this.#words.wordEnd, at);
      at = this.#emit(at, partEnd, /\d/.test(text.slice(at, partEnd)) ? 'name' : 'word');
      if (at < end) this.#emit(at, at + 1, 'gap');
    }
    // A number that follows is not negative.
    return this.#emit(end, this.#match(this.#words.hyphenBeforeWord, end), 'gap') || end;
  }

  #entityEnd(at: number): number {
    if (!this.#match(patterns.entityStart, at)) return this.#match(patterns.numericEntity, at);
    return this.#match(/;/y, this.#find(this.#words.nameEnd, at + 1));
  }

  #tagEnd(start: number): number {
    const text = this.#text;
    if (text.startsWith('<!--', start)) {
      const end = this.#noCommentEnd ? -1 : text.indexOf('-->', start + 4);
      this.#noCommentEnd = end < 0;
      return end < 0 ? 0 : end + 3;
    }
    const declared = this.#match(patterns.declarationStart, start);
    if (declared) return this.#attributesEnd(declared);
    if (!this.#match(patterns.tagStart, start)) return 0;
    const nameEnd = this.#find(this.#words.nameEnd, start + 2);
    if (text[nameEnd] !== '>' && !blank.test(text.charAt(nameEnd))) {
      return this.#match(/\/>/y, nameEnd);
    }
    const script = /^<(\/?)(?:script|style)$/i.exec(text.slice(start, nameEnd));
    if (script) this.#isInScript = script[1] === '';
    return this.#attributesEnd(nameEnd);
  }

  #attributesEnd(start: number): number {
    const text = this.#text;
    for (let at = start; ; at++) {
      at = this.#match(patterns.attributes, at);
      const quote = text[at];
      if (quote !== '"' && quote !== "'") return quote === '>' ? at + 1 : 0;
      for (at++; text[at] !== quote; at += text[at] === '\\' ? 2 : 1) {
        noteWork(1);
        if (at >= text.length) return 0;
      }
    }
  }

  /** Gives `end` back. With zero there is no token. */
  #emit(start: number, end: number, kind: TokenKind = 'name'): number {
    if (end) this.#take(this.#text.slice(start, end), kind);
    return end;
  }

  /** Where a sticky pattern ends, or zero. */
  #match(pattern: RegExp, at: number): number {
    pattern.lastIndex = at;
    return pattern.test(this.#text) ? pattern.lastIndex : 0;
  }

  /** Where a global pattern next begins. Unlike a repetition, this takes no stack. */
  #find(pattern: RegExp, at: number): number {
    pattern.lastIndex = at;
    return Math.max(pattern.exec(this.#text)?.index ?? this.#text.length, at);
  }
}
