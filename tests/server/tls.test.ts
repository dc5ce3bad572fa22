import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect as connectTcp } from 'node:net';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import pg from 'pg';
import { serialize } from 'pg-protocol';
import { expect, onTestFinished, test } from 'vitest';
import { start as startLibrary } from '../../server/library.ts';
import { startServer } from '../../server/server.ts';
import { ClientSocket } from '../../server/sockets/client-socket.ts';
import { RawClient } from '../protocol/raw-client.ts';
import { makeCertificate } from '../support/certificates.ts';
import { failure, rows, scalar } from '../support/clients.ts';
import { spawnLatchkey } from '../support/latchkey-process.ts';
import { run } from '../support/programs.ts';
import { describeWith, temporaryDirectory } from '../support/suites.ts';

async function start(options = {}) {
  const { certFile, keyFile, pem } = makeCertificate(temporaryDirectory());
  const tls = { tlsCert: certFile, tlsKey: keyFile };
  const server = await startServer({
    ephemeral: true,
    port: 0,
    password: 'secret',
    ...tls,
    ...options,
  });
  onTestFinished(() => server.close());
  return { ...server, certFile, ca: pem.ca };
}

async function connect(port: number, ca?: Buffer) {
  const login = { user: 'postgres', password: 'secret', database: 'postgres' };
  const client = new pg.Client({
    host: '127.0.0.1',
    port,
    ...login,
    ssl: ca ? { ca, host: '127.0.0.1' } : false,
  });
  await client.on('error', () => {}).connect();
  onTestFinished(() => client.end());
  return client;
}

/** The sockets stay on loopback. They only report an address that is kept for documentation. */
function pretendRemote() {
  const address = { value: '192.0.2.7', configurable: true };
  Object.defineProperty(ClientSocket.prototype, 'remoteAddress', address);
  onTestFinished(() => void delete ClientSocket.prototype.remoteAddress);
}

describeWith(['openssl', 'psql'], 'TLS', () => {
  test('psql connects in every mode, and sees which', async () => {
    const { url, certFile } = await start();
    const text = `SELECT ssl, version, current_setting('ssl') FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
    for (const [mode, output] of [
      ['disable', 'f||on\n'],
      ['prefer', 't|TLSv1.3|on\n'],
      ['require', 't|TLSv1.3|on\n'],
      ['require&channel_binding=require', 't|TLSv1.3|on\n'],
      ['require&channel_binding=disable', 't|TLSv1.3|on\n'],
      [`verify-full&sslrootcert=${certFile}`, 't|TLSv1.3|on\n'],
    ]) {
      const result = await run('psql', ['-XAtw', `${url}?sslmode=${mode}`, '-c', text]);
      expect(result).toEqual({ exitCode: 0, output });
    }
  });

  test('large messages pass both ways, and shutdown is announced', async () => {
    const server = await start();
    const client = await connect(server.port, server.ca);
    const text = 'é'.repeat(3_000_000);
    expect((await scalar(client, 'SELECT $1::text', [text])) === text).toBe(true);
    expect(await rows(client, 'SELECT generate_series(1, 50000)')).toHaveLength(50_000);
    const ended = once(client, 'error');
    await server.close();
    expect(await ended).toMatchObject([{ code: '57P01' }]);
  });

  test('another machine gets no session without it, but may cancel', async () => {
    const { port, ca } = await start();
    pretendRemote();
    expect(await new RawClient(port).ask(serialize.startup({ user: 'postgres' }))).toEqual([
      'error FATAL 28000 connections from 192.0.2.7 must use TLS',
      'closed',
    ]);
    const [client, observer] = [await connect(port, ca), await connect(port, ca)];
    const sleeping = failure(client.query('SELECT pg_sleep(1000)'));
    const sleepers = `SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'`;
    await expect.poll(() => scalar(observer, sleepers)).toBe('1');
    await new RawClient(port).ask(serialize.cancel(client.processID, client.secretKey));
    expect(await sleeping).toMatchObject({ code: '57014' });
  });

  test('unless plaintext is allowed', async () => {
    const { port } = await start({ allowPlaintext: true });
    pretendRemote();
    expect(await scalar(await connect(port), 'SELECT 1')).toBe(1);
  });

  test('the library forks through TLS', async () => {
    const { certFile, keyFile } = makeCertificate(temporaryDirectory());
    const database = await startLibrary({ ephemeral: true, tlsCert: certFile, tlsKey: keyFile });
    onTestFinished(() => database.close());
    pretendRemote();
    expect((await database.fork()).url).toContain('/fork_');
  });

  test('plaintext after the request is never taken for a message', async () => {
    const { port } = await start({ auth: 'trust' });
    const startup = serialize.startup({ user: 'postgres' });
    expect(await new RawClient(port).ask(serialize.requestSsl(), startup)).toEqual([
      'error FATAL 08P01 received unencrypted data after SSL request',
      'closed',
    ]);
    const late = new RawClient(port);
    late.send(serialize.requestSsl());
    expect(String(await late.read(1))).toBe('S');
    expect(await late.ask(startup)).toEqual(['closed']);
  });

  test('a damaged record ends its session', async () => {
    const { port, ca } = await start({ auth: 'trust' });
    const socket = connectTcp(port, '127.0.0.1').on('error', () => {});
    socket.write(serialize.requestSsl());
    await once(socket, 'data');
    const relay = Duplex.from({ readable: socket, writable: socket }).on('error', () => {});
    const secured = connectTls({ socket: relay, ca, host: '127.0.0.1' }).on('error', () => {});
    secured.write(serialize.startup({ user: 'postgres' }));
    await once(secured, 'data');
    const observer = await connect(port);
    socket.write(Buffer.from(`1703030020${'00'.repeat(32)}`, 'hex'));
    await expect.poll(() => scalar(observer, 'SELECT count(*) FROM pg_stat_ssl')).toBe('1');
  });

  test('a handshake that never ends is dropped', async () => {
    const client = new RawClient((await start({ loginTimeoutMs: 50 })).port);
    expect((await client.ask(serialize.requestSsl())).at(-1)).toBe('closed');
  });

  test('SIGHUP takes up a renewed certificate, and keeps the old over a bad one', async () => {
    const directory = temporaryDirectory();
    const { certFile, keyFile, pem } = makeCertificate(directory);
    const server = await spawnLatchkey({
      args: ['--tls-cert', certFile],
      env: { LATCHKEY_TLS_KEY: keyFile },
    });
    onTestFinished(() => server.close());
    writeFileSync(certFile, '');
    process.kill(server.pid, 'SIGHUP');
    await expect.poll(server.output).toContain('kept the old TLS certificate');
    const earlier = await connect(server.port, pem.ca);
    const renewed = makeCertificate(directory);
    process.kill(server.pid, 'SIGHUP');
    await expect.poll(server.output).toContain('reloaded');
    await connect(server.port, renewed.pem.ca);
    expect(await scalar(earlier, 'SELECT 1')).toBe(1);
  });

  test('files saved on Windows work, and each bad file is named with its fault', async () => {
    const directory = temporaryDirectory();
    const { certFile, keyFile, pem } = makeCertificate(directory);
    const file = (name: string, content: string | Buffer) => {
      writeFileSync(join(directory, name), content);
      return join(directory, name);
    };
    const both = file('both', `\ufeff${pem.cert}${pem.key}`.replaceAll('\n', '\r\n'));
    await connect((await start({ tlsCert: both, tlsKey: both })).port, pem.ca);

    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const key = (more = {}) => privateKey.export({ type: 'pkcs8', format: 'pem', ...more });
    const locked = key({ cipher: 'aes-128-cbc', passphrase: 'word' });
    for (const [tlsCert, tlsKey, sentence] of [
      ['none.pem', keyFile, /^Cannot read the TLS certificate none.pem: there is no such file/],
      [certFile, directory, /^Cannot read the TLS key .*: it is a directory/],
      [keyFile, certFile, /key.pem holds no certificate/],
      [certFile, certFile, /cert.pem holds no private key/],
      [certFile, file('other', key()), /other is not that of the certificate/],
      [certFile, file('locked', locked), /locked has a passphrase/],
      [certFile, String(pem.key), /^The TLS certificate and key must be given as paths of files.$/],
    ]) {
      await expect(startServer({ ephemeral: true, port: 0, tlsCert, tlsKey })).rejects.toThrow(
        sentence,
      );
    }
  });
});
