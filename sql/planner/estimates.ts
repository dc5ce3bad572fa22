import { withoutRelabeling } from '../binder/expression-tools.ts';
import type { ColumnId, Expression } from '../binder/expression.ts';
import type { Scan, SystemScan } from '../binder/relation.ts';
import type { Catalog } from '../catalog/catalog.ts';

/** A small table may grow while its plan is cached, so none is planned as if it were tiny. */
const tableRowsMin = 100;
const distinctDefault = 200;
const listLengthDefault = 10;

/** Guesses at row counts. They choose between plans and never affect a result. */
export class Estimates {
  readonly #catalog: Catalog;
  readonly #distinct = new Map<ColumnId, number>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  /** Also learns what is known about the scan's columns. */
  tableRows({ table, columns }: Scan): number {
    const statistics = this.#catalog.statistics(table.id);
    const rows = Math.max(statistics?.rows ?? 0, tableRowsMin);
    for (const [position, { id }] of columns.entries()) {
      const distinct = statistics?.distinct[position];
      this.#distinct.set(id, distinct || Math.max(rows / 10, Math.min(rows, distinctDefault)));
    }
    for (const index of [table.primaryKey ?? [], table.indexes].flat()) {
      const [{ expression }, ...others] = index.keys;
      if (index.unique && !index.predicate && others.length === 0 && expression.kind === 'column') {
        this.#distinct.set(columns[expression.id].id, rows);
      }
    }
    return rows;
  }

  /** The same for a system relation, whose rows are not there yet. */
  systemRows({ view, ids }: SystemScan): number {
    const rows = view.typicalRows ?? tableRowsMin;
    for (const [position, sharing] of view.keys ?? []) {
      this.#distinct.set(ids[position], Math.max(rows / sharing, 1));
    }
    return rows;
  }

  distinct(expression: Expression): number | undefined {
    const plain = withoutRelabeling(expression);
    return plain.kind === 'column' ? this.#distinct.get(plain.id) : undefined;
  }

  groups(keys: readonly Expression[], rows: number): number {
    const product = keys.reduce((count, key) => count * (this.distinct(key) ?? distinctDefault), 1);
    return Math.min(product, rows);
  }

  listLength(array: Expression): number {
    return array.kind === 'array' ? array.args.length : listLengthDefault;
  }

  /** The fraction of rows that meet all the conditions. */
  selectivity(conditions: readonly Expression[]): number {
    return conditions.reduce((fraction, condition) => fraction * this.#fraction(condition), 1);
  }

  #fraction(condition: Expression): number {
    switch (condition.kind) {
      case 'and':
        return this.selectivity(condition.args);
      case 'or':
        return 1 - condition.args.reduce((rest, part) => rest * (1 - this.#fraction(part)), 1);
      case 'not':
        return Math.max(1 - this.#fraction(condition.args[0]), 0.1);
      case 'isNull':
        return 0.05;
      case 'any':
        return Math.min(this.listLength(condition.args[1]) * this.#equal(condition.args), 1);
      case 'subquery':
        return Math.min(listLengthDefault * this.#equal(condition.args), 0.5);
      case 'call': {
        const { routine } = condition.callee;
        const comparison = routine.kind === 'scalar' ? routine.comparison : undefined;
        if (comparison === '=') return this.#equal(condition.args);
        return comparison === '<>' ? 0.9 : 0.2;
      }
      default:
        return 0.5;
    }
  }

  #equal(sides: readonly Expression[]): number {
    const known = sides.flatMap((side) => this.distinct(side) ?? []);
    return 1 / (known.length > 0 ? Math.max(...known) : distinctDefault);
  }
}
