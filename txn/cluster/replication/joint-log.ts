/**
 * A small transaction across nodes commits with one append, to its gateway's joint log. The entry
 * holds the writes of every site, and lands only if none of those has been fenced. Until then each
 * site keeps the locks and a reservation in memory, so there is nothing to resolve afterwards.
 */
import type { Bytes } from '../../../engine/bytes.ts';
import {
  Decoder,
  encodeBytes,
  encodeList,
  encodeTimestamp,
  encodeUint,
} from '../../../engine/codec.ts';
import type { Done } from '../../../engine/commit-log.ts';
import type { Environment } from '../../../engine/environment.ts';
import { decodeMutations, encodeMutations } from '../../../engine/mutation.ts';
import type { JointCommit, JointLog, Share } from '../../coordinator/services.ts';
import { LocksLostError } from '../../errors.ts';
import { sameSite, type Site } from '../../requests.ts';
import type { LogWriter } from './log-writer.ts';

interface Pending {
  readonly entry: Bytes;
  readonly shares: readonly Share[];
  readonly done: Done;
}

/** A larger one would hold up the small ones behind it, and its sites' readers. */
const commitBytesMax = 1 << 16;

/** Commits that arrive during an append share the next one. */
export class JointLogWriter implements JointLog {
  readonly counters = { joint_commits: 0, joint_appends: 0 };
  readonly bytesMax: number;
  readonly #environment: Environment;
  readonly #writer: LogWriter;
  readonly #onFatal: (error: Error) => void;
  #queue: Pending[] = [];
  #isBusy = false;

  constructor(environment: Environment, writer: LogWriter, onFatal: (error: Error) => void) {
    this.#environment = environment;
    this.#writer = writer;
    this.#onFatal = onFatal;
    this.bytesMax = Math.min(commitBytesMax, writer.partBytes);
  }

  append(commit: JointCommit, done: Done): void {
    this.#queue.push({ entry: encodeCommit(commit), shares: commit.shares, done });
    this.#schedule();
  }

  #schedule(): void {
    if (this.#isBusy || this.#queue.length === 0) return;
    this.#isBusy = true;
    this.#environment.defer(this.#flush);
  }

  readonly #flush = (): void => {
    const sites: Site[] = [];
    let part = '';
    let count = 0;
    for (const { entry, shares } of this.#queue) {
      if (count > 0 && part.length + entry.length > this.#writer.partBytes) break;
      part += entry;
      count++;
      for (const { site } of shares) if (!isAmong(sites, site)) sites.push(site);
    }
    const batch = this.#queue.splice(0, count);
    this.#writer.appendToJointLog(part, sites, (error, fenced) => {
      if (error) this.#onFatal(error);
      if (fenced.length > 0) this.#sortOut(batch, fenced);
      else {
        this.counters.joint_appends++;
        this.counters.joint_commits += count;
        for (const { done } of batch) done(error);
      }
      this.#isBusy = false;
      this.#schedule();
    });
  };

  /** Nothing has landed. The commits that needed none of the fenced sites go again. */
  #sortOut(batch: readonly Pending[], fenced: readonly Site[]): void {
    const isLost = ({ shares }: Pending): boolean =>
      shares.some(({ site }) => isAmong(fenced, site));
    this.#queue = [...batch.filter((pending) => !isLost(pending)), ...this.#queue];
    for (const { done } of batch.filter(isLost)) done(new LocksLostError());
  }
}

function isAmong(sites: readonly Site[], site: Site): boolean {
  return sites.some((other) => sameSite(other, site));
}

function encodeCommit({ id, timestamp, shares }: JointCommit): Bytes {
  return encodeBytes(id) + encodeTimestamp(timestamp) + encodeList(shares, encodeShare);
}

function encodeShare({ site, mutations }: Share): Bytes {
  return (
    encodeUint(site.holder) + encodeUint(site.incarnation) + encodeBytes(encodeMutations(mutations))
  );
}

export function decodeJointPart(part: Bytes): JointCommit[] {
  const decoder = new Decoder(part);
  const share = (): Share => ({
    site: { holder: decoder.uint(), incarnation: decoder.uint() },
    mutations: decodeMutations(decoder.bytes()),
  });
  const commits: JointCommit[] = [];
  while (!decoder.done) {
    commits.push({
      id: decoder.bytes(),
      timestamp: decoder.timestamp(),
      shares: decoder.list(share),
    });
  }
  return commits;
}
