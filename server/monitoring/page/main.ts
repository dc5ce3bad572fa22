import type { Status } from '../report.ts';
import { drawChart, type Chart } from './chart.ts';
import { byId, html } from './dom.ts';
import { count, duration } from './format.ts';
import { drawDeadlocks, drawHotKeys } from './locks.ts';
import { drawRanges } from './ranges.ts';
import { drawWaitGraph } from './wait-graph.ts';

const intervalMs = 1000;
const timeoutMs = 5000;

const charts: Record<string, Chart> = {
  throughput: {
    series: [
      { name: 'committed', tone: 'green', field: 'commits' },
      { name: 'rolled back', tone: 'red', field: 'rollbacks' },
    ],
    format: count,
    height: 140,
  },
  latency: {
    series: [
      { name: 'median', tone: 'blue', field: 'p50' },
      { name: '99th percentile', tone: 'amber', field: 'p99' },
    ],
    format: duration,
    logarithmic: true,
    height: 140,
  },
  backlog: {
    series: [{ name: 'unresolved', tone: 'amber', field: 'unresolvedTransactions' }],
    format: count,
    height: 90,
  },
  resolution: {
    series: [{ name: 'resolved', tone: 'green', field: 'intentsResolved' }],
    format: count,
    height: 90,
  },
  uncertainty: {
    series: [{ name: 'window', tone: 'blue', field: 'window' }],
    format: duration,
    height: 90,
  },
};

function drawFigures(status: Status): Element[] {
  const latest = status.history.at(-1);
  const figures = [
    ['Commits a second', count(latest?.commits ?? 0)],
    ['Requests a second', count(latest?.requests ?? 0)],
    ['99th percentile', latest?.p99 ? duration(latest.p99) : '–'],
    ['Sessions', count(status.sessionCount)],
    ['Waiting for a lock', count(status.waiterCount), status.waiterCount > 0 ? 'amber' : ''],
    ['Deadlocks', count(status.deadlockCount), status.deadlockCount > 0 ? 'red' : ''],
  ];
  return figures.map(([name, value, tone = '']) =>
    html('div', { class: tone }, html('dt', {}, name), html('dd', {}, value)),
  );
}

function describeClocks({ clocks }: Status): string {
  if (!clocks) return 'one node has one clock';
  return clocks.fallback ?? `clocks may differ by ${duration(clocks.maxOffsetMs)}`;
}

function draw(status: Status): void {
  const { version, uptimeMs, nodes, history, clocks } = status;
  const scope = clocks
    ? `node ${nodes.find(({ isSelf }) => isSelf)?.id}'s figures, and the whole cluster's locks and ranges`
    : 'one node';
  byId('about').textContent = `${version} · up ${duration(uptimeMs)} · ${scope}`;
  byId('figures').replaceChildren(...drawFigures(status));
  for (const [id, chart] of Object.entries(charts)) {
    byId(id).replaceChildren(...drawChart(chart, history, byId(id).clientWidth));
  }
  byId('uncertainty').firstElementChild?.append(html('small', {}, describeClocks(status)));
  byId('hot-keys').replaceChildren(...drawHotKeys(status));
  byId('wait-graph').replaceChildren(...drawWaitGraph(status));
  byId('deadlocks').replaceChildren(...drawDeadlocks(status.deadlocks));
  byId('ranges').replaceChildren(...drawRanges(status));
}

function showState(tone: 'green' | 'amber' | 'red', text: string): void {
  const state = byId('state');
  if (state.textContent !== text) Object.assign(state, { className: tone, textContent: text });
  document.querySelector('main')?.classList.toggle('stale', tone === 'red');
}

let shown: Status | undefined;
let paused = false;

async function refresh(): Promise<void> {
  // The page's own address may hold a password, and `fetch` refuses one that does.
  const url = new URL('status.json', location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(timeoutMs) });
  if (!response.ok) return showState('red', await response.text());
  const status = (await response.json()) as Status;
  if (paused) return;
  draw((shown = status));
  const silent = status.silentNodes.join(', ');
  if (silent) showState('amber', `No answer from node ${silent}`);
  else showState('green', 'Live');
}

byId('pause').addEventListener('click', () => {
  paused = !paused;
  byId('pause').ariaPressed = String(paused);
  if (paused) showState('amber', 'Paused');
});
addEventListener('resize', () => shown && draw(shown));

async function poll(): Promise<void> {
  if (!paused && !document.hidden) {
    await refresh().catch(() => showState('red', 'Cannot reach the server'));
  }
  setTimeout(poll, intervalMs);
}

void poll();
