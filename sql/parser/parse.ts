import { Worker } from 'node:worker_threads';
import type { ParseResult, RawStmt } from '@pgsql/types';
import { loadModule, parseSync } from 'libpg-query';
import { awaitPromise, type Task } from '../../txn/task.ts';
import { Signal } from '../../txn/waits.ts';
import { SqlError } from '../errors.ts';
import { noteAllocation } from '../memory.ts';
import { liftRows, restoreRows } from './value-lists.ts';

/** The parser blocks for about 300 ms a megabyte and never gives its memory back. */
const inlineLengthMax = 128 * 1024;
const liftedLengthMin = 256;
/** Up to here, rows are read in one go, in about 10 ms a megabyte. */
const liftedLengthMax = 4 * 1024 * 1024;
const textLengthMax = 64 * 1024 * 1024;

/** Each may take gigabytes. */
const workersMax = 2;
let workers = 0;
const workerEnded = new Signal();

interface ParserFailure {
  readonly message: string;
  readonly sqlDetails?: { readonly cursorPosition: number; readonly functionName?: string };
}

// The tree crosses as JSON text, which is both faster and safer at depth than a structured clone.
const workerSource = `
  const { parentPort, workerData } = require('node:worker_threads');
  require('node:module').createRequire(workerData.from)('libpg-query').parse(workerData.text)
    .then((tree) => ({ json: JSON.stringify(tree) }))
    .catch(({ message, sqlDetails }) => ({ failure: { message, sqlDetails } }))
    .then((reply) => parentPort.postMessage(reply));
`;

export function parserReady(): Promise<void> {
  return loadModule();
}

export function* parse(text: string): Task<RawStmt[]> {
  if (text === '') return [];
  if (text.length > textLengthMax) {
    throw new SqlError('54000', `statement is longer than ${textLengthMax} characters`);
  }
  const rows =
    text.length > liftedLengthMin && text.length < liftedLengthMax ? liftRows(text) : undefined;
  if (rows) {
    noteAllocation(40 * text.length);
    try {
      const statements = yield* parseWhole(rows.text, rows.text.length - rows.blankCount);
      if (restoreRows(statements, rows)) return statements;
    } catch (error) {
      // The text itself decides whether there is a syntax error, and where.
      if (!(error instanceof SqlError && error.code === '42601')) throw error;
    }
  }
  return yield* parseWhole(text, text.length);
}

function* parseWhole(text: string, wordsLength: number): Task<RawStmt[]> {
  if (wordsLength > inlineLengthMax) return yield* parseInWorker(text);
  try {
    return (parseSync(text) as ParseResult).stmts ?? [];
  } catch (error) {
    throw toSqlError(error as ParserFailure);
  }
}

function* parseInWorker(text: string): Task<RawStmt[]> {
  while (workers >= workersMax) yield workerEnded.wait;
  const workerData = { text, from: import.meta.url };
  const worker = new Worker(workerSource, { eval: true, workerData, execArgv: [] });
  workers++;
  worker.once('exit', () => {
    workers--;
    workerEnded.notify();
  });
  try {
    const reply = yield* awaitPromise(
      new Promise<{ json: string } | { failure: ParserFailure }>((resolve) => {
        worker.once('message', resolve).once('error', (failure) => resolve({ failure }));
      }),
    );
    if ('failure' in reply) throw toSqlError(reply.failure);
    // For the tree, and the plan that is made from it.
    noteAllocation(6 * reply.json.length);
    return (JSON.parse(reply.json) as ParseResult).stmts ?? [];
  } finally {
    void worker.terminate();
  }
}

/** The parser reports no SQLSTATE, so the few that are not syntax errors are told by their text. */
function toSqlError({ message, sqlDetails }: ParserFailure): SqlError {
  if (/^(stack depth|Maximum call stack)/.test(message)) {
    return new SqlError('54001', 'stack depth limit exceeded');
  }
  if (!sqlDetails) return new SqlError('54000', 'statement is too large to parse');
  if (message.startsWith('invalid byte sequence')) return new SqlError('22021', message);
  const position = sqlDetails.cursorPosition + 1;
  if (sqlDetails.functionName === 'scanner_yyerror') {
    return new SqlError('42601', message, { position });
  }
  if (message.startsWith('LIMIT #,#')) {
    return new SqlError('42601', message, {
      hint: 'Use separate LIMIT and OFFSET clauses.',
      position,
    });
  }
  let code = '42601';
  if (/not (yet )?(implemented|supported)|no longer supported/.test(message)) code = '0A000';
  else if (message.startsWith('frame ')) code = '42P20';
  else if (message.startsWith('precision for type')) code = '22023';
  return new SqlError(code, message, position > 1 ? { position } : {});
}
