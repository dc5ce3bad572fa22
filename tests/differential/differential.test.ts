import { expect, onTestFinished, test } from 'vitest';
import { spawnLatchkey } from '../support/latchkey-process.ts';
import { startPostgres } from '../support/postgres.ts';
import { describeWith } from '../support/suites.ts';
import { Comparison } from './comparison.ts';
import { generateEpisode } from './episode.ts';

test('a seed gives the same statements every time', () => {
  expect(generateEpisode(1)).toEqual(generateEpisode(1));
  expect(generateEpisode(1)).not.toEqual(generateEpisode(2));
});

describeWith(['postgres', 'initdb'], 'generated SQL', () => {
  test("gets PostgreSQL's answers, with and without indexes", { timeout: 180_000 }, async () => {
    const postgres = await startPostgres({ fsync: 'off' });
    onTestFinished(postgres.close);
    const latchkey = await spawnLatchkey();
    onTestFinished(latchkey.close);
    const comparison = await Comparison.open(postgres, latchkey);
    onTestFinished(() => comparison.close());

    for (let seed = 1; seed <= 20; seed++) expect(await comparison.run(seed)).toBeUndefined();
    // Agreeing on errors and empty results would show little.
    expect(comparison.totals.withRows).toBeGreaterThan(0.4 * comparison.totals.queries);
  });
});
