import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { useLatchkey } from '../support/latchkey.ts';

const server = useLatchkey();
const directory = fileURLToPath(new URL('apps', import.meta.url));
const applications = readdirSync(directory).filter((name) => name !== 'helper.mjs');

test.for(applications)('%s runs unchanged', async (application) => {
  const env = { ...process.env, DATABASE_URL: (await server.database()).url };
  const output = await new Promise((resolve) => {
    execFile(process.execPath, [application], { cwd: directory, env }, (_, out, errors) =>
      resolve(out + errors),
    );
  });
  expect(output).toMatch(/^[1-9]\d* passed, 0 failed$/m);
});
