import type { Span } from '../../engine/bytes.ts';
import { coveredSpan, PageOverlay, type ScanBounds } from '../../engine/page.ts';
import type { StorePage } from '../../engine/store.ts';
import { latestTimestamp } from '../clock.ts';
import {
  Later,
  type Outcome,
  type RangeDescriptor,
  type ReadPoint,
  type Request,
  type TxnHeader,
  type ValueReply,
} from '../requests.ts';
import { writeBelow } from '../write.ts';
import { sorting, type RangeContext } from './context.ts';
import { committedVersion, ownWrite, type Intent } from './intents.ts';

type Reader = ReadPoint & { readonly txn: TxnHeader };

export const nothing: ValueReply = { value: undefined, timestamp: 0, position: 0 };

export function get(context: RangeContext, request: Request<'get'>): Outcome<'get'> {
  const { key, timestamp } = request;
  const blocked = context.latches.inWayOf(key);
  if (blocked) return blocked;
  const intents = context.intents.at(key);
  const shown = intents.length > 0 ? readIntents(intents, request) : undefined;
  return shown ?? context.store.read(key, timestamp) ?? nothing;
}

export function scan(
  context: RangeContext,
  request: Request<'scan'>,
  range: RangeDescriptor,
): Outcome<'scan'> {
  const { limit, reverse, timestamp } = request;
  const span = clip(request.span, range);
  const blocked = context.latches.inWayOfSpan(span) ?? sorting(context);
  if (blocked) return blocked;
  const bounds = { span, limit, reverse };
  // Reads without a snapshot serve DDL, which passes over a table once.
  const stored = context.store.scan(bounds, timestamp, timestamp !== latestTimestamp);
  const page = overlayIntents(context, stored, bounds, request);
  if (page instanceof Later) return page;
  const rest = beyond(request.span, coveredSpan(bounds, page.rest), reverse);
  const { keys, values, position } = page;
  return { keys, values, rest, position, timestamp: page.timestamp };
}

export function clip({ start, end }: Span, { span }: RangeDescriptor): Span {
  return { start: start > span.start ? start : span.start, end: end < span.end ? end : span.end };
}

/** What is left of `span` once `covered`, which lies at one end of it, has been read. */
export function beyond(span: Span, covered: Span, reverse: boolean): Span | undefined {
  const rest = reverse
    ? { start: span.start, end: covered.start }
    : { start: covered.end, end: span.end };
  return rest.start < rest.end ? rest : undefined;
}

function overlayIntents(
  { records, intents }: RangeContext,
  page: StorePage,
  bounds: ScanBounds,
  reader: Reader,
): StorePage | Later {
  if (records.unresolvedCount === 0) return page;
  const covered = coveredSpan(bounds, page.rest);
  if (!records.mayHaveIntentsIn(covered)) return page;
  const overlay = new PageOverlay(page, bounds);
  let { position, timestamp } = page;
  let blocked: Later | undefined;
  intents.scan(covered, bounds.reverse, (key, found) => {
    const shown = readIntents(found, reader);
    if (shown instanceof Later) {
      blocked = shown;
      return false;
    }
    position = Math.max(position, shown?.position ?? 0);
    timestamp = Math.max(timestamp, shown?.timestamp ?? 0);
    return overlay.add(key, shown);
  });
  if (blocked) return blocked;
  const { keys, values, rest } = overlay.finish();
  return { keys, values, rest, position, timestamp };
}

/**
 * What a key's intents show the reader in place of its versions. A pending transaction will commit
 * above the reader's timestamp, but a prepared one may already have taken one below it.
 */
function readIntents(intents: readonly Intent[], reader: Reader): ValueReply | Later | undefined {
  const own = writeBelow(ownWrite(intents, reader.txn), reader.sequence);
  if (own) return { ...nothing, value: own.value };
  for (const { record, write } of intents) {
    if (write && record?.status === 'prepared' && record.timestamp < reader.timestamp) {
      return new Later(record.decided.wait);
    }
  }
  const committed = committedVersion(intents);
  return committed && committed.timestamp <= reader.timestamp ? committed : undefined;
}
