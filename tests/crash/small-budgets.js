// Loaded into the server with --import, so that a kill is likely to land in a move to the backing
// store, a change of log segment or a resolution. The command line has no flags for these.
import { defaultBudgets } from '../../dist/txn/budgets.js';

Object.assign(defaultBudgets, {
  bufferKeys: 64,
  intentSpans: 4,
  resolveKeys: 16,
  packKeysMin: 4,
  memtableBytes: 1 << 17,
  segmentBytes: 1 << 17,
  sliceKeys: 64,
  clearDelayMs: 5,
});
