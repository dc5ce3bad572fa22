import { expect, test } from 'vitest';
import { budgetVariants, useLatchkey } from '../support/latchkey.ts';
import { isolationCases } from '../support/recorded.ts';
import { describeWith } from '../support/suites.ts';

for (const { name, budgets } of budgetVariants) {
  describeWith(['isolationtester'], `isolation specs with ${name}`, () => {
    const server = useLatchkey({ budgets });

    for (const spec of isolationCases()) {
      test(spec.name, async ({ signal }) => {
        const { url } = await server.database();
        expect(await spec.run(url, signal)).toBe(spec.expected());
      });
    }
  });
}
