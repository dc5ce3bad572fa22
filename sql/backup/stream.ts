/** `COPY latchkey.backup TO STDOUT` sends a backup file: one snapshot of every database and role. */
import type { CopyStmt } from '@pgsql/types';
import { allKeys, type Span } from '../../engine/bytes.ts';
import type { Page, Reader } from '../../txn/api.ts';
import type { Task } from '../../txn/task.ts';
import { requireSuperuser } from '../access/checks.ts';
import { rejectUnknown } from '../binder/syntax.ts';
import type { Entry } from '../catalog/entries.ts';
import { OwnTypes } from '../catalog/own-types.ts';
import { decodeEntry, readEntries } from '../catalog/stored-form.ts';
import type { Command } from '../session/command.ts';
import type { Session } from '../session/session.ts';
import { keyspaceSpan } from '../storage/keys.ts';
import { eraKey, readEra } from '../storage/row-key-era.ts';
import { BackupEncoder } from './format.ts';

const pageEntriesMax = 1024;

/** Undefined for any other COPY. */
export function bindBackup(statement: CopyStmt): Command | undefined {
  const { relation, is_from: isFrom } = statement;
  if (isFrom || relation?.schemaname !== 'latchkey' || relation.relname !== 'backup') {
    return undefined;
  }
  rejectUnknown(statement, ['relation'], 'COPY latchkey.backup');
  return {
    name: 'COPY latchkey.backup',
    // A transaction's own writes would show in the snapshot.
    standsAlone: true,
    *run(session) {
      requireSuperuser(session, 'take a backup');
      return { tag: `COPY ${yield* sendBackup(session)}` };
    },
  };
}

/** Takes no locks: what is dropped meanwhile is not cleared while the snapshot is open. */
function* sendBackup(session: Session): Task<number> {
  const { client } = session;
  const snapshot = session.transaction.latestSnapshot();
  const catalog = yield* readCatalog(session, snapshot);
  const encoder = new BackupEncoder();
  let count = 0;

  function* sendSpan(span: Span): Task<void> {
    for (let rest: Span | undefined = span; rest;) {
      const page: Page = yield* snapshot.scan(rest, pageEntriesMax, false);
      if (page.keys.length > 0) client.copyData(encoder.entries(page));
      count += page.keys.length;
      rest = page.rest;
      if (client.congested) yield* client.drain();
      const pause = session.server.pacer.pause();
      if (pause) yield pause;
    }
  }

  const takenAt = new Date(snapshot.timestamp / 1000).toISOString();
  const databases = catalog.flatMap(({ kind, name }) => (kind === 'database' ? [name] : []));
  client.startCopyOut(true, 1);
  client.copyData(encoder.begin({ takenAt, databases }));
  yield* sendSpan({ start: allKeys.start, end: eraKey });
  const nextEra = String((yield* readEra(snapshot)) + 1);
  client.copyData(encoder.entries({ keys: [eraKey], values: [nextEra] }));
  for (const keyspace of lastingKeyspaces(catalog)) yield* sendSpan(keyspaceSpan(keyspace));
  client.copyData(encoder.end());
  client.endCopyOut();
  snapshot.release();
  return count;
}

function* readCatalog(session: Session, snapshot: Reader): Task<Entry[]> {
  const ownTypes = new OwnTypes();
  const catalog: Entry[] = [];
  for (const bytes of (yield* readEntries(snapshot)).values()) {
    catalog.push(decodeEntry(bytes, ownTypes));
    const pause = session.server.pacer.pause();
    if (pause) yield pause;
  }
  return catalog;
}

/**
 * In key order. Other keyspaces hold dropped or temporary tables, or bulk loads, which every
 * snapshot sees before they commit. The first start sweeps away the temporary tables' entries.
 */
function lastingKeyspaces(catalog: readonly Entry[]): number[] {
  const temporarySchemas = new Set(
    catalog.flatMap((entry) => (entry.kind === 'schema' && entry.temporary ? [entry.id] : [])),
  );
  const keyspaces = catalog.flatMap((entry) =>
    'keyspace' in entry && !temporarySchemas.has(entry.schemaId) ? [entry.keyspace] : [],
  );
  return [...new Set(keyspaces)].toSorted((a, b) => a - b);
}
