import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../../server/server.ts';
import { launchBrowser } from '../support/browser.ts';
import { backendPid, connect } from '../support/clients.ts';
import { describeWith } from '../support/suites.ts';
import { waitUntilBlocked } from '../support/wait.ts';

const markup = '<img src=x onerror=alert(1)>';

describeWith(['chromium'], 'the status page', () => {
  test('draws queues, waits and deadlocks as they come and go, with markup as text', async () => {
    const server = await startServer({ ephemeral: true, port: 0, httpPort: 0, password: 'secret' });
    onTestFinished(() => server.close());
    const [a, b, c, observer] = await Promise.all([1, 2, 3, 4].map(() => connect(server.url)));
    const [pidA, pidB, pidC] = await Promise.all([a, b, c].map(backendPid));
    const lock = (key: string) => `BEGIN; SELECT FROM "<b>" WHERE id = '${key}' FOR UPDATE`;
    await a.query(
      `CREATE TABLE "<b>" (id text PRIMARY KEY); INSERT INTO "<b>" VALUES ('${markup}'), ('x')`,
    );
    await a.query(lock(markup));
    await b.query(lock('x'));
    const bWaits = b.query(lock(markup)).catch((error) => error.code);
    await waitUntilBlocked(observer, pidB);
    const cWaits = c.query(lock('x'));
    await waitUntilBlocked(observer, pidC);

    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const complaints: string[] = [];
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => complaints.push(message.text()));
    const hosts = new Set<string>();
    page.on('request', (request) => hosts.add(new URL(request.url()).host));
    await page.goto(server.httpUrl!.replace('//', '//postgres:secret@'));
    const texts = (selector: string) => page.locator(selector).allTextContents();

    await expect
      .poll(() => texts('#hot-keys .row code'))
      .toEqual([`<b> (id)=(${markup})`, '<b> (id)=(x)']);
    expect(await texts('#hot-keys .chip')).toEqual([pidA, pidB, pidB, pidC].map(String));
    expect((await texts('#hot-keys .query'))[0]).toContain(lock(markup));
    expect(await texts('#wait-graph text')).toEqual([
      String(pidA),
      expect.stringContaining('<b> (id)=(<img'),
      String(pidB),
      '<b> (id)=(x)',
      String(pidC),
    ]);
    expect(await page.locator('#wait-graph .edge').count()).toBe(4);
    expect(await page.locator('main img').count()).toBe(0);
    expect(await page.locator('#ranges .lease').count()).toBe(1);

    // Whichever is the victim, the others get their turn.
    const waits = [a.query(lock('x')).catch((error) => error.code), bWaits, cWaits];
    const outcomes = Promise.all(
      [a, b, c].map((client, index) => waits[index].finally(() => client.query('ROLLBACK'))),
    );
    expect(await outcomes).toContain('40P01');
    await expect.poll(() => texts('#deadlocks .query')).toContain(lock(markup));
    await expect.poll(() => texts('#wait-graph')).toEqual(['Nobody is waiting.']);
    await expect.poll(() => page.locator('#latency .trace').count()).toBeGreaterThan(0);
    expect(await page.locator('#throughput .trace').count()).toBe(2);
    expect(await page.locator('main img').count()).toBe(0);
    expect(complaints).toEqual([]);
    expect([...hosts]).toEqual([new URL(server.httpUrl!).host]);

    await server.close();
    await expect.poll(() => texts('#state')).toEqual(['Cannot reach the server']);
  });
});
