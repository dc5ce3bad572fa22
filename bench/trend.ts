/** Whether a figure stays level: the last third of a long run against the first. */
import { figure, median, type Result } from './benchmark.ts';

/** Arguments for the server's Node, after which it prints its vital signs on each SIGUSR2. */
export const probeArguments = [
  '--expose-gc',
  '--import',
  new URL('heap-probe.js', import.meta.url).href,
];

export function numbers(text: string, pattern: RegExp): number[] {
  return [...text.matchAll(pattern)].map((match) => Number(match[1]));
}

export function trend(work: string, unit: string, samples: number[]): Result & { ratio: number } {
  const third = Math.ceil(samples.length / 3);
  const [first, last] = [median(samples.slice(0, third)), median(samples.slice(-third))];
  return {
    work,
    measured: `last third ${figure(last)} ${unit}`,
    baseline: `first third ${figure(first)} ${unit}`,
    ratio: last / first,
  };
}
