import { type TableDescriptor, withIndexes } from './descriptors.ts';
import { type Entry, type IndexEntry, labels, labelsOf } from './entries.ts';

/** An entry, `null` where one in the set below is deleted, or undefined where nothing is said. */
export type Slot = Entry | null | undefined;

/** Entries by id and by label: either all committed ones, or a transaction's changes over those. */
export class EntrySet {
  readonly #below: EntrySet | undefined;
  readonly #slots = new Map<number, Entry | null>();
  readonly #idsByLabel = new Map<string, Set<number>>();
  /** Assembled tables, so that an unchanged table is the same object for every session. */
  readonly #tables = new Map<number, TableDescriptor>();

  constructor(below?: EntrySet) {
    this.#below = below;
  }

  get slots(): ReadonlyMap<number, Entry | null> {
    return this.#slots;
  }

  get(id: number): Entry | undefined {
    const slot = this.#slots.get(id);
    return slot === undefined ? this.#below?.get(id) : (slot ?? undefined);
  }

  /** The entries with this label, oldest first. The label decides their kind. */
  labelled<E extends Entry>(label: string): E[] {
    const found = this.#below?.labelled<E>(label).filter(({ id }) => !this.#slots.has(id)) ?? [];
    for (const id of this.#idsByLabel.get(label) ?? []) found.push(this.#slots.get(id) as E);
    return found.sort((left, right) => left.id - right.id);
  }

  named<E extends Entry>(parentId: number, name: string): E | undefined {
    return this.labelled<E>(labels.named(parentId, name))[0];
  }

  table(id: number): TableDescriptor | undefined {
    const known = this.#tables.get(id);
    if (known) return known;
    const entry = this.get(id);
    if (entry?.kind !== 'table') return undefined;
    const table = withIndexes(entry, this.labelled<IndexEntry>(labels.indexOf(id)));
    this.#tables.set(id, table);
    return table;
  }

  /** Call when the set below has changed. */
  forgetTables(): void {
    this.#tables.clear();
  }

  set(id: number, slot: Slot): void {
    const previous = this.get(id);
    if (previous) this.#forgetTableOf(previous);
    const own = this.#slots.get(id);
    for (const label of own ? labelsOf(own) : []) {
      const ids = this.#idsByLabel.get(label);
      ids?.delete(id);
      if (ids?.size === 0) this.#idsByLabel.delete(label);
    }

    if (slot === undefined) this.#slots.delete(id);
    else this.#slots.set(id, slot);

    for (const label of slot ? labelsOf(slot) : []) {
      const ids = this.#idsByLabel.get(label);
      if (ids) ids.add(id);
      else this.#idsByLabel.set(label, new Set<number>().add(id));
    }
    const present = this.get(id);
    if (present) this.#forgetTableOf(present);
  }

  #forgetTableOf(entry: Entry): void {
    this.#tables.delete(entry.kind === 'index' ? entry.tableId : entry.id);
  }
}
