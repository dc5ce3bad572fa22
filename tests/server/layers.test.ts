import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryDirectory } from '../support/suites.ts';

const importing = (path: string) => `import { x } from '${path}';\nexport const y = x;`;
const importingType = (path: string) => `import type { X } from '${path}';\nexport type Y = X;`;

const forbidden = {
  'sql/planner/a.ts': importing('../../engine/store.ts'),
  'sql/b.ts': importingType('../net/postgres/backend.ts'),
  'sql/c.ts': `export * from '../server/server.ts';`,
  'sql/d.ts': `export const y = await import('../server/server.ts');`,
  'net/postgres/a.ts': importingType('../../sql/errors.ts'),
  'net/b.ts': importing('../server/server.ts'),
  'net/c.ts': importing('../txn/task.ts'),
  'txn/a.ts': importing('../sql/errors.ts'),
  'txn/locks/b.ts': 'export const y = Date.now();',
  'txn/c.ts': importing('node:timers/promises'),
  'engine/a.ts': importing('../txn/task.ts'),
  'engine/b.ts': 'export const y = Math.random();',
  'engine/c.ts': 'setTimeout(() => {}, 1);',
  'server/a.ts': 'export function y() {\n  return 1;\n}',
};

const allowed = {
  'sql/planner/ok.ts': importing('../../engine/bytes.ts'),
  'sql/ok.ts': importing('../txn/task.ts'),
  'net/ok.ts': importingType('../txn/api.ts'),
  'txn/ok.ts': importing('../engine/store.ts'),
  'server/environment.ts': 'export const y = Date.now() + Math.random();',
  'server/ok.ts': importing('../engine/store.ts'),
};

test('the linter holds the layers apart and keeps real time out of the core', () => {
  const cwd = temporaryDirectory();
  copyFileSync('.oxlintrc.json', join(cwd, '.oxlintrc.json'));
  for (const [path, source] of Object.entries({ ...forbidden, ...allowed })) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), source);
  }
  const { stdout } = spawnSync(resolve('node_modules/.bin/oxlint'), ['--format=json'], { cwd });
  const flagged = JSON.parse(String(stdout)).diagnostics.map(({ filename }) => filename);
  expect(flagged.sort()).toEqual(Object.keys(forbidden).sort());
});
