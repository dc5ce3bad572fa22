import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, extname, join } from 'node:path';

export interface Content {
  readonly type: string;
  readonly body: string | Buffer;
}

const types = new Map([
  ['.html', 'text/html; charset=utf-8'],
  ['.css', 'text/css; charset=utf-8'],
  ['.js', 'text/javascript; charset=utf-8'],
  ['.svg', 'image/svg+xml'],
]);

/** The status page's files by their paths. All are read now, so no request ever names a file. */
export function readPageFiles(): Map<string, Content> {
  const root = dirname(createRequire(import.meta.url).resolve('#package.json'));
  const files = new Map<string, Content>();
  for (const folder of ['server/monitoring/page/static', 'dist/server/monitoring/page']) {
    for (const name of readdirSync(join(root, folder))) {
      const type = types.get(extname(name));
      const path = name === 'index.html' ? '/' : `/${name}`;
      if (type) files.set(path, { type, body: readFileSync(join(root, folder, name)) });
    }
  }
  return files;
}
