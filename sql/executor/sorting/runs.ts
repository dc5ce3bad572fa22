/** Sequences of sorted entries, and reading several as one. */
import type { Bytes } from '../../../engine/bytes.ts';
import { noteAllocation } from '../../memory.ts';
import type { Extent, ScratchFile } from '../scratch-file.ts';
import { compareEntries, Entries, wordBytes } from './entries.ts';

export const blockBytes = 16 * 1024;

/** Blocks of whole entries, in memory or in a file. It is written once, and then read once. */
export class Run {
  readonly #file: ScratchFile | undefined;
  readonly #blocks: (Bytes | Extent)[] = [];
  #read = 0;

  constructor(file?: ScratchFile) {
    this.#file = file;
  }

  /** Empties `block`. */
  write(block: Entries): void {
    if (block.length === 0) return;
    noteAllocation(block.length);
    this.#blocks.push(this.#file ? this.#file.append(block.take()) : block.take());
  }

  /** Leaves `block` empty at the end of the run. */
  read(block: Entries): void {
    block.length = 0;
    const stored = this.#blocks.at(this.#read);
    if (!stored) return;
    this.#blocks[this.#read++] = '';
    block.append(typeof stored === 'string' ? stored : (this.#file as ScratchFile).read(stored));
  }
}

/** Above every word of a key. */
const exhausted = 2 ** 32;

class Cursor {
  readonly block = new Entries(blockBytes + 1024);
  readonly rank: number;
  entry = 0;
  /** The key's first word, which settles most comparisons. */
  word = 0.5;
  readonly #run: Run;

  constructor(run: Run, rank: number) {
    this.#run = run;
    this.rank = rank;
    this.moveTo(0);
  }

  moveTo(entry: number): void {
    const { block } = this;
    this.entry = entry < block.length ? entry : 0;
    if (this.entry === 0) this.#run.read(block);
    this.word = block.length > 0 ? block.keyWord(this.entry, 0) : exhausted;
  }

  precedes(other: Cursor): boolean {
    if (this.word !== other.word || this.word === exhausted) return this.word < other.word;
    const order = compareEntries(this.block, this.entry, other.block, other.entry, wordBytes);
    return order === 0 ? this.rank < other.rank : order < 0;
  }
}

/** A tournament between runs. Of equal keys, that of the earlier run goes first. */
export class Merge {
  /** At each node of a binary tree, who lost the match there. Node 1 is the final. */
  readonly #losers: Cursor[];
  #winner: Cursor;

  constructor(runs: readonly Run[]) {
    const cursors = runs.map((run, rank) => new Cursor(run, rank));
    const winners = [...cursors, ...cursors];
    this.#losers = cursors;
    for (let node = runs.length - 1; node > 0; node--) {
      const [left, right] = [winners[2 * node], winners[2 * node + 1]];
      [winners[node], cursors[node]] = left.precedes(right) ? [left, right] : [right, left];
    }
    this.#winner = winners[1];
  }

  /** Appends about a block of the next entries, or of their rows alone. Gives their number. */
  fill(target: Entries, part: 'entries' | 'rows'): number {
    const losers = this.#losers;
    let winner = this.#winner;
    let count = 0;
    for (let read = 0; read < blockBytes && winner.word !== exhausted; count++) {
      const { block, entry } = winner;
      const end = block.end(entry);
      target.copy(block, part === 'rows' ? block.rowStart(entry) : entry, end);
      read += end - entry;
      winner.moveTo(end);
      for (let node = (losers.length + winner.rank) >> 1; node > 0; node >>= 1) {
        const rival = losers[node];
        if (!rival.precedes(winner)) continue;
        losers[node] = winner;
        winner = rival;
      }
    }
    this.#winner = winner;
    return count;
  }
}
