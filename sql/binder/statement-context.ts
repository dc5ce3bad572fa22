import type { Node, SelectStmt } from '@pgsql/types';
import type { LockTarget } from '../../txn/api.ts';
import type { LockMode } from '../../txn/lock-modes.ts';
import { Needs } from '../access/needs.ts';
import type { RelationDescriptor, TableDescriptor } from '../catalog/descriptors.ts';
import { ownTypeIdOfOid } from '../catalog/own-types.ts';
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import type { Session } from '../session/session.ts';
import { tableLockTarget } from '../session/table-locks.ts';
import { nameType, textType } from '../types/builtin.ts';
import type { SqlType } from '../types/type.ts';
import { argumentsOf, sameExpression } from './expression-tools.ts';
import type { ColumnId, ColumnReference, Constant, Expression } from './expression.ts';
import { definedColumns } from './relation-tools.ts';
import type { CommonTable, Computed, Projection, Relation, Scan } from './relation.ts';
import { Slots, type SlotSources } from './slots.ts';
import type { ViewRecorder } from './views.ts';

export interface TableUse {
  readonly table: RelationDescriptor;
  readonly target: LockTarget;
  readonly mode: LockMode;
}

/** The budget for work that grows faster than the statement's syntax does. */
const stepsMax = 120_000;
const printingFactor = 20;
/** What binding and planning one SELECT costs, besides its expressions. */
const stepsPerQuery = 40;
const comparisonsPerStep = 24;
const scannedColumnsPerStep = 16;
/** Roughly what one node takes, bound and compiled. */
const expressionBytes = 256;

interface ColumnFacts {
  readonly type: SqlType;
  readonly name?: string;
  /** What it is computed from. */
  readonly source?: Expression;
  /** The inputs of an aggregate or window, or the branches of a set operation. */
  readonly args?: readonly Expression[];
  readonly collation?: string;
  readonly domainId?: number;
}

/** What binding one statement gathers on the way. */
export class StatementContext {
  readonly session: Session;
  readonly slots: Slots;
  /** The tables to lock before the statement runs. */
  readonly tables: TableUse[] = [];
  readonly needs = new Needs();
  /** The statement's own WITH queries, which alone may write. */
  topLevelTables: readonly object[] = [];
  /** The WITH queries that write. They run to their end whether or not they are read. */
  readonly writingTables: CommonTable[] = [];
  /** Where each column reference was written, and how messages name it. */
  readonly references = new Map<Expression, { label: string; location?: number }>();
  /** Every name met in a FROM so far, to tell one that is out of reach from one that is missing. */
  readonly sourceNames = new Set<string>();
  /** Names the first thing that a read-only transaction must refuse. */
  writes: string | undefined;
  /** Set while the statement is the query of a new view. */
  recorder: ViewRecorder | undefined;
  /** In a function's body, what `$1` and the others stand for. */
  parameters: readonly Expression[] | undefined;
  /** The ids of the views that are being expanded. */
  readonly expanding = new Set<number>();
  #isForPrinting = false;
  #stepsLeft = stepsMax;
  readonly #visited = new Set<object>();
  /** By id. */
  readonly #columns: ColumnFacts[] = [];

  constructor(session: Session, sources: SlotSources = { literals: new Map() }) {
    this.session = session;
    this.slots = new Slots(sources, session.format);
  }

  /** Printing binds each part once more for every query around it. */
  static forPrinting(session: Session): StatementContext {
    const statement = new StatementContext(session);
    statement.#isForPrinting = true;
    statement.#stepsLeft *= printingFactor;
    return statement;
  }

  /** Whether what is being bound will be printed, as the views that it reads will not. */
  get isPrinted(): boolean {
    return this.#isForPrinting && this.expanding.size === 0;
  }

  /** Some nestings multiply the work of binding and planning, which cannot be interrupted. */
  spend(steps: number): void {
    this.#stepsLeft -= steps;
    if (this.#stepsLeft < 0) throw new SqlError('54001', 'statement is too complex');
  }

  /** Binding a node once is free, but a view's nodes, for one, are bound again at each use. */
  visitExpression(node: Node): void {
    noteAllocation(expressionBytes);
    if (this.#isRevisited(node)) this.spend(1);
  }

  /** The first visit adds to the budget, to pay for the query's plan. */
  visitQuery(select: SelectStmt): void {
    this.spend(this.#isRevisited(select) ? stepsPerQuery : -stepsPerQuery);
  }

  #isRevisited(node: object): boolean {
    const { size } = this.#visited;
    return this.#visited.add(node).size === size;
  }

  /** For a column that SQL cannot name, such as a row's key. */
  newId(): ColumnId {
    return this.newColumn({ type: textType, name: 'key' }).id;
  }

  newColumn(like: Expression | (ColumnFacts & { modifier?: number })): ColumnReference {
    const { type, modifier } = like;
    const facts = 'kind' in like ? { type, source: like } : like;
    const fields = 'fields' in like ? like.fields : undefined;
    return { kind: 'column', id: this.#columns.push(facts) - 1, type, modifier, fields };
  }

  columnType(id: ColumnId): SqlType {
    return this.#columns[id].type;
  }

  /** As PostgreSQL derives it. It changes no result here, but a dump of a view must agree with it. */
  collationOf(expression: Expression): string | undefined {
    const known = new Map<ColumnId, string | undefined>();
    const among = (parts: readonly Expression[]): string | undefined =>
      parts.find((part) => part.collation)?.collation ?? parts.map(derive).find(Boolean);
    const derive = (part: Expression): string | undefined => {
      const type = part.type.element ?? part.type;
      if (type.category !== 'S') return undefined;
      if (part.collation) return part.collation;
      if (part.kind === 'subquery') return among(part.columns);
      if (part.kind === 'field') {
        const [row, index] = part.args;
        return row.type.fields?.[(index as Constant).value as number].collation;
      }
      const own = type === nameType ? 'C' : undefined;
      if (part.kind !== 'column') return among(argumentsOf(part)) ?? own;
      if (!known.has(part.id)) {
        const {
          source,
          args = source ? [source] : [],
          collation,
          domainId = 0,
        } = this.#columns[part.id];
        const declared =
          collation ?? this.session.catalog.findDomain(ownTypeIdOfOid(domainId))?.collation;
        known.set(part.id, declared ?? among(args) ?? own);
      }
      return known.get(part.id);
    };
    const collation = derive(expression);
    return collation === 'default' ? undefined : collation;
  }

  describeColumn(id: ColumnId, show: (expression: Expression) => string): string {
    const { name = '?column?', source } = this.#columns[id];
    if (source) return show(source);
    return this.sourceNames.size > 1 ? name : name.slice(name.indexOf('.') + 1);
  }

  newScan(table: TableDescriptor, alias = table.name): Scan {
    this.spend(table.columns.length / scannedColumnsPerStep);
    const columns = table.columns.map((column) =>
      this.newColumn({ ...column, name: `${alias}.${column.name}` }),
    );
    return { kind: 'scan', table, columns, keyId: this.newId() };
  }

  useTable(table: RelationDescriptor, mode: LockMode): void {
    if (this.tables.some((use) => use.table === table && use.mode === mode)) return;
    this.tables.push({ table, mode, target: tableLockTarget(table.id) });
  }

  same(left: Expression, right: Expression): boolean {
    this.spend(1 / comparisonsPerStep);
    return sameExpression(left, right, this.slots.sameLeaf);
  }

  /** Makes a column of each expression that is not already one of the relation's own. */
  project(input: Relation, expressions: readonly Expression[]): Projection {
    const own = definedColumns(input);
    const computed: Computed[] = [];
    const columns = expressions.map((expression) => {
      if (expression.kind === 'column' && own.has(expression.id)) return expression;
      const column = this.newColumn(expression);
      computed.push({ id: column.id, expression });
      return column;
    });
    const relation: Relation =
      computed.length > 0 ? { kind: 'extend', input, columns: computed } : input;
    return { relation, columns };
  }
}
