/** Runs episodes on PostgreSQL, and on Latchkey with and without indexes. */
import { isDeepStrictEqual } from 'node:util';
import pg from 'pg';
import { connect, createDatabase } from '../support/clients.ts';
import { generateEpisode, type Statement } from './episode.ts';

type Outcome =
  | { readonly error: string }
  | { readonly tag: string; readonly columns: string[]; readonly rows: string[] };

export interface Difference {
  readonly seed: number;
  readonly subject: string;
  readonly statement: Statement;
  readonly expected: Outcome;
  readonly actual: Outcome;
}

const asText = { getTypeParser: () => String };

async function execute(client: pg.Client, { text, values, role }: Statement): Promise<Outcome> {
  try {
    const result = await client.query({ text, values, rowMode: 'array', types: asText });
    const rows = result.rows.map((row) => JSON.stringify(row));
    return {
      tag: `${result.command} ${result.rowCount}`,
      columns: result.fields.map(({ name, dataTypeID }) => `${name} ${dataTypeID}`),
      rows: role === 'sorted query' ? rows : rows.toSorted(),
    };
  } catch (error) {
    if (!(error instanceof pg.DatabaseError)) throw new Error(text, { cause: error });
    // Which of several bad rows a write meets first is not defined.
    if (role === 'write' && /^2[123]/.test(error.code ?? '')) return { error: 'a bad row' };
    return { error: `${error.code} ${error.message}` };
  }
}

export class Comparison {
  readonly totals = { statements: 0, queries: 0, withRows: 0, errors: 0, unanswered: 0 };
  readonly #postgres: pg.Client;
  readonly #subjects: Record<string, pg.Client>;

  private constructor(postgres: pg.Client, subjects: Record<string, pg.Client>) {
    this.#postgres = postgres;
    this.#subjects = subjects;
  }

  static async open(postgres: { port: number }, latchkey: { port: number }): Promise<Comparison> {
    const [oracle, indexed, plain] = await Promise.all(
      [postgres, latchkey, latchkey].map(async (server) => connect(await createDatabase(server))),
    );
    await oracle.query("SET jit = off; SET statement_timeout = '3s'");
    // Turns a hang into a difference.
    for (const client of [indexed, plain]) await client.query("SET statement_timeout = '60s'");
    return new Comparison(oracle, { 'with indexes': indexed, 'without indexes': plain });
  }

  /** Stops at the first difference, after which the databases may have drifted apart. */
  async run(seed: number): Promise<Difference | undefined> {
    for (const statement of generateEpisode(seed)) {
      const expected = await execute(this.#postgres, statement);
      this.#count(statement, expected);
      for (const [subject, client] of Object.entries(this.#subjects)) {
        if (statement.role === 'index' && subject === 'without indexes') continue;
        if (isUnanswered(expected)) {
          // An open transaction has to fail here too.
          await execute(client, { role: 'other', text: 'SELECT 1 / 0' });
          continue;
        }
        const actual = await execute(client, statement);
        if (isDeepStrictEqual(actual, expected)) continue;
        await Promise.all(this.#clients.map((each) => each.query('ROLLBACK')));
        return { seed, subject, statement, expected, actual };
      }
    }
    return undefined;
  }

  async close(): Promise<void> {
    await Promise.all(this.#clients.map((client) => client.end()));
  }

  get #clients(): pg.Client[] {
    return [this.#postgres, ...Object.values(this.#subjects)];
  }

  #count({ role }: Statement, outcome: Outcome): void {
    const { totals } = this;
    totals.statements++;
    if (!role.endsWith('query')) return;
    totals.queries++;
    if (isUnanswered(outcome)) totals.unanswered++;
    else if ('error' in outcome) totals.errors++;
    else if (outcome.rows.length > 0) totals.withRows++;
  }
}

/** PostgreSQL's planner refuses a few valid queries, such as some full joins, or takes too long. */
function isUnanswered(outcome: Outcome): boolean {
  return 'error' in outcome && /^(0A000|XX000|57014)/.test(outcome.error);
}
