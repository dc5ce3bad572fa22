import type { SessionSummary } from '../report.ts';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export function count(value: number): string {
  return compact.format(value);
}

const units: [name: string, ms: number][] = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
  ['ms', 1],
];

export function duration(ms: number): string {
  if (ms === 0) return '0';
  const [name, size] = units.find(([, each]) => Math.abs(ms) >= each) ?? ['µs', 0.001];
  return `${Number((ms / size).toPrecision(3))} ${name}`;
}

export function timeOfDay(unixMs: number): string {
  return new Date(unixMs).toLocaleTimeString('en', { hourCycle: 'h23' });
}

/** The server's own transactions have negative ids. */
export function sessionName(pid: number): string {
  return pid > 0 ? String(pid) : 'server';
}

export function describeSession(session: SessionSummary | undefined): string {
  if (!session) return '';
  const { user, active, transactionAgeMs, query } = session;
  const state =
    transactionAgeMs === undefined
      ? 'transaction ending'
      : `${active ? 'active' : 'idle'}, began ${duration(transactionAgeMs || 1)} ago`;
  return `${user} · ${state} · ${query}`;
}
