/** `npm run cluster`: etcd and three nodes on loopback, with data that lasts until Ctrl-C. */
import { join } from 'node:path';
import { program } from 'commander';
import { wholeNumber } from '../server/flags.ts';
import { LocalCluster } from '../tests/support/cluster.ts';
import { missingPrograms } from '../tests/support/programs.ts';

const { port } = program
  .name('npm run cluster --')
  .addOption(
    wholeNumber('--port <number>', 'first of three ports; 0 takes free ones', 0, 65_533).default(
      5441,
    ),
  )
  .parse()
  .opts<{ port: number }>();

const missing = missingPrograms(['etcd']);
if (missing !== undefined) program.error(`Cannot start a cluster: ${missing}.`);

const stopRequested = new Promise((resolve) =>
  process.on('SIGINT', resolve).on('SIGTERM', resolve),
);
const cluster = await LocalCluster.create({
  args: (index) => ['--auth=scram', `--port=${port && port + index}`],
});
try {
  // One after another, so that the ids follow the ports.
  for (const index of [0, 1, 2]) await cluster.start(index);
  console.log('Three nodes are ready. Ctrl-C stops them and deletes their data. Connect with:\n');
  console.log(`  export PGPASSWORD="$(cat '${join(cluster.directory(0), 'password')}')"`);
  for (const [index, node] of cluster.nodes.entries()) {
    console.log(
      `  psql postgres://postgres@127.0.0.1:${node.port}/postgres  # node ${index + 1}, process ${node.pid}`,
    );
  }
  console.log('\nThen try: SELECT * FROM latchkey.nodes; SELECT * FROM latchkey.ranges;');
  await stopRequested;
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
} finally {
  await cluster.close();
}
