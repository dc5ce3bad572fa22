/** Passwords are kept only as SCRAM-SHA-256 verifiers (RFC 5802, RFC 7677), in PostgreSQL's text. */
import {
  createHash,
  createHmac,
  pbkdf2,
  pbkdf2Sync,
  randomBytes,
  timingSafeEqual,
} from 'node:crypto';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { checkNormalizable } from '../types/unicode.ts';

const defaultIterations = 4096;
const keyBytes = 32;
const saltBytes = 16;

const verifierPattern =
  /^SCRAM-SHA-256\$([1-9]\d{0,8}):([A-Za-z\d+/]+={0,2})\$([A-Za-z\d+/]{43}=):([A-Za-z\d+/]{43}=)$/;

type Saslprep = typeof import('@mongodb-js/saslprep');

/** Enough to check a password, and not enough to log in with. */
export interface Verifier {
  readonly iterations: number;
  readonly salt: Buffer;
  readonly storedKey: Buffer;
  readonly serverKey: Buffer;
}

export function hmac(key: Buffer | string, text: string): Buffer {
  return createHmac('sha256', key).update(text).digest();
}

export function sha256(bytes: Uint8Array): Buffer {
  return createHash('sha256').update(bytes).digest();
}

/** Like libpq, takes a password that SASLprep refuses as it is. */
function normalize(password: string): string {
  // It changes no printable ASCII, and its tables are slow to load.
  if (/^[ -~]*$/.test(password)) return password;
  const { saslprep } = createRequire(import.meta.url)('@mongodb-js/saslprep') as Saslprep;
  try {
    checkNormalizable(password);
    return saslprep(password) || password;
  } catch {
    return password;
  }
}

function storedKeyOf(salted: Buffer): Buffer {
  return sha256(hmac(salted, 'Client Key'));
}

export function createVerifier(password: string): Verifier {
  const salt = randomBytes(saltBytes);
  const iterations = defaultIterations;
  const salted = pbkdf2Sync(normalize(password), salt, iterations, keyBytes, 'sha256');
  return {
    iterations,
    salt,
    storedKey: storedKeyOf(salted),
    serverKey: hmac(salted, 'Server Key'),
  };
}

/** Matches no password. Like a real one, its salt is the same each time that the name is tried. */
export function decoyVerifier(seed: string, name: string): Verifier {
  return {
    iterations: defaultIterations,
    salt: hmac(seed, name).subarray(0, saltBytes),
    storedKey: randomBytes(keyBytes),
    serverKey: randomBytes(keyBytes),
  };
}

export async function matchesPassword(verifier: Verifier, password: string): Promise<boolean> {
  const { salt, iterations, storedKey } = verifier;
  const salted = await promisify(pbkdf2)(normalize(password), salt, iterations, keyBytes, 'sha256');
  return timingSafeEqual(storedKeyOf(salted), storedKey);
}

/** As psql's `\password` makes of an empty line. A costlier verifier would stall the server. */
export function isOfEmptyPassword({ salt, iterations, storedKey }: Verifier): boolean {
  if (iterations > defaultIterations) return false;
  return storedKeyOf(pbkdf2Sync('', salt, iterations, keyBytes, 'sha256')).equals(storedKey);
}

export function printVerifier({ iterations, salt, storedKey, serverKey }: Verifier): string {
  const keys = `${storedKey.toString('base64')}:${serverKey.toString('base64')}`;
  return `SCRAM-SHA-256$${iterations}:${salt.toString('base64')}$${keys}`;
}

/** Undefined if the text is no verifier. */
export function parseVerifier(text: string): Verifier | undefined {
  const match = verifierPattern.exec(text);
  if (!match) return undefined;
  const [salt, storedKey, serverKey] = match.slice(2).map((part) => Buffer.from(part, 'base64'));
  return { iterations: Number(match[1]), salt, storedKey, serverKey };
}

/** A statement's text as others may be shown it: cut off where it could go on with a password. */
export function withoutPasswords(text: string): string {
  const isAboutRoles = /\b(create|alter)\b/i.test(text) && /\b(role|user|group)\b/i.test(text);
  // A column of this name is followed by a type or an operator, and never by a string or a comment.
  const match = isAboutRoles ? /\bpassword\b(?=\s*(e?'|u&'|\$|--|\/\*))/i.exec(text) : null;
  return match ? `${text.slice(0, match.index + match[0].length)} <hidden>` : text;
}
