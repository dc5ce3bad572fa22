import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { programPath } from './programs.ts';

/** A self-signed certificate for 127.0.0.1, which is its own authority. */
export function makeCertificate(directory: string) {
  const [certFile, keyFile] = [join(directory, 'cert.pem'), join(directory, 'key.pem')];
  const request = 'req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256';
  const names = '-subj /CN=latchkey-test -addext subjectAltName=IP:127.0.0.1';
  const flags = [...`${request} ${names}`.split(' '), '-out', certFile, '-keyout', keyFile];
  execFileSync(programPath('openssl'), flags, { stdio: 'pipe' });
  const cert = readFileSync(certFile);
  return { certFile, keyFile, pem: { ca: cert, cert, key: readFileSync(keyFile) } };
}
