import type { NodeSummary, RangeSummary, Status } from '../report.ts';
import { html } from './dom.ts';
import { duration } from './format.ts';

/** With more ranges than this, a cell has no room for its key. */
const labelledMax = 12;

function drawCell({ id, start, holder, replicas }: RangeSummary, node: NodeSummary): HTMLElement {
  const title = `Range ${id}, from ${start || 'the first key'}`;
  if (holder === node.id) return html('span', { class: 'cell lease', title }, start || 'first key');
  return html('span', { class: replicas.includes(node.id) ? 'cell copy' : 'cell', title });
}

function describeNode(node: NodeSummary): string {
  const { state, address, isSelf, clockOffsetMs, roundTripMs = 0 } = node;
  const clock =
    clockOffsetMs !== undefined &&
    `clock ${clockOffsetMs > 0 ? '+' : ''}${duration(clockOffsetMs)} ± ${duration(roundTripMs / 2)}`;
  return [state, address, isSelf ? 'this node' : clock].filter(Boolean).join(' · ');
}

export function drawRanges({ nodes, ranges, rangeCount }: Status): Element[] {
  const cells = ranges.length > labelledMax ? 'cells dense' : 'cells';
  const rows = nodes.map((node) =>
    html(
      'div',
      { class: `entry ${node.state === 'dead' ? 'red' : 'blue'}` },
      html(
        'div',
        { class: 'row' },
        html('b', {}, `Node ${node.id}`),
        html('small', {}, describeNode(node)),
        html('small', {}, `${node.leases} of ${rangeCount} leases`),
      ),
      html('div', { class: cells }, ...ranges.map((range) => drawCell(range, node))),
    ),
  );
  if (ranges.length === rangeCount) return rows;
  return [...rows, html('p', { class: 'note' }, `Only the first ${ranges.length} are drawn.`)];
}
