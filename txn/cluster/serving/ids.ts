/** Ids say which site issued them, so that anyone can tell whose death leaves what undecided. */
import type { Bytes } from '../../../engine/bytes.ts';
import { Decoder, encodeUint } from '../../../engine/codec.ts';
import type { Site, TxnId } from '../../requests.ts';

/** Above the first byte of every key that a node on its own has issued. */
const clusterRun = 0x10;

/** What a site's unique keys, and so its transactions' ids, begin with. */
export function siteName({ holder, incarnation }: Site): Bytes {
  return encodeUint(clusterRun) + encodeUint(holder) + encodeUint(incarnation);
}

function readSite(decoder: Decoder): Site {
  decoder.uint();
  return { holder: decoder.uint(), incarnation: decoder.uint() };
}

export function gatewayOf(txnId: TxnId): Site {
  return readSite(new Decoder(txnId));
}

/** A record's id is the name of the site that keeps it, then the transaction's id. */
export function parseRecordId(id: TxnId): { site: Site; txnId: TxnId } {
  const decoder = new Decoder(id);
  return { site: readSite(decoder), txnId: decoder.rest() };
}
