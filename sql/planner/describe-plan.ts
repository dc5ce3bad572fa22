/** A plan in the words of PostgreSQL's EXPLAIN, where it has words for the same thing. */
import { alwaysTrue } from '../binder/expression-tools.ts';
import type { Expression } from '../binder/expression.ts';
import type { SortKey } from '../binder/relation.ts';
import { calledName } from '../functions/routine.ts';
import type { KeyRange, Plan, TableScan } from './plan.ts';

export interface Description {
  readonly nodeType: string;
  /** What follows the node's type in the text format. */
  readonly subject?: string;
  /** The same, as the JSON format's fields. */
  readonly fields?: Record<string, string | undefined>;
  readonly details: Record<string, string | undefined>;
  readonly inputs: readonly Plan[];
}

export interface Describer {
  (expression: Expression): string;
  /** For an expression from the table's catalog entry. */
  overTable(expression: Expression, scan: TableScan): string;
}

const joinNames = { inner: '', left: ' Left', full: ' Full', semi: ' Semi', anti: ' Anti' };

export function describePlan(plan: Plan, show: Describer): Description {
  const list = (all: readonly Expression[]): string | undefined =>
    all.map((one) => show(one)).join(', ') || undefined;
  const unless = (condition: Expression): string | undefined =>
    condition === alwaysTrue ? undefined : show(condition);
  const order = (keys: readonly SortKey[]): string =>
    keys
      .map(({ key, descending, nullsFirst }) => {
        const nulls = nullsFirst === descending ? '' : nullsFirst ? ' NULLS FIRST' : ' NULLS LAST';
        return `${show(key)}${descending ? ' DESC' : ''}${nulls}`;
      })
      .join(', ');
  const node = (
    nodeType: string,
    inputs: readonly Plan[],
    details: Description['details'] = {},
  ): Description => ({ nodeType, inputs, details });
  switch (plan.kind) {
    case 'tableScan':
      return describeScan(plan, show);
    case 'invertedScan': {
      const { table, index, searches } = plan;
      const conditions = searches.map(({ condition }) => show(condition)).join(' AND ');
      return {
        ...node('Inverted Index Scan', [], { 'Index Cond': conditions }),
        subject: ` using ${index.name} on ${table.name}`,
        fields: { 'Index Name': index.name, 'Relation Name': table.name },
      };
    }
    case 'systemScan': {
      const { view, lookup } = plan;
      const details = { Key: lookup && view.columns[lookup.position].name };
      return { ...node('System Scan', [], details), subject: ` on ${view.name}` };
    }
    case 'values':
      return node(plan.tuples.length > 1 ? 'Values Scan' : 'Result', []);
    case 'workScan':
      return node('WorkTable Scan', []);
    case 'sharedScan':
      return node('CTE Scan', []);
    case 'project':
      return describePlan(plan.input, show);
    case 'filter': {
      const below = describePlan(plan.input, show);
      const conditions = [below.details.Filter ?? [], show(plan.condition)].flat();
      return { ...below, details: { ...below.details, Filter: conditions.join(' AND ') } };
    }
    case 'expand': {
      const subject = ` on ${plan.calls.map((call) => calledName(call.callee)).join(', ')}`;
      const alone = plan.input.kind === 'values' && plan.input.layout.length === 0;
      return alone ? { ...node('Function Scan', []), subject } : node('ProjectSet', [plan.input]);
    }
    case 'loopJoin':
    case 'hashJoin': {
      const pairs =
        plan.kind === 'hashJoin'
          ? plan.leftKeys.map((key, at) => `(${show(key)} = ${show(plan.rightKeys[at])})`)
          : [];
      const side = joinNames[plan.type];
      const name = pairs.length > 0 ? `Hash${side} Join` : `Nested Loop${side && `${side} Join`}`;
      return node(name, [plan.left, plan.right], {
        'Hash Cond': pairs.join(' AND ') || undefined,
        'Join Filter': unless(plan.condition),
      });
    }
    case 'aggregate':
      return node(plan.groups.length > 0 ? 'HashAggregate' : 'Aggregate', [plan.input], {
        'Group Key': list(plan.groups),
      });
    case 'window':
      return node('WindowAgg', [plan.input]);
    case 'distinct':
      return node(plan.adjacent ? 'Unique' : 'HashAggregate', [plan.input], {
        'Group Key': list(plan.keys),
      });
    case 'sort':
      return node('Sort', [plan.input], { 'Sort Key': order(plan.keys) });
    case 'limit':
      return node('Limit', [plan.input]);
    case 'setOperation': {
      const name = `${plan.operation[0].toUpperCase()}${plan.operation.slice(1)}`;
      return node(
        plan.all && name === 'Union' ? 'Append' : `HashSetOp ${name}${plan.all ? ' All' : ''}`,
        [plan.left, plan.right],
      );
    }
    case 'recursion':
      return node('Recursive Union', [plan.initial, plan.step]);
    case 'lock':
      return node('LockRows', [plan.input]);
    case 'insert':
    case 'modify': {
      const { name } = plan.target.table;
      const [verb, input] =
        plan.kind === 'insert' ? ['INSERT', plan.source] : [plan.verb, plan.input];
      return {
        ...node(verb[0] + verb.slice(1).toLowerCase(), [input]),
        subject: ` on ${name}`,
        fields: { 'Relation Name': name },
      };
    }
  }
}

function describeScan(scan: Plan & TableScan, show: Describer): Description {
  const { table, index, ranges, reverse } = scan;
  const describeRange = ({ matches, bounds }: KeyRange): string => {
    const key = (at: number): string =>
      index ? show.overTable(index.keys[at].expression, scan) : '';
    const matched = matches.map(({ kind, value }, at) => {
      if (kind === 'null') return `(${key(at)} IS NULL)`;
      return `(${key(at)} = ${kind === 'array' ? `ANY (${show(value)})` : show(value)})`;
    });
    const bounded = bounds.map(
      ({ side, inclusive, value }) =>
        `(${key(matches.length)} ${side === 'lower' ? '>' : '<'}${inclusive ? '=' : ''} ${show(value)})`,
    );
    return [...matched, ...bounded].join(' AND ');
  };
  const condition = ranges.map(describeRange).join(' OR ') || undefined;
  const used = condition || scan.ordered || index !== table.primaryKey ? index : undefined;
  return {
    nodeType: used ? 'Index Scan' : 'Seq Scan',
    subject: `${reverse ? ' Backward' : ''}${used ? ` using ${used.name}` : ''} on ${table.name}`,
    fields: { 'Index Name': used?.name, 'Relation Name': table.name },
    details: { 'Index Cond': condition },
    inputs: [],
  };
}
