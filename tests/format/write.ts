/**
 * Writes the kept data directory: `npm run build && npx tsx tests/format/write.ts`. Once a format
 * version has been released its archive is never written again, and a new version gets its own.
 */
import { execFileSync } from 'node:child_process';
import { connect, databaseUrl } from '../support/clients.ts';
import { spawnLatchkey } from '../support/latchkey-process.ts';
import { scratch } from '../support/scratch.ts';
import {
  archivePath,
  loggedStatements,
  packedStatements,
  runAll,
  settledStatements,
} from './contents.ts';

const { directory: dataDirectory } = scratch('format');
const first = await spawnLatchkey({ dataDirectory });
await runAll(first, settledStatements);
await first.close();

// With no buffer, the log also gets intents and transaction records, and one is left undecided.
const second = await spawnLatchkey({ dataDirectory, args: ['--write-buffer-bytes=1'] });
const undecided = await connect(databaseUrl(second));
await undecided.query('BEGIN; UPDATE sample_0 SET value = NULL; DELETE FROM sample_1');
await runAll(second, [...loggedStatements, ...packedStatements]);
await second.kill('SIGKILL');

const anonymous = ['--owner=0', '--group=0', '--numeric-owner'];
const files = ['format', 'store.mdb', 'log'];
execFileSync('tar', ['-czf', archivePath(3), ...anonymous, '-C', dataDirectory, ...files]);
