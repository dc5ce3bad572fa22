/** The data as a list of commits, each applied whole. */
import { spanContains, type Bytes, type Key, type Span } from '../../engine/bytes.ts';
import type { Timestamp } from '../../txn/api.ts';
import type { Entry, Event } from './history.ts';

export interface Write {
  readonly time: number;
  readonly key: Key;
  readonly value: Bytes | undefined;
}

/** It took effect between `since` and `time`. */
export interface Commit {
  readonly since: number;
  readonly time: number;
  readonly timestamp: Timestamp;
  readonly writes: Map<Key, Bytes | undefined>;
}

/** For each key, its value and the time of the commit that changed it last. */
export type State = Map<Key, { value: Bytes | undefined; time: number }>;

/** A read may have to show a commit that was announced after it, so these are gathered first. */
export function gatherCommits(initial: Entry[], events: Event[]): Commit[] {
  const commits: Commit[] = [{ since: -1, time: -1, timestamp: 0, writes: new Map(initial) }];
  const open = new Map<number, Write[]>();
  const began = new Map<number, number>();
  events.forEach((event, time) => {
    const writes = track(open.get(event.session) ?? [], event, time, commits);
    open.set(event.session, writes);
    if (event.kind === 'committing') began.set(event.session, time);
    if (event.kind !== 'commit' || writes.length === 0) return;
    const values = new Map(writes.map(({ key, value }) => [key, value]));
    commits.push({
      since: began.get(event.session) ?? time,
      time,
      timestamp: event.timestamp,
      writes: values,
    });
  });
  return commits;
}

/** A transaction's writes after `event`. */
export function track(writes: Write[], event: Event, time: number, commits: Commit[]): Write[] {
  switch (event.kind) {
    case 'begin':
      return [];
    case 'write':
      return [...writes, { time, key: event.key, value: event.value }];
    case 'rollbackTo':
      return writes.filter((write) => write.time < event.savepoint);
    case 'drop': {
      const earlier = commits.filter((commit) => commit.time < time);
      const keys = [...stateOf(earlier).keys(), ...writes.map(({ key }) => key)];
      const dropped = keys.filter((key) => spanContains(event.span, key));
      return [...writes, ...dropped.map((key) => ({ time, key, value: undefined }))];
    }
    default:
      return writes;
  }
}

export function stateOf(commits: Commit[], own: Write[] = []): State {
  const state: State = new Map();
  for (const { time, writes } of commits.toSorted((a, b) => a.timestamp - b.timestamp)) {
    for (const [key, value] of writes) {
      if (state.get(key)?.value !== value) state.set(key, { value, time });
    }
  }
  for (const { key, value } of own) state.set(key, { value, time: -1 });
  return state;
}

export function entriesOf(state: State, span?: Span): Entry[] {
  const entries: Entry[] = [];
  for (const [key, { value }] of state) {
    if (value !== undefined && (!span || spanContains(span, key))) entries.push([key, value]);
  }
  return entries.toSorted(([a], [b]) => (a < b ? -1 : 1));
}
