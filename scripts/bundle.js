// Node takes longer to find and link hundreds of modules than to run them, so the build joins them.
// Nothing is minified: a logged stack names real functions. `tsc` checks and writes the types.
import { isAbsolute } from 'node:path';
import { build } from 'rolldown';

// The last two are for tests of the real process.
const entries = ['server/cli', 'server/library', 'server/start-command', 'txn/budgets'];

/**
 * `import` has Node scan a CommonJS package's source for its exports, and load every lazy part of a
 * built-in module. `require` does neither.
 */
function requiringPackages(code) {
  const rewritten = code.replaceAll(
    /^import (\{.*\}) from ("(?!node:module"|\.).*");$/gm,
    (_, names, source) => `const ${names.replaceAll(' as ', ': ')} = requirePackage(${source});`,
  );
  const prelude = `import { createRequire as requireFrom } from "node:module";
const requirePackage = requireFrom(import.meta.url);`;
  return rewritten === code ? code : rewritten.replace(/^(#!.*\n)?/, `$1${prelude}\n`);
}

/** One other character makes V8 decode a whole file the slow way, and keep it at twice the size. */
function inAscii(code) {
  return code.replaceAll(
    /[\u0080-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

const quickToLoad = {
  name: 'quick-to-load',
  generateBundle(_options, files) {
    for (const file of Object.values(files)) file.code = inAscii(requiringPackages(file.code));
  },
};

await build({
  input: Object.fromEntries(entries.map((entry) => [entry, `${entry}.ts`])),
  platform: 'node',
  external: (id) => !id.startsWith('.') && !isAbsolute(id),
  plugins: [quickToLoad],
  // As globals these two are getters, which the optimiser calls at every use.
  transform: {
    inject: { Buffer: ['node:buffer', 'Buffer'], performance: ['node:perf_hooks', 'performance'] },
  },
  output: {
    dir: 'dist',
    cleanDir: true,
    chunkFileNames: 'chunks/[name].js',
    comments: false,
    minify: false,
    minifyInternalExports: false,
  },
});
