/** `tls-server-end-point` (RFC 5929), which ties a SCRAM login to the server's certificate. */
import { createHash } from 'node:crypto';

/** By the encoded OID of the signature algorithm: RSA's, then ECDSA's. SHA-1 is replaced. */
const hashes = new Map([
  ['2a864886f70d010105', 'sha256'],
  ['2a864886f70d01010b', 'sha256'],
  ['2a864886f70d01010c', 'sha384'],
  ['2a864886f70d01010d', 'sha512'],
  ['2a8648ce3d040302', 'sha256'],
  ['2a8648ce3d040303', 'sha384'],
  ['2a8648ce3d040304', 'sha512'],
]);

/** Undefined for an algorithm that names no hash, such as Ed25519. */
export function endPointHash(certificate: Buffer): Buffer | undefined {
  // Node 20 does not tell the algorithm. In DER, it follows the part that is signed.
  const signed = contentOf(certificate, contentOf(certificate, 0).start);
  const oid = contentOf(certificate, contentOf(certificate, signed.end).start);
  const hash = hashes.get(certificate.toString('hex', oid.start, oid.end));
  return hash ? createHash(hash).update(certificate).digest() : undefined;
}

function contentOf(der: Buffer, at: number): { start: number; end: number } {
  const lengthBytes = der[at + 1] < 0x80 ? 0 : der[at + 1] - 0x80;
  const start = at + 2 + lengthBytes;
  return { start, end: start + (lengthBytes ? der.readUIntBE(at + 2, lengthBytes) : der[at + 1]) };
}
