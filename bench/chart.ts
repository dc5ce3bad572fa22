/** A bar chart of speed against PostgreSQL's, on a logarithmic scale, as SVG. */
import { figure } from './benchmark.ts';

export interface Bar {
  readonly label: string;
  /** Above one, Latchkey is the faster. */
  readonly speedup: number;
  readonly met: boolean;
}

const width = 860;
const labelsEnd = 370;
const evenX = 570;
const doublingWidth = 46;
const top = 64;
const rowHeight = 18;
const ticks = [1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16, 32];
const colours = { met: '#1a7f64', missed: '#d9822b' };

function xOf(speedup: number): number {
  const shown = Math.min(Math.max(speedup, ticks[0]), ticks[ticks.length - 1]);
  return Math.round(evenX + Math.log2(shown) * doublingWidth);
}

function text(x: number, y: number, anchor: string, content: string, fill = '#24292f'): string {
  const escaped = content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x}" y="${y}" text-anchor="${anchor}" fill="${fill}">${escaped}</text>`;
}

function drawTick(tick: number, bottom: number): string {
  const x = xOf(tick);
  const stroke = tick === 1 ? '#24292f' : '#d8dee4';
  const label = text(x, top - 10, 'middle', tick < 1 ? `1/${1 / tick}` : `${tick}x`);
  return `<path d="M${x} ${top - 4}V${bottom}" stroke="${stroke}"/>${label}`;
}

function drawBar({ label, speedup, met }: Bar, row: number): string {
  const [x, y] = [xOf(speedup), top + row * rowHeight];
  const size = `width="${Math.max(Math.abs(x - evenX), 1)}" height="${rowHeight - 5}"`;
  const fill = met ? colours.met : colours.missed;
  return (
    text(labelsEnd, y + 11, 'end', label) +
    `<rect x="${Math.min(x, evenX)}" y="${y}" ${size} fill="${fill}"/>` +
    text(x + (speedup < 1 ? -5 : 5), y + 11, speedup < 1 ? 'end' : 'start', `${figure(speedup)}x`)
  );
}

export function drawChart(bars: readonly Bar[]): string {
  const bottom = top + bars.length * rowHeight;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${bottom + 12}"`,
    ` font-family="sans-serif" font-size="12">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(16, 24, 'start', "Latchkey's speed as a multiple of PostgreSQL 15's, on two cores"),
    text(width - 130, 24, 'end', '■ target met', colours.met),
    text(width - 16, 24, 'end', '■ target missed', colours.missed),
    ...ticks.map((tick) => drawTick(tick, bottom)),
    ...bars.map(drawBar),
    '</svg>\n',
  ].join('\n');
}
