import type { Key } from '../../engine/bytes.ts';
import type { Wait } from '../task.ts';

/**
 * The lock waits that are for one version of a row. Once that is replaced they can only fail, so
 * they do not stay in the queue behind the row's next holder.
 */
export class VersionWaits {
  readonly #reviews = new Map<Key, Set<() => void>>();

  /** Like `queued`, but wakes without the lock if a review finds that it `isPointless`. */
  watch(key: Key, queued: Wait, isPointless: () => boolean): Wait {
    return (wake) => {
      const reviews = this.#reviews.get(key) ?? new Set();
      const forget = (): void => {
        if (reviews.delete(review) && reviews.size === 0) this.#reviews.delete(key);
      };
      const leave = (): void => {
        forget();
        abandon?.();
      };
      const review = (): void => {
        if (!isPointless()) return;
        leave();
        wake();
      };
      this.#reviews.set(key, reviews.add(review));
      const abandon = queued((error) => {
        forget();
        wake(error);
      });
      return leave;
    };
  }

  /** Due when a waiter has been handed a row that may have changed, and keeps it. */
  review(key: Key): void {
    const reviews = this.#reviews.get(key);
    if (reviews) for (const review of reviews) review();
  }
}
