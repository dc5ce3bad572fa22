/** Prints results as Markdown, and keeps the tables and the chart of docs/performance.md current. */
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { format } from 'prettier';
import { figure, type Result } from './benchmark.ts';
import { drawChart, type Bar } from './chart.ts';

const pagePath = new URL('../docs/performance.md', import.meta.url);
const chartPath = new URL('../docs/performance.svg', import.meta.url);

export function table(results: readonly Result[]): Promise<string> {
  const lines = [
    ['Work', 'Latchkey', 'Compared with', 'Ratio', 'Target', 'Met'],
    ['-', '-', '-', '-:', '-', '-'],
    ...results.map(({ work, measured, baseline = '', ratio, target }) => [
      work,
      measured,
      baseline,
      ratio === undefined ? '' : `${figure(ratio)}x`,
      target?.text ?? '',
      target === undefined ? '' : target.met ? 'yes' : 'NO',
    ]),
  ];
  const markdown = lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
  return format(markdown, { parser: 'markdown' });
}

/** Replaces the table under the benchmark's mark, and draws the chart from the whole page. */
export function publish(name: string, markdown: string): void {
  const old = readFileSync(pagePath, 'utf8');
  const place = new RegExp(`(<!-- ${name} -->\\n\\n)(?:\\|.*\\n)+`);
  assert.match(old, place, `docs/performance.md has no table for ${name}`);
  const page = old.replace(place, (_, mark: string) => mark + markdown);
  writeFileSync(pagePath, page);
  writeFileSync(chartPath, drawChart(page.split('\n').flatMap(barOf)));
}

/** Each line that has a target against PostgreSQL, as how many times faster Latchkey is. */
function barOf(line: string): Bar[] {
  const [, work, measured, baseline, ratio, target, met] = line
    .split('|')
    .map((cell) => cell.trim());
  if (!baseline?.startsWith('PostgreSQL') || !/^(at least|at most|80%)/.test(target)) return [];
  const value = parseFloat(ratio.replaceAll(',', ''));
  const isTime = /(ms|µs| s)$/.test(measured) && !target.startsWith('at least');
  return [{ label: work, speedup: isTime ? 1 / value : value, met: met === 'yes' }];
}
