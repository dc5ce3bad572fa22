/**
 * Sessions point at the key that they wait for, and keys at their holders. Those that wait for
 * nothing stand on the left, so each tree grows to the right from the session that holds it up.
 */
import type { Contention } from '../report.ts';
import { empty, svg } from './dom.ts';
import { describeSession, sessionName } from './format.ts';

const leavesMax = 3;
const labelLengthMax = 24;
const size = { character: 6.7, padding: 14, height: 20, row: 26, gap: 30 };

interface Vertex {
  readonly label: string;
  readonly title: string;
  tone: 'green' | 'amber' | 'blue' | 'grey';
  readonly waitedForBy: Vertex[];
  place?: { readonly x: number; y: number; readonly width: number };
}

function buildGraph({ queues, sessions }: Contention): Vertex[] {
  const described = new Map(sessions.map((session) => [session.pid, describeSession(session)]));
  const byPid = new Map<number, Vertex>();
  function sessionVertex(pid: number): Vertex {
    const title = described.get(pid) ?? '';
    const vertex = byPid.get(pid) ?? {
      label: sessionName(pid),
      title,
      tone: 'green',
      waitedForBy: [],
    };
    byPid.set(pid, vertex);
    return vertex;
  }
  const holding = new Set(queues.flatMap(({ holders }) => holders.map(({ pid }) => pid)));
  const keys = queues.map(({ subject, holders, waiters, length }): Vertex => {
    const shown = waiters.filter(({ pid }, index) => index < leavesMax || holding.has(pid));
    const waitedForBy = shown.map(({ pid }) => sessionVertex(pid));
    for (const waiter of waitedForBy) waiter.tone = 'amber';
    if (length > shown.length) {
      const label = `+${length - shown.length} more`;
      waitedForBy.push({ label, title: '', tone: 'grey', waitedForBy: [] });
    }
    const label =
      subject.length > labelLengthMax ? `${subject.slice(0, labelLengthMax - 1)}…` : subject;
    const key: Vertex = { label, title: subject, tone: 'blue', waitedForBy };
    for (const { pid } of holders) sessionVertex(pid).waitedForBy.push(key);
    return key;
  });
  // A cycle has no free session to start from, so its keys come last as further starts.
  return [...[...byPid.values()].filter(({ tone }) => tone === 'green'), ...keys];
}

export function drawWaitGraph(contention: Contention): Element[] {
  if (contention.queues.length === 0) return [empty('Nobody is waiting.')];
  const placed: Required<Vertex>[] = [];
  let rows = 0;
  function place(vertex: Vertex, x: number): number {
    const width = vertex.label.length * size.character + size.padding;
    vertex.place = { x, y: 0, width };
    placed.push(vertex as Required<Vertex>);
    const ys = vertex.waitedForBy.flatMap((next) =>
      next.place ? [] : place(next, x + width + size.gap),
    );
    const y = ys.length > 0 ? (ys[0] + ys[ys.length - 1]) / 2 : (rows++ + 0.5) * size.row;
    return (vertex.place.y = y);
  }
  for (const start of buildGraph(contention)) if (!start.place) place(start, 1);

  const edges = placed.flatMap(({ place: to, waitedForBy }) =>
    waitedForBy.map(({ place: from = to }) => {
      const tip = to.x + to.width + 2;
      const bend = size.gap / 2;
      const curve = `M${from.x},${from.y}C${from.x - bend},${from.y} ${tip + bend},${to.y} ${tip},${to.y}`;
      return svg('path', { class: 'edge', d: `${curve}m5,-3.5l-5,3.5l5,3.5` });
    }),
  );
  const vertices = placed.map(({ label, title, tone, place: { x, y, width } }) => {
    const { height } = size;
    const rx = tone === 'blue' ? 3 : height / 2;
    return svg(
      'g',
      { class: `vertex ${tone}` },
      svg('title', {}, title),
      svg('rect', { x, y: y - height / 2, width, height, rx }),
      svg('text', { x: x + width / 2, y: y + 4 }, label),
    );
  });
  const width = Math.max(...placed.map((vertex) => vertex.place.x + vertex.place.width)) + 2;
  return [svg('svg', { width, height: rows * size.row }, ...edges, ...vertices)];
}
