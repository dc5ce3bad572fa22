import type { Node } from '@pgsql/types';
import type { Task } from '../../txn/task.ts';
import type { TableDescriptor } from '../catalog/descriptors.ts';
import { openQuery } from '../session/open-query.ts';
import type { Session } from '../session/session.ts';
import { textType } from '../types/builtin.ts';
import { binaryHeader, binaryRow, binaryTrailer } from './binary-format.ts';
import { lineWriter } from './line-writer.ts';
import { type CopyOptions, forcedColumns } from './options.ts';

const batchRows = 256;

/** Streams the query's rows to the client, as fast as it reads them, and gives their number. */
export function* copyTo(
  session: Session,
  select: Node,
  options: CopyOptions,
  table?: TableDescriptor,
): Task<number> {
  const { client, format } = session;
  const query = yield* openQuery(session, select);
  const { columns } = query;
  const types = columns.map((column) => column.type);
  const binary = options.format === 'binary';
  const forceQuote =
    options.forceQuote === 'all'
      ? columns.map(() => true)
      : forcedColumns('FORCE_QUOTE', options.forceQuote, columns, table);
  const line = lineWriter(options, types, forceQuote, format);
  const { encoding } = options;
  const send = (pieces: readonly (string | number)[]): void =>
    encoding ? client.copyData(encoding.encode(pieces.join(''))) : client.copyLine(pieces);

  client.startCopyOut(binary, columns.length);
  if (binary) client.copyData(binaryHeader);
  if (options.header) {
    const unforced = columns.map(() => false);
    const header = lineWriter(
      options,
      columns.map(() => textType),
      unforced,
      format,
    );
    send(header(columns.map((column) => column.name)));
  }
  let count = 0;
  for (let rows; (rows = yield* query.next(batchRows)).length > 0; count += rows.length) {
    for (const row of rows) {
      if (binary) client.copyData(binaryRow(row, types, format));
      else send(line(row));
      if (client.congested) yield* client.drain();
    }
    const pause = session.server.pacer.pause();
    if (pause) yield pause;
  }
  yield* query.finish();
  if (binary) client.copyData(binaryTrailer);
  client.endCopyOut();
  return count;
}
