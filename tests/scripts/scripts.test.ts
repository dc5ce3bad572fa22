import { expect, test } from 'vitest';
import { useLatchkey } from '../support/latchkey.ts';
import { scriptCases } from '../support/recorded.ts';
import { describeWith } from '../support/suites.ts';

describeWith(['psql'], 'psql scripts', () => {
  const server = useLatchkey();

  for (const script of scriptCases()) {
    test(script.name, async ({ signal }) => {
      const { url } = await server.database();
      expect(await script.run(url, signal)).toBe(script.expected());
    });
  }
});
