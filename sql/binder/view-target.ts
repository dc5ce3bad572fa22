/** Writing through a view that only picks rows and columns from one table. */
import type { Node } from '@pgsql/types';
import type { ViewDescriptor } from '../catalog/descriptors.ts';
import { SqlError, unsupported } from '../errors.ts';
import type { Session } from '../session/session.ts';
import { boolType } from '../types/builtin.ts';
import type { WriteVerb } from './bind-write.ts';
import { type ViewCheck, withChecks } from './check-option.ts';
import { and, constant, referencedColumns, rewrite } from './expression-tools.ts';
import type { ColumnId, Expression } from './expression.ts';
import type { Relation, Scan } from './relation.ts';
import type { NamedColumn, Source } from './scope.ts';
import { StatementContext } from './statement-context.ts';
import { bodies } from './syntax.ts';
import { expandView, viewsBoundAs } from './views.ts';

const actions = { INSERT: 'insert into', UPDATE: 'update', DELETE: 'delete from' } as const;

export class ViewTarget {
  readonly scan: Scan;
  /** Over the scan's columns. */
  readonly columns: readonly NamedColumn[];
  /** Which of the table's rows the view shows, from the outside in, parted at each barrier. */
  readonly #conditions: readonly Expression[];
  /** The innermost view's come first. */
  readonly #checks: readonly ViewCheck[];
  readonly #name: string;
  readonly #action: string;

  constructor(view: ViewDescriptor, verb: WriteVerb, statement: StatementContext) {
    if (verb === 'MERGE') throw unsupported(`MERGE into view "${view.name}"`);
    this.#name = view.name;
    this.#action = actions[verb];
    const firstNeed = statement.needs.count;
    const need = statement.needs.add(view);
    const query = expandView(view, statement, need);
    const layers: Expression[][] = view.securityBarrier ? [[], []] : [[]];
    const computed = new Map<ColumnId, Expression>();
    const checks: ViewCheck[] = [];
    const entered: ViewDescriptor[] = [];
    let { relation } = query;
    while (
      relation.kind === 'filter' ||
      relation.kind === 'sort' ||
      relation.kind === 'extend' ||
      (relation.kind === 'limit' && relation.barrier)
    ) {
      entered.push(...(viewsBoundAs.get(relation) ?? []));
      const { name: viewName, checkOption } = entered[entered.length - 1];
      const isChecked = checkOption || entered.some((outer) => outer.checkOption === 'cascaded');
      if (relation.kind === 'filter' && isChecked)
        checks.unshift({ viewName, condition: relation.condition });
      if (relation.kind === 'limit') layers.push([]);
      if (relation.kind === 'filter') layers.at(-1)?.unshift(relation.condition);
      if (relation.kind === 'extend') {
        for (const { id, expression } of relation.columns) computed.set(id, expression);
      }
      relation = relation.input;
    }
    if (relation.kind !== 'scan' || relation.table.materialized || readsSubquery(view)) {
      throw new SqlError('55000', `cannot ${this.#action} view "${view.name}"`, {
        detail: 'Only views that select plain rows from a single table or view are updatable.',
      });
    }
    this.scan = relation;
    statement.needs.writesThrough(firstNeed, relation);
    this.columns = query.columns.map((column) => ({
      ...column,
      expression: inlined(column.expression, computed),
    }));
    this.#conditions = layers.map((conditions) => inlined(and(conditions), computed));
    this.#checks = checks.map((check) => ({
      ...check,
      condition: inlined(check.condition, computed),
    }));
  }

  /** Fails on a written row that a view with a check option would not show. */
  checked(written: Relation): Relation {
    return withChecks(written, this.scan, this.#checks);
  }

  /** The view's rows for which `written` holds. Past a barrier, it is tried on no other row. */
  restrict(written: Expression): Expression {
    const [outermost, ...inner] = this.#conditions;
    const otherwise = constant(boolType, false);
    return inner.reduce(
      (outer, own) => and([own, { kind: 'case', type: boolType, args: [own, outer, otherwise] }]),
      and([outermost, written]),
    );
  }

  /** The view's columns, computed from another row of its table. */
  over(other: Scan, name: string): Source {
    const twins = new Map(this.scan.columns.map(({ id }, at) => [id, other.columns[at]]));
    const columns = this.columns.map((column) => {
      const expression = rewrite(column.expression, (part) =>
        part.kind === 'column' ? twins.get(part.id) : undefined,
      );
      if ([...referencedColumns(expression)].some((id) => twins.has(id))) {
        throw unsupported('ON CONFLICT DO UPDATE on a view with a correlated subquery');
      }
      return { ...column, expression, source: name };
    });
    return { name, kind: 'other', columns };
  }

  /** The same column list or SET list, under the table's names for the columns. */
  rename(targets: readonly Node[] | undefined): Node[] {
    return bodies(targets, 'ResTarget').map((target) => {
      const { name = '', location } = target;
      const stored = this.scan.table.columns[this.position(name, location)];
      return { ResTarget: { ...target, name: stored.name } };
    });
  }

  /** Where the table has the view's column. */
  position(name: string, location?: number): number {
    const expression = this.columns.find((column) => column.name === name)?.expression;
    if (!expression) {
      const message = `column "${name}" of relation "${this.#name}" does not exist`;
      throw new SqlError('42703', message, { location });
    }
    const position = this.scan.columns.findIndex(
      ({ id }) => expression.kind === 'column' && id === expression.id,
    );
    if (position >= 0) return position;
    throw new SqlError('0A000', `cannot ${this.#action} column "${name}" of view "${this.#name}"`, {
      detail: 'View columns that are not columns of their base relation are not updatable.',
    });
  }
}

/** For each column, whether it can be written. Undefined if not even DELETE works on the view. */
export function writableColumns(session: Session, view: ViewDescriptor): boolean[] | undefined {
  try {
    const { columns } = new ViewTarget(view, 'UPDATE', new StatementContext(session));
    return columns.map(({ expression }) => expression.kind === 'column');
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}

/** Puts each computed column's expression in its place, since only the scan is left to read. */
function inlined(expression: Expression, computed: ReadonlyMap<ColumnId, Expression>): Expression {
  const result = rewrite(expression, (part) => {
    const definition = part.kind === 'column' ? computed.get(part.id) : undefined;
    return definition && inlined(definition, computed);
  });
  if (![...referencedColumns(result)].some((id) => computed.has(id))) return result;
  throw unsupported('changing a view whose subquery reads a computed column of another view');
}

/** Binding looks through a subquery in FROM and through WITH, but PostgreSQL does not. */
function readsSubquery({ query }: ViewDescriptor): boolean {
  const [{ withClause, fromClause = [] }] = bodies([query], 'SelectStmt');
  return withClause !== undefined || fromClause.some((item) => !('RangeVar' in item));
}
