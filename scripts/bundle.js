// Node takes longer to find, link and compile hundreds of modules than to run them, so the build
// joins them into chunks for `server/chunk-loader.ts`. Nothing is minified: a logged stack names real
// functions. `tsc` checks and writes the types.
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute } from 'node:path';
import { build } from 'rolldown';

// The last two are for tests of the real process.
const entries = ['server/cli', 'server/library', 'server/start-command', 'txn/budgets'];

const common = { platform: 'node', external: (id) => !id.startsWith('.') && !isAbsolute(id) };

/** One other character makes V8 decode a whole file the slow way, and keep it at twice the size. */
function inAscii(code) {
  return code.replaceAll(
    /[\u0080-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

const forChunkLoader = {
  name: 'for-chunk-loader',
  generateBundle(_options, files) {
    for (const file of Object.values(files)) {
      const code = inAscii(file.code.replace(/^#!.*/, ''));
      file.code = `(function (exports, require, manifestPath) {${code}\n})\n`;
    }
  },
};

/** Each export is spelled out, so that `import` finds it. */
function writeEntry(path, { fileName, exports }) {
  const lines = [
    '#!/usr/bin/env node',
    `const chunk = require('../chunk-loader.js').load(require.resolve('../${fileName}'));`,
    ...exports.map((name) => `exports.${name} = chunk.${name};`),
  ];
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${lines.join('\n')}\n`, { mode: 0o755 });
}

const { output } = await build({
  ...common,
  input: entries.map((entry) => `${entry}.ts`),
  plugins: [forChunkLoader],
  preserveEntrySignatures: 'allow-extension',
  transform: { define: { 'import.meta.url': 'manifestPath' } },
  output: {
    dir: 'dist',
    cleanDir: true,
    format: 'cjs',
    strict: true,
    // As globals these two are getters, which the optimiser calls at every use.
    intro: 'const { Buffer, performance } = globalThis;',
    dynamicImportInCjs: false,
    entryFileNames: 'chunks/[name].js',
    chunkFileNames: 'chunks/[name].js',
    // A name from another chunk is read as a property, so all that a statement runs is in one.
    codeSplitting: {
      groups: [
        { name: 'flags', test: /server[\\/](cluster-flags|defaults)\.ts$/, priority: 1 },
        { name: 'budgets', test: /txn[\\/]budgets\.ts$/, priority: 1 },
        { name: 'database', test: /server[\\/]server\.ts$/ },
      ],
    },
    comments: false,
    minify: false,
    minifyInternalExports: false,
  },
});

await build({
  ...common,
  input: 'server/chunk-loader.ts',
  output: { file: 'dist/chunk-loader.js', format: 'cjs', strict: true, comments: false },
});

// Node keeps bytecode only for scripts, and starts sooner without its loader of ES modules.
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
for (const entry of entries) {
  const chunk = output.find(({ isEntry, name }) => isEntry && entry.endsWith(`/${name}`));
  writeEntry(`dist/${entry}.js`, chunk);
}

// Flags in NODE_OPTIONS would make the bytecode unfit for a start without them.
const warmUp = spawnSync(process.execPath, ['scripts/warm-up.js'], {
  env: { ...process.env, NODE_OPTIONS: '' },
  stdio: ['ignore', process.stderr, 'inherit'],
  timeout: 60_000,
});
if (warmUp.status !== 0) console.error('No bytecode was saved, so the server will start slower.');
