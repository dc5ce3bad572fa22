import type { Sample } from '../report.ts';
import { html, svg } from './dom.ts';
import { timeOfDay } from './format.ts';

export interface Series {
  readonly name: string;
  readonly tone: string;
  readonly field: keyof Sample;
}

export interface Chart {
  readonly series: readonly Series[];
  readonly format: (value: number) => string;
  readonly height: number;
  readonly logarithmic?: boolean;
}

interface Scale {
  readonly ticks: readonly number[];
  /** From 0 at the bottom to 1 at the top. */
  place(value: number): number;
}

const margin = { left: 52, right: 6, top: 12, bottom: 18 };
const spanMsMin = 60_000;

/** Ends at 2, 4, 6, 8 or 10 times a power of ten, so that its half is round too. */
function linearScale(values: readonly number[]): Scale {
  const most = Math.max(0, ...values) || 1;
  const power = 10 ** Math.floor(Math.log10(most));
  const top = Math.ceil(most / power / 2) * 2 * power;
  return { ticks: [0, top / 2, top], place: (value) => value / top };
}

function logarithmicScale(values: readonly number[]): Scale {
  const exponents = values.length > 0 ? values.map(Math.log10) : [0];
  const low = Math.floor(Math.min(...exponents));
  const decades = Math.floor(Math.max(...exponents)) + 1 - low;
  return {
    ticks: Array.from({ length: decades + 1 }, (_, index) => 10 ** (low + index)),
    place: (value) => (Math.log10(value) - low) / decades,
  };
}

export function drawChart(chart: Chart, history: readonly Sample[], width: number): Element[] {
  const { series, format, height } = chart;
  const latest = history.at(-1);
  const end = latest?.at ?? Date.now();
  const start = Math.min(history.at(0)?.at ?? end, end - spanMsMin);
  const values = series.flatMap(({ field }) => history.flatMap((sample) => sample[field] ?? []));
  const scale = (chart.logarithmic ? logarithmicScale : linearScale)(values);
  const [right, bottom] = [width - margin.right, height - margin.bottom];
  const x = (at: number): number =>
    margin.left + ((at - start) / (end - start)) * (right - margin.left);
  const y = (value: number): number => bottom - scale.place(value) * (bottom - margin.top);

  const axes = scale.ticks.flatMap((value) => [
    svg('path', { class: 'grid', d: `M${margin.left},${y(value)}H${right}` }),
    svg('text', { x: margin.left - 8, y: y(value) + 4, 'text-anchor': 'end' }, format(value)),
  ]);
  const times = ['start', 'middle', 'end'].map((anchor, index) => {
    const at = start + ((end - start) * index) / 2;
    return svg('text', { x: x(at), y: height - 2, 'text-anchor': anchor }, timeOfDay(at));
  });
  const traces = series.toReversed().flatMap(({ field, tone }) =>
    runsOf(history, field).flatMap((run) => {
      const line = `M${run.map(([at, value]) => `${x(at)},${y(value)}`).join('L')}h0`;
      return [
        svg('path', { class: `area ${tone}`, d: `${line}V${bottom}H${x(run[0][0])}Z` }),
        svg('path', { class: `trace ${tone}`, d: line }),
      ];
    }),
  );
  const legend = series.map(({ name, tone, field }) => {
    const value = latest?.[field] ?? null;
    return html(
      'span',
      { class: tone },
      `${name} `,
      html('b', {}, value === null ? '–' : format(value)),
    );
  });
  const label = `${series.map(({ name }) => name).join(' and ')} over time`;
  return [
    html('div', { class: 'legend' }, ...legend),
    svg('svg', { width, height, role: 'img', 'aria-label': label }, ...axes, ...times, ...traces),
  ];
}

/** A second without a value breaks the line. */
function runsOf(history: readonly Sample[], field: keyof Sample): [at: number, value: number][][] {
  const runs: [number, number][][] = [[]];
  for (const sample of history) {
    const value = sample[field];
    if (value === null) runs.push([]);
    else runs.at(-1)?.push([sample.at, value]);
  }
  return runs.filter((run) => run.length > 0);
}
