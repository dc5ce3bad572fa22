import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { StartupError } from './startup-error.ts';

const temporaryPrefix = 'latchkey-';
/** Made once the lock is held, so a directory that has it and is not locked has lost its server. */
const temporaryMarker = 'ephemeral';

/** A directory that one server has to itself. */
export class DataDirectory {
  readonly path: string;
  readonly #temporary: boolean;
  /** The system drops the lock with the descriptor, so even `kill -9` leaves none behind. */
  readonly #lockFd: number;

  /** Without a path, the directory is a temporary one that `close` removes. */
  constructor(path: string | undefined) {
    this.#temporary = path === undefined;
    if (this.#temporary) removeAbandoned();
    this.path = resolve(path ?? fs.mkdtempSync(join(tmpdir(), temporaryPrefix)));
    fs.mkdirSync(this.path, { recursive: true, mode: 0o700 });
    fs.accessSync(this.path, fs.constants.W_OK);
    this.#lockFd = fs.openSync(join(this.path, 'lock'), 'a', 0o600);
    if (!tryLock(this.#lockFd)) {
      fs.closeSync(this.#lockFd);
      throw new StartupError(
        `The data directory ${this.path} is in use by another Latchkey server.`,
      );
    }
    const marker = join(this.path, temporaryMarker);
    if (this.#temporary) fs.writeFileSync(marker, '');
    else fs.rmSync(marker, { force: true });
  }

  get passwordFile(): string {
    return join(this.path, 'password');
  }

  /** The password in `passwordFile`, which becomes `initial` if there is none. */
  password(initial = randomBytes(18).toString('hex')): string {
    const file = this.passwordFile;
    if (!fs.existsSync(file)) this.#writePassword(initial);
    return readPasswordFile(file);
  }

  close(): void {
    fs.closeSync(this.#lockFd);
    if (this.#temporary) fs.rmSync(this.path, { recursive: true, force: true });
  }

  /** Written aside and renamed, so that a crash leaves the whole password or none. */
  #writePassword(password: string): void {
    const draft = `${this.passwordFile}.new`;
    fs.rmSync(draft, { force: true });
    const options = { flag: 'wx', mode: 0o600, flush: !this.#temporary };
    fs.writeFileSync(draft, `${password}\n`, options);
    fs.renameSync(draft, this.passwordFile);
  }
}

/** Removes what this user's ephemeral servers left behind when they were killed. */
function removeAbandoned(): void {
  for (const path of attempt(() => fs.readdirSync(tmpdir())) ?? []) {
    if (path.startsWith(temporaryPrefix)) attempt(() => removeIfAbandoned(join(tmpdir(), path)));
  }
}

function removeIfAbandoned(path: string): void {
  const stats = fs.lstatSync(path);
  if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) return;
  const marker = join(path, temporaryMarker);
  if (!fs.existsSync(marker)) return;
  const lockFd = fs.openSync(join(path, 'lock'), 'r+');
  try {
    // It may have become somebody's data directory in the meantime.
    if (tryLock(lockFd) && fs.existsSync(marker)) fs.rmSync(path, { recursive: true });
  } finally {
    fs.closeSync(lockFd);
  }
}

/** Tidying must not stop a start, and other servers may be removing the same files. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function readPasswordFile(file: string): string {
  // Windows has no such bits; there the file inherits the directory's access list.
  if (process.platform !== 'win32' && (fs.statSync(file).mode & 0o077) !== 0) {
    throw new StartupError(
      `The password file ${file} is open to other users, so run chmod 600 on it.`,
    );
  }
  const password = fs.readFileSync(file, 'utf8').replace(/^\ufeff|[\r\n]+$/g, '');
  if (/^[^\0\r\n\ufffd]+$/.test(password)) return password;
  throw new StartupError(`The password file ${file} must hold one line of UTF-8 text.`);
}
