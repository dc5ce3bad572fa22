import { SqlError } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { notice } from './lookup.ts';

const dependentsListedMax = 100;

/** Something that goes only with CASCADE. */
export interface Dependent {
  readonly description: string;
  readonly dependsOn: string;
  /** For a part of a table: it is no obstacle if the table goes anyway. */
  readonly tableId?: number;
}

/** Tells the user what else a DROP would take, or has taken. Objects are known by description. */
export class DropReport {
  readonly #targets = new Set<string>();
  readonly #implied = new Set<string>();
  readonly #dependents = new Map<string, Dependent & { readonly target: number }>();

  target(description: string): void {
    this.#targets.add(description);
    this.#implied.add(description);
  }

  /** It goes without CASCADE, even if it also depends on something else. */
  implied(description: string): void {
    this.#implied.add(description);
  }

  dependent(dependent: Dependent): void {
    if (this.#dependents.has(dependent.description)) return;
    this.#dependents.set(dependent.description, { ...dependent, target: this.#targets.size });
  }

  /** Without `cascade`, throws if there is anything to tell. */
  deliver(session: Session, cascade: boolean, isDoomed: (tableId: number) => boolean): void {
    const dependents = [...this.#dependents.values()].filter(
      ({ description, tableId }) =>
        !this.#implied.has(description) && (tableId === undefined || !isDoomed(tableId)),
    );
    if (dependents.length === 0) return;
    // PostgreSQL lists those of the last target first.
    dependents.sort((left, right) => right.target - left.target);
    if (!cascade) {
      const message =
        this.#targets.size === 1
          ? `cannot drop ${[...this.#targets][0]} because other objects depend on it`
          : 'cannot drop desired object(s) because other objects depend on them';
      throw new SqlError('2BP01', message, {
        detail: listDependents(
          dependents.map((one) => `${one.description} depends on ${one.dependsOn}`),
        ),
        hint: 'Use DROP ... CASCADE to drop the dependent objects too.',
      });
    }
    const lines = dependents.map(({ description }) => `drop cascades to ${description}`);
    if (lines.length === 1) notice(session, lines[0]);
    else
      notice(
        session,
        `drop cascades to ${lines.length} other objects`,
        '00000',
        listDependents(lines),
      );
  }
}

export function listDependents(lines: readonly string[]): string {
  const more = lines.length - dependentsListedMax;
  const rest = more > 0 ? [`and ${more} other ${more === 1 ? 'object' : 'objects'}`] : [];
  return [...lines.slice(0, dependentsListedMax), ...rest].join('\n');
}
