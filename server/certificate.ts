/** The certificate that the server shows to SQL clients and browsers. */
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { createSecureContext, TLSSocket, type SecureContext } from 'node:tls';
import { StartupError, step } from './startup-error.ts';

export class Certificate {
  readonly #certFile: string;
  readonly #keyFile: string;
  #context: SecureContext;

  static async load(certFile: string, keyFile: string): Promise<Certificate> {
    return new Certificate(certFile, keyFile, await readContext(certFile, keyFile));
  }

  private constructor(certFile: string, keyFile: string, context: SecureContext) {
    this.#certFile = certFile;
    this.#keyFile = keyFile;
    this.#context = context;
  }

  /** Later connections get what the files hold now. If that is unusable, nothing changes. */
  async reload(): Promise<void> {
    this.#context = await readContext(this.#certFile, this.#keyFile);
  }

  /** Starts the server's side of a handshake. From here on, only the result may be used. */
  secure(socket: Socket): TLSSocket {
    const secured = new TLSSocket(socket, { isServer: true, secureContext: this.#context });
    secured.disableRenegotiation();
    // Outside a `tls.Server`, a damaged record is reported only by this event, and ends nothing.
    return secured.on('_tlsError', (error: Error) => secured.destroy(error));
  }
}

async function readContext(certFile: string, keyFile: string): Promise<SecureContext> {
  const cert = await step(`read the TLS certificate ${certFile}`, () => readFileSync(certFile));
  const key = await step(`read the TLS key ${keyFile}`, () => readFileSync(keyFile));
  const notCertificate = `The file ${certFile} holds no certificate in PEM format.`;
  if (!cert.includes('BEGIN CERTIFICATE')) throw new StartupError(notCertificate);
  if (key.includes('ENCRYPTED')) {
    throw new StartupError(
      `The TLS key ${keyFile} has a passphrase, so remove that with openssl pkey.`,
    );
  }
  const leaf = attempt(notCertificate, () => new X509Certificate(cert));
  const privateKey = attempt(`The file ${keyFile} holds no private key in PEM format.`, () =>
    createPrivateKey(key),
  );
  if (!leaf.checkPrivateKey(privateKey)) {
    throw new StartupError(`The TLS key ${keyFile} is not that of the certificate ${certFile}.`);
  }
  return attempt(`The TLS certificate ${certFile} is too weak, or its chain is damaged.`, () =>
    createSecureContext({ cert, key, minVersion: 'TLSv1.2' }),
  );
}

function attempt<T>(complaint: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw new StartupError(complaint, { cause });
  }
}
