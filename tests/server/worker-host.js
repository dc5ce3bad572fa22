// Ends a worker thread from outside while the server in it is writing, and then opens its directory
// again. Usage: node worker-host.js DIRECTORY
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import pg from 'pg';
import { start } from '../../dist/server/library.js';

async function connect(url) {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return client;
}

if (isMainThread) {
  const worker = new Worker(new URL(import.meta.url), { workerData: process.argv[2] });
  const client = await connect((await once(worker, 'message'))[0]);
  await client.query('CREATE TABLE kept AS SELECT n FROM generate_series(1, 20000) n');
  client.query('CREATE TABLE lost AS SELECT generate_series(1, 100000000)').catch(() => {});
  await setTimeout(300);
  await worker.terminate();

  const database = await start({ dataDirectory: process.argv[2] });
  const again = await connect(database.url);
  console.log((await again.query('SELECT count(*) FROM kept')).rows[0].count);
  await again.end();
  await database.close();
} else parentPort.postMessage((await start({ dataDirectory: workerData })).url);
