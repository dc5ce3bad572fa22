// Shared by every app: named steps, assertions, a 20 s limit and the final "N passed, M failed" line.
import assert from 'node:assert/strict';
import { writeSync } from 'node:fs';

process.env.TZ = 'UTC';
export const url = process.env.DATABASE_URL;
export const eq = assert.deepEqual;
export const ok = assert.ok;
const steps = [];
export const step = (name, fn) => steps.push({ name, fn });

/** Awaits work that must fail with this SQLSTATE; returns the driver's error, unwrapped from the ORM's. */
export async function fails(sqlstate, work) {
  try {
    await work;
  } catch (e) {
    const inner = e.driverError ?? e.original ?? e.cause ?? e;
    eq(inner.code, sqlstate, `expected SQLSTATE ${sqlstate}, got ${inner.code}: ${inner.message}`);
    return inner;
  }
  assert.fail(`expected SQLSTATE ${sqlstate}, but it succeeded`);
}

const print = (line) => writeSync(1, `${line}\n`);
const brief = (e) =>
  [e?.code, e?.cause?.message, e?.message ?? e]
    .filter(Boolean)
    .join(' ')
    .replace(/\s+/g, ' ')
    .slice(0, 400);
const limit = (ms, why) =>
  new Promise((_, reject) => setTimeout(reject, ms, new Error(why)).unref());

/** Runs the steps in order, going on after failures. A step gets 8 s, so one hang does not hide the rest. */
export async function run(close) {
  if (!url) {
    console.error('DATABASE_URL is not set');
    process.exit(2);
  }
  let passed = 0,
    done = 0,
    abort;
  const finish = (why) => {
    for (const { name } of steps.slice(done)) print(`FAIL ${name}: ${why}`);
    done = steps.length;
    print(`${passed} passed, ${steps.length - passed} failed`);
    process.exit(passed === steps.length ? 0 : 1);
  };
  setTimeout(finish, Math.max(0, 20_000 - performance.now()), 'overall timeout (20 s)');
  process.on('uncaughtException', (e) => abort(e)).on('unhandledRejection', (e) => abort(e));
  process.on('exit', () => {
    if (done < steps.length) finish('the client library ended the process');
  });
  for (const { name, fn } of steps) {
    try {
      await Promise.race([
        new Promise((_, reject) => {
          abort = reject;
        }),
        limit(8000, 'step timeout (8 s)'),
        fn(),
      ]);
      passed++;
    } catch (e) {
      print(`FAIL ${name}: ${brief(e)}`);
    }
    done++;
  }
  await Promise.race([close(), limit(1000, 'close')]).catch(() => {});
  finish();
}
