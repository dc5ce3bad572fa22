/** What a benchmark is to the runner, and the arithmetic that all of them share. */

export interface BenchmarkOptions {
  /** The length of one timed run. */
  readonly seconds: number;
  /** How many runs a median is taken of. */
  readonly rounds: number;
  /** Multiplies amounts of data. The targets are set for 1; less is for trying a benchmark out. */
  readonly size: number;
}

/** One line of the report. */
export interface Result {
  readonly work: string;
  /** Latchkey's figure, with its unit. */
  readonly measured: string;
  /** What it is compared with, named: `PostgreSQL 3,700 tps`. */
  readonly baseline?: string;
  readonly ratio?: number;
  readonly target?: { readonly text: string; readonly met: boolean };
}

export interface Benchmark {
  /** Selects it on the command line. */
  readonly name: string;
  run(options: BenchmarkOptions): Promise<Result[]>;
}

/** The value that `fraction` of the values do not exceed. */
export function percentile(values: ArrayLike<number>, fraction: number): number {
  const sorted = Float64Array.from(values).toSorted();
  return sorted[Math.max(0, Math.ceil(fraction * sorted.length) - 1)];
}

export function median(values: ArrayLike<number>): number {
  const sorted = Float64Array.from(values).toSorted();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Three significant digits, and every digit before the point. */
export function figure(value: number): string {
  const digits = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString('en-US', digits);
}

export function atLeast(ratio: number, least: number): Pick<Result, 'ratio' | 'target'> {
  return { ratio, target: { text: `at least ${least}x`, met: ratio >= least } };
}

export function atMost(ratio: number, most: number): Pick<Result, 'ratio' | 'target'> {
  return { ratio, target: { text: `at most ${most}x`, met: ratio <= most } };
}
