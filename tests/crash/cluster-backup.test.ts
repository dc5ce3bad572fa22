import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { to as copyTo } from 'pg-copy-streams';
import { expect, onTestFinished, test } from 'vitest';
import { restoreBackup } from '../../server/backup/restore.ts';
import { withClient } from '../support/clients.ts';
import { LocalCluster } from '../support/cluster.ts';
import { describeWith } from '../support/suites.ts';

async function emptyCluster() {
  const cluster = await LocalCluster.create();
  onTestFinished(() => cluster.close());
  return cluster;
}

describeWith(['etcd'], 'a cluster', () => {
  test('is backed up across its nodes while they write, and restored as a new one', async () => {
    const [source, target] = await Promise.all([emptyCluster(), emptyCluster()]);
    await source.start(0);
    await source.start(1);
    const addEvents = 'INSERT INTO event SELECT generate_series(1, 200)';
    await source.query(
      0,
      `CREATE TABLE event (n int); ${addEvents};
       CREATE TABLE account (id int PRIMARY KEY, balance int);
       INSERT INTO account VALUES (1, 0), (2, 0)`,
    );
    await source.spread('account', [1, 2]);

    const transfer = 'UPDATE account SET balance = balance + CASE id WHEN 1 THEN 1 ELSE -1 END';
    await source.query(0, transfer);
    const state = { backingUp: true };
    const [backup] = await Promise.all([
      withClient(source.url(1), (client) =>
        buffer(client.query(copyTo('COPY latchkey.backup TO STDOUT'))),
      ).finally(() => (state.backingUp = false)),
      withClient(source.url(0), async (client) => {
        while (state.backingUp) await client.query(transfer);
      }),
    ]);

    await restoreBackup(Readable.from([backup]), target.directory(0));
    await target.start(0);
    const balances = 'SELECT sum(balance)::int, max(balance) > 0 FROM account';
    expect(await target.query(0, balances)).toEqual([[0, true]]);
    // The new node has the same id as the one that wrote the first events.
    await target.query(0, addEvents);
    expect(await target.query(0, 'SELECT count(*)::int FROM event')).toEqual([[400]]);
  });
});
