import { SqlError } from '../errors.ts';
import type { Portal } from './portal.ts';

/** A session's portals and cursors, which share their names. */
export class Portals {
  readonly #named = new Map<string, Portal>();
  #unnamed: Portal | undefined;

  find(name: string, noun: 'portal' | 'cursor'): Portal {
    const portal = name === '' ? this.#unnamed : this.#named.get(name);
    if (!portal) throw new SqlError('34000', `${noun} "${name}" does not exist`);
    return portal;
  }

  add(name: string, portal: Portal): void {
    if (name === '') {
      this.#unnamed?.close();
      this.#unnamed = portal;
    } else if (this.#named.has(name)) {
      throw new SqlError('42P03', `cursor "${name}" already exists`);
    } else this.#named.set(name, portal);
  }

  close(name: string): void {
    (name === '' ? this.#unnamed : this.#named.get(name))?.close();
    if (name === '') this.#unnamed = undefined;
    else this.#named.delete(name);
  }

  all(): Portal[] {
    return [this.#unnamed ?? [], ...this.#named.values()].flat();
  }

  closeIf(test: (portal: Portal) => boolean): void {
    if (this.#unnamed && test(this.#unnamed)) this.close('');
    if (this.#named.size === 0) return;
    for (const [name, portal] of this.#named) if (test(portal)) this.close(name);
  }

  endTransaction(committed: boolean): void {
    this.closeIf(committed ? endsAtCommit : endsAtRollback);
    if (this.#named.size > 0)
      for (const portal of this.#named.values()) portal.lifetime = 'session';
  }
}

function endsAtCommit({ lifetime }: Portal): boolean {
  return lifetime === 'transaction';
}

function endsAtRollback({ lifetime }: Portal): boolean {
  return lifetime !== 'session';
}
