import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/**
 * A port that the system picks may be picked again for another test before its program listens, or
 * while that is down. So these lie below the system's range, and each test worker has its own.
 */
const portsPerWorker = 1000;
const firstPort = 10_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 20) * portsPerWorker;
let offset = randomInt(portsPerWorker);

/** Distinct loopback ports that were free a moment ago. */
export async function freePorts(count: number): Promise<number[]> {
  const ports: number[] = [];
  for (let tried = 0; ports.length < count; tried++) {
    if (tried === portsPerWorker) throw new Error(`no port from ${firstPort} on is free`);
    const port = firstPort + (offset++ % portsPerWorker);
    if (await isFree(port)) ports.push(port);
  }
  return ports;
}

async function isFree(port: number): Promise<boolean> {
  const listener = createServer().listen(port, '127.0.0.1');
  try {
    await once(listener, 'listening');
  } catch {
    return false;
  }
  await once(listener.close(), 'close');
  return true;
}
