import type { ExplainOptions } from '../binder/bind-explain.ts';
import type { Description } from '../planner/describe-plan.ts';
import type { Plan } from '../planner/plan.ts';

export interface Measures {
  loops: number;
  rows: number;
  firstMs: number;
  totalMs: number;
}

export interface Explained extends Omit<Description, 'inputs'> {
  readonly plan: Plan;
  readonly measures: Measures | undefined;
  /** Names a plan that an expression or a WITH query runs. */
  readonly label?: string;
  readonly children: Explained[];
}

export function asText(
  root: Explained,
  options: ExplainOptions,
  elapsedMs: number | undefined,
): string[] {
  const linesOf = (node: Explained, indent: string, arrow: string): string[] => {
    const { nodeType, subject = '', label, details, children } = node;
    const own = label ? `${indent}  ` : indent;
    const inner = own + ' '.repeat(arrow.length + 2);
    return [
      ...(label ? [indent + label] : []),
      `${own}${arrow}${nodeType}${subject}${figures(node, options)}`,
      ...Object.entries(details).flatMap(([name, text]) =>
        text ? [`${inner}${name}: ${text}`] : [],
      ),
      ...children.flatMap((child) => linesOf(child, inner, '->  ')),
    ];
  };
  const summary = elapsedMs === undefined ? [] : [`Execution Time: ${elapsedMs.toFixed(3)} ms`];
  return [...linesOf(root, '', ''), ...summary];
}

function figures({ plan, measures }: Explained, { costs, timing }: ExplainOptions): string {
  const estimate = costs ? `  (cost=${plan.cost.toFixed(2)} rows=${Math.round(plan.rows)})` : '';
  if (!measures) return estimate;
  const { loops, rows, firstMs, totalMs } = measures;
  if (loops === 0) return `${estimate} (never executed)`;
  const time = timing
    ? `time=${(firstMs / loops).toFixed(3)}..${(totalMs / loops).toFixed(3)} `
    : '';
  return `${estimate} (actual ${time}rows=${Math.round(rows / loops)} loops=${loops})`;
}

export function asJson(
  root: Explained,
  { costs, timing }: ExplainOptions,
  elapsedMs: number | undefined,
): string[] {
  const objectOf = ({
    nodeType,
    fields,
    label,
    details,
    plan,
    measures,
    children,
  }: Explained): object => {
    const perLoop = (total: number): number => total / Math.max(measures?.loops ?? 1, 1);
    return {
      'Node Type': nodeType,
      'Subplan Name': label,
      ...fields,
      ...(costs && { 'Total Cost': plan.cost, 'Plan Rows': Math.round(plan.rows) }),
      ...(measures && timing && { 'Actual Total Time': perLoop(measures.totalMs) }),
      ...(measures && { 'Actual Rows': perLoop(measures.rows), 'Actual Loops': measures.loops }),
      ...details,
      Plans: children.length > 0 ? children.map(objectOf) : undefined,
    };
  };
  return [JSON.stringify([{ Plan: objectOf(root), 'Execution Time': elapsedMs }], undefined, 2)];
}
