import { once } from 'node:events';
import { get } from 'node:http';
import { get as getSecurely } from 'node:https';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { start as startLibrary } from '../../server/library.ts';
import { makeCertificate } from '../support/certificates.ts';
import { failure, withClient } from '../support/clients.ts';
import { describeWith, temporaryDirectory } from '../support/suites.ts';

async function start(options = {}) {
  const server = await startLibrary({
    ephemeral: true,
    httpPort: 0,
    password: 'sé:cret',
    ...options,
  });
  onTestFinished(() => server.close());
  async function ask(path: string, auth?: string, more = {}) {
    const url = server.httpUrl!;
    const request = (url.startsWith('https') ? getSecurely : get)(url, { path, auth, ...more });
    const [response] = await once(request, 'response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  return { ...server, ask };
}

const login = 'postgres:sé:cret';

test('all but the health check need a superuser with the right password', async () => {
  const { ask, url } = await start();
  await withClient(url, (client) =>
    client.query(
      `CREATE ROLE app LOGIN PASSWORD 'a'; CREATE ROLE ops LOGIN SUPERUSER PASSWORD 'o'`,
    ),
  );
  expect(await ask('/health')).toMatchObject({ status: 200, body: 'ok\n' });
  for (const path of ['/', '/metrics', '/status.json', '/main.js']) {
    for (const auth of [undefined, 'postgres:', 'postgres:wrong', 'nobody:sé:cret', 'app:a']) {
      expect(await ask(path, auth)).toMatchObject({
        status: 401,
        body: 'Log in as a superuser.\n',
      });
    }
    for (const auth of [login, 'ops:o']) expect((await ask(path, auth)).status).toBe(200);
  }
  await withClient(url, (client) => client.query('ALTER ROLE ops NOSUPERUSER'));
  expect((await ask('/metrics', 'ops:o')).status).toBe(401);
  expect((await ask('/../package.json', login)).status).toBe(404);
  expect((await ask('/', login, { method: 'POST' })).status).toBe(405);
  expect((await ask('/', login)).headers['content-security-policy']).toContain(
    "default-src 'none'",
  );
});

test("a role's costly verifier holds up nobody's login", async () => {
  const { ask, url } = await start();
  const key = Buffer.alloc(32).toString('base64');
  const verifier = `SCRAM-SHA-256$999999999:c2FsdA==$${key}:${key}`;
  await withClient(url, (client) => client.query(`CREATE USER slow PASSWORD '${verifier}'`));
  expect((await ask('/metrics', 'slow:any')).status).toBe(401);
  expect((await ask('/metrics', 'slow:sé:cret')).status).toBe(401);
  expect((await ask('/metrics', login)).status).toBe(200);
});

test("under trust a name is enough, but not through another site's host name", async () => {
  const { ask } = await start({ auth: 'trust' });
  expect((await ask('/metrics')).status).toBe(401);
  expect((await ask('/metrics', 'postgres:')).status).toBe(200);
  const headers = { host: 'site.example' };
  expect((await ask('/metrics', 'postgres:', { headers })).status).toBe(403);
});

test('the metrics count what clients did', async () => {
  const { ask, url } = await start();
  await withClient(url, async (client) => {
    await client.query('CREATE TABLE t (n int PRIMARY KEY)');
    await client.query('INSERT INTO t VALUES ($1)', [1]);
    await failure(client.query('INSERT INTO t VALUES (1)'));
    await client.query('SELECT pg_sleep(0.002)');
    await ask('/metrics', login);
    const { body } = await ask('/metrics', login);
    expect(body.split('\n')).toEqual(
      expect.arrayContaining([
        '# TYPE latchkey_commits_total counter',
        'latchkey_commits_total 3',
        'latchkey_rollbacks_total 1',
        'latchkey_errors_total{sqlstate="23505"} 1',
        'latchkey_request_duration_seconds_count 4',
        'latchkey_sessions 1',
      ]),
    );
    expect(body).not.toContain('NaN');
  });
});

test('a busy port is named', async () => {
  const httpPort = Number(new URL((await start()).httpUrl!).port);
  await expect(start({ httpPort })).rejects.toThrow(/^Cannot listen for HTTP .* already in use\.$/);
});

describeWith(['openssl'], 'with a certificate', () => {
  test('the port speaks HTTPS alone', async () => {
    const { certFile, keyFile, pem } = makeCertificate(temporaryDirectory());
    const { ask, httpUrl } = await start({ tlsCert: certFile, tlsKey: keyFile });
    await expect(fetch(`${httpUrl!.replace('https', 'http')}health`)).rejects.toThrow('failed');
    expect((await ask('/metrics', login, { ca: pem.ca })).status).toBe(200);
  });
});
