/** `npm run record [name...]` writes the expected output of scripts and specs from PostgreSQL. */
import { writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { program } from 'commander';
import { createDatabase } from './clients.ts';
import { startPostgres } from './postgres.ts';
import { isolationCases, scriptCases } from './recorded.ts';
import { exitOnInterrupt } from './scratch.ts';

program
  .name('npm run record')
  .argument('[names...]', 'the cases to record, by name or start of name (default: all)')
  .parse();

const prefixes = program.args.length > 0 ? program.args : [''];
const cases = [...scriptCases(), ...isolationCases()].filter(({ name }) =>
  prefixes.some((prefix) => name.startsWith(prefix)),
);
for (const prefix of prefixes) {
  if (!cases.some(({ name }) => name.startsWith(prefix))) {
    program.error(`No script or spec has a name that starts with "${prefix}".`);
  }
}

exitOnInterrupt();
// Autovacuum takes locks of its own, which a spec could meet by chance.
const postgres = await startPostgres({ fsync: 'off', autovacuum: 'off' });
try {
  for (const { name, run, recordingPath } of cases) {
    // Like Latchkey, look for a deadlock as a wait begins, unless the case is about differing.
    const options = name.startsWith('difference-') ? '' : '&options=--deadlock_timeout%3D1ms';
    const url = (await createDatabase(postgres)) + options;
    writeFileSync(recordingPath, await run(url, AbortSignal.timeout(60_000)));
    console.log(relative('.', recordingPath));
  }
} finally {
  await postgres.close();
}
