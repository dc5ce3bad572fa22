import { expect, test } from 'vitest';
import { useLatchkey } from '../support/latchkey.ts';
import { isolationCases } from '../support/recorded.ts';
import { describeWith } from '../support/suites.ts';

const variants = {
  'with buffered writes': {},
};

for (const [variant, options] of Object.entries(variants)) {
  describeWith(['isolationtester'], `isolation specs ${variant}`, () => {
    const server = useLatchkey(options);

    for (const spec of isolationCases()) {
      test(spec.name, async ({ signal }) => {
        const { url } = await server.database();
        expect(await spec.run(url, signal)).toBe(spec.expected());
      });
    }
  });
}
