import type { SqlServer } from '../../sql/session/sql-server.ts';
import type { Viewer } from '../../sql/system-views/keyspaces.ts';

const textLengthMax = 300;

/** Reads keys back without a session. Undefined if every database has been dropped. */
export function viewerOf(server: SqlServer): Viewer | undefined {
  const database = server.catalogs.databases().at(0);
  const format = { timeZone: 'UTC', extraFloatDigits: 1, transactionTime: 0 };
  return database && { server, catalog: server.catalogs.editor(database), format };
}

/** A copy, since a slice would keep the whole of a long text alive. */
export function abridge(text: string): string {
  if (text.length <= textLengthMax) return text;
  return `${Buffer.from(text.slice(0, textLengthMax)).toString()}…`;
}
