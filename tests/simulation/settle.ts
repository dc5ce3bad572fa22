/**
 * Turns a cluster's history into one that the checker can judge. A client whose node dies does not
 * learn how its commit ended, so the markers that are in the store in the end decide.
 */
import type { Key } from '../../engine/bytes.ts';
import type { Timestamp } from '../../txn/api.ts';
import { Violation, type Event } from './history.ts';

/** What a client is only promised once it has been sent. */
const readKinds = new Set(['read', 'readLatest', 'lockRow']);

/** `markers` has each marker's commit timestamp. Every event keeps its time. */
export function settle(history: Event[], markers: Map<Key, Timestamp>): Event[] {
  const events = [...history];
  for (const times of transactionsOf(history)) {
    const timeOf = (kind: Event['kind']): number =>
      times.findLast((time) => history[time].kind === kind) ?? -1;
    const { session } = history[times[0]];
    const committing = history[timeOf('committing')];
    const marker = committing?.kind === 'committing' ? committing.marker : undefined;
    const timestamp = marker === undefined ? undefined : markers.get(marker);
    const commit = history[timeOf('commit')];
    const acknowledged = commit !== undefined && timeOf('reveal') > timeOf('commit');
    const where = `the transaction that began at ${times[0]}`;

    if (timestamp !== undefined) {
      if (timeOf('abort') >= 0) throw new Violation('atomicity', `${where} failed, yet committed`);
      if (!commit) events.push({ session, kind: 'commit', timestamp });
      else if (commit.kind === 'commit' && commit.timestamp !== timestamp) {
        throw new Violation('atomicity', `${where} was stored at ${timestamp}`);
      }
    } else if (acknowledged) {
      if (marker !== undefined) throw new Violation('durability', `${where} has been lost`);
    } else {
      // Its locks may have been lost, and so may the commits that it read but did not show.
      for (const time of times) {
        const { kind } = history[time];
        const unshown = readKinds.has(kind) && time > timeOf('reveal');
        if (unshown || kind === 'hold' || kind === 'commit')
          events[time] = { session, kind: 'void' };
      }
    }
  }
  // A session's lock goes with its node, which the session does not live to record.
  return events.map((event) =>
    event.kind === 'hold' && event.forSession ? { ...event, forSession: undefined } : event,
  );
}

/** The times of each transaction's events. */
function transactionsOf(history: Event[]): number[][] {
  const transactions: number[][] = [];
  const open = new Map<number, number[]>();
  history.forEach(({ kind, session }, time) => {
    if (kind === 'begin') open.set(session, transactions[transactions.push([]) - 1]);
    open.get(session)?.push(time);
  });
  return transactions;
}
