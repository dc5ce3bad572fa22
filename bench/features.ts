/** Each family of features at two sizes, to show slow ones and any that grows faster than its job. */
import { figure, median, type Benchmark, type Result } from './benchmark.ts';
import { families, schema } from './families.ts';
import { compare, load, timeStatement, withBoth, type Pair } from './servers.ts';

/** From one size to the other, linear work grows 100 times and quadratic work 10,000 times. */
const growthMax = 500;

function sized(sql: string, rowCount: number): string {
  const list = Array.from({ length: rowCount / 100 }, (_, index) => index * 3).join();
  return sql.replaceAll('$rows', String(rowCount)).replaceAll('$list', list);
}

async function measureAll(
  urls: Pair<string>,
  rounds: number,
  rowCount: number,
): Promise<Pair<number[]>[]> {
  await load(urls, sized(schema, rowCount));
  const times: Pair<number[]>[] = [];
  for (const sql of Object.values(families)) {
    times.push(await timeStatement(urls, rounds, sized(sql, rowCount)));
  }
  return times;
}

export const features: Benchmark = {
  name: 'features',
  run: ({ rounds, size }) =>
    withBoth(async (urls) => {
      const few = 100 * Math.ceil(100 * size);
      const many = 100 * few;
      // The large run comes first, so that the small one does not time the compiler's warming up.
      const large = await measureAll(urls, rounds, many);
      const small = await measureAll(urls, rounds, few);
      return Object.keys(families).flatMap((name, index): Result[] => {
        const growth = median(large[index].latchkey) / median(small[index].latchkey);
        const text = `grows ${figure(growth)}x, at most ${growthMax}x`;
        return [
          compare(`${name}, ${figure(few)} rows`, 'ms', small[index]),
          {
            ...compare(`${name}, ${figure(many)} rows`, 'ms', large[index]),
            target: { text, met: growth <= growthMax },
          },
        ];
      });
    }),
};
