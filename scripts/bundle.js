// Node takes longer to find and link hundreds of modules than to run them, so the build joins them.
// Nothing is minified: a logged stack names real functions. `tsc` checks and writes the types.
import { isAbsolute } from 'node:path';
import { build } from 'rolldown';

// The last two are for tests of the real process.
const entries = ['server/cli', 'server/library', 'server/start-command', 'txn/budgets'];

await build({
  input: Object.fromEntries(entries.map((entry) => [entry, `${entry}.ts`])),
  platform: 'node',
  external: (id) => !id.startsWith('.') && !isAbsolute(id),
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
