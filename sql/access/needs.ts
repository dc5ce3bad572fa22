/** The privileges that a statement needs. Binding gathers them, whoever is to run the plan. */
import type { ColumnId, Expression } from '../binder/expression.ts';
import type { Scan } from '../binder/relation.ts';
import type { FunctionDescriptor, ViewDescriptor } from '../catalog/descriptors.ts';
import type { Session } from '../session/session.ts';
import { permissionDenied } from './checks.ts';
import { Privilege, type Privileges } from './privileges.ts';
import { Rights, type SecurableRelation } from './rights.ts';

/** What is done with one mention of a relation. */
export class Need {
  readonly relation: SecurableRelation;
  /** Whose rights count. Undefined for the role that runs the statement. */
  readonly roleId: number | undefined;
  /** What stands for each of the relation's columns in the statement. */
  columns: readonly Expression[] = [];
  /** By privilege, the positions that it is used on. With none, any one column will do. */
  readonly #uses = new Map<Privileges, Set<number>>();

  constructor(relation: SecurableRelation, roleId: number | undefined) {
    this.relation = relation;
    this.roleId = roleId;
  }

  add(privilege: Privileges, positions: readonly number[] = []): this {
    const known = this.#uses.get(privilege) ?? new Set();
    for (const position of positions) known.add(position);
    this.#uses.set(privilege, known);
    return this;
  }

  /** -1, which no column privilege covers, if the relation has no such column. */
  positionOf(id: ColumnId): number {
    return this.columns.findIndex((column) => column.kind === 'column' && column.id === id);
  }

  isMetBy(rights: Rights): boolean {
    return [...this.#uses].every(([privilege, positions]) =>
      rights.mayOnColumns(privilege, this.relation, [...positions]),
    );
  }
}

/** Marks a name in a scope, so that using it needs SELECT on a column. */
export interface ColumnNeed {
  readonly need: Need;
  readonly position: number;
}

export function noteRead({ access }: { readonly access?: ColumnNeed }): void {
  access?.need.add(Privilege.select, [access.position]);
}

export class Needs {
  readonly #needs: Need[] = [];
  /** For a table's scan, its need after those of the views that it is written through. */
  readonly #chains = new Map<Scan, readonly Need[]>();
  /** Also in a view, these are checked against the role that runs the statement. */
  readonly called = new Set<FunctionDescriptor>();
  #roleId: number | undefined;

  get count(): number {
    return this.#needs.length;
  }

  add(relation: SecurableRelation): Need {
    const need = new Need(relation, this.#roleId);
    this.#needs.push(need);
    return need;
  }

  addCall(called: FunctionDescriptor): void {
    this.called.add(called);
  }

  addScan(scan: Scan): Need {
    const need = this.add(scan.table);
    need.columns = scan.columns;
    this.#chains.set(scan, [need]);
    return need;
  }

  /** What `bind` adds is checked against the view's owner. */
  inside<T>({ ownerId, securityInvoker }: ViewDescriptor, bind: () => T): T {
    const outer = this.#roleId;
    this.#roleId = securityInvoker ? undefined : ownerId;
    const result = bind();
    this.#roleId = outer;
    return result;
  }

  /**
   * `first` is `count` from before the view was bound. FROM is bound first, so the needs from there
   * to the table's are those of the views in between.
   */
  writesThrough(first: number, scan: Scan): void {
    const needs = this.#needs;
    this.#chains.set(scan, needs.slice(first, needs.lastIndexOf(this.of(scan)) + 1));
  }

  /** `positions` are the table's. */
  use(scan: Scan, privilege: Privileges, positions: readonly number[] = []): void {
    for (const need of this.#chains.get(scan) as readonly Need[]) {
      const own = (at: number): number =>
        need.relation === scan.table ? at : need.positionOf(scan.columns[at].id);
      need.add(privilege, positions.map(own));
    }
  }

  /** The need of a scan's table itself. */
  of(scan: Scan): Need {
    return this.#chains.get(scan)?.at(-1) as Need;
  }

  check({ rights, catalog }: Session): void {
    for (const need of this.#needs) {
      const { roleId, relation } = need;
      if (need.isMetBy(roleId === undefined ? rights : new Rights(catalog, roleId))) continue;
      throw permissionDenied(relation);
    }
    for (const called of this.called)
      if (!rights.may(Privilege.execute, called)) throw permissionDenied(called);
  }
}
