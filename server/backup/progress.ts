const redrawMs = 100;
const barWidth = 24;

export function megabytes(bytes: number): string {
  const digits = { minimumFractionDigits: 1, maximumFractionDigits: 1 };
  return `${(bytes / 1e6).toLocaleString('en-US', digits)} MB`;
}

/** One line on standard error that tells how far a transfer has come, if that is a terminal. */
export class Progress {
  bytes = 0;
  readonly #label: string;
  readonly #totalBytes: number | undefined;
  readonly #startedMs = performance.now();
  #drawnMs = -Infinity;

  constructor(label: string, totalBytes?: number) {
    this.#label = label;
    this.#totalBytes = totalBytes;
  }

  add(bytes: number): void {
    this.bytes += bytes;
    const nowMs = performance.now();
    if (nowMs - this.#drawnMs < redrawMs) return;
    this.#drawnMs = nowMs;
    const rate = (1000 * this.bytes) / Math.max(nowMs - this.#startedMs, redrawMs);
    draw(`${this.#label} ${this.#bar()}${megabytes(this.bytes)}, ${megabytes(rate)}/s`);
  }

  clear(): void {
    draw('');
  }

  #bar(): string {
    if (!this.#totalBytes) return '';
    const done = Math.min(1, this.bytes / this.#totalBytes);
    const bar = '#'.repeat(Math.floor(done * barWidth)).padEnd(barWidth, '.');
    return `[${bar}] ${Math.floor(100 * done)}%, `;
  }
}

function draw(line: string): void {
  const { stderr } = process;
  if (stderr.isTTY) stderr.write(`\r${line.slice(0, (stderr.columns || 80) - 1)}\x1b[K`);
}
