import { andThen, nothingToDo } from '../../txn/eager.ts';
import type { Task } from '../../txn/task.ts';
import { SqlError, unsupported } from '../errors.ts';
import { unfilledRow } from '../storage/unfilled-row.ts';
import { unknownType } from '../types/builtin.ts';
import { typeByOid } from '../types/registry.ts';
import type { SqlType, Value } from '../types/type.ts';
import type { ResultColumn } from './client.ts';
import { Portal } from './portal.ts';
import type { Session } from './session.ts';
import { SourceText } from './source-text.ts';
import { requireLiveTransaction, Statement } from './statement.ts';

/** A script of short statements looks at the clock once in this many. */
const statementsPerPause = 16;

const none: readonly never[] = [];

/** The simple and the extended query protocol, apart from their bytes. */
export class QueryProtocol {
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  *query(text: string): Task<void> {
    const session = this.#session;
    const { block, client } = session;
    session.startStatement(text);
    const source = new SourceText(text, session.server.plans);
    const { length } = source.entry ?? (yield* source.load());
    if (length === 0) client.emptyQuery();
    for (let index = 0; index < length; index++) {
      if (index > 0) session.startStatement(text);
      if (index > 0 && index % statementsPerPause === 0) {
        const pause = session.server.pacer.pause();
        if (pause) yield pause;
      }
      block.implicit = length > 1;
      const statement = new Statement(text, { source, index });
      const runnable = yield* statement.prepare(session);
      const portal = new Portal(statement, none, none);
      portal.start(session, runnable);
      if (runnable.columns) client.describe(runnable.columns);
      const tag = (yield* portal.run(session, Infinity)) as string;
      // A commit can fail, so the last statement is complete only after it.
      if (index === length - 1 && block.status === 'I') yield* block.commit();
      session.endStatement();
      client.complete(tag);
    }
    session.becomeIdle();
  }

  *parse(name: string, text: string, typeOids: readonly number[]): Task<void> {
    const session = this.#session;
    session.startStatement(text);
    try {
      const source = new SourceText(text, session.server.plans);
      const { length } = source.entry ?? (yield* source.load());
      if (length > 1) {
        throw new SqlError('42601', 'cannot insert multiple commands into a prepared statement');
      }
      const types = typeOids.length > 0 ? typeOids.map((oid) => declaredType(oid, session)) : none;
      const statement = new Statement(text, length === 0 ? {} : { source }, types);
      if (!statement.isEmpty) yield* statement.prepare(session);
      addStatement(session, name, statement);
    } catch (error) {
      // The unnamed statement ends with any attempt to replace it.
      if (name === '') session.statements.delete(name);
      throw error;
    }
  }

  /** A text value is a string, and a binary one a Buffer. */
  bind(
    portalName: string,
    statementName: string,
    values: readonly (string | Buffer | null)[],
    resultFormats: readonly number[],
  ): Task<void> {
    const session = this.#session;
    const statement = findStatement(session, statementName);
    session.startStatement(statement.text);
    const types = statement.parameterTypes;
    if (values.length !== types.length) {
      const message = `bind message supplies ${values.length} parameters, but prepared statement "${statementName}" requires ${types.length}`;
      throw new SqlError('08P01', message);
    }
    const prepared: Task<unknown> = statement.isEmpty ? nothingToDo : statement.prepare(session);
    return andThen(prepared, () => this.#addPortal(portalName, statement, values, resultFormats));
  }

  #addPortal(
    portalName: string,
    statement: Statement,
    values: readonly (string | Buffer | null)[],
    resultFormats: readonly number[],
  ): void {
    const session = this.#session;
    const types = statement.parameterTypes;
    const width = statement.columns?.length;
    if (width !== undefined && resultFormats.length > 1 && resultFormats.length !== width) {
      const message = `bind message has ${resultFormats.length} result formats but query has ${width} columns`;
      throw new SqlError('08P01', message);
    }
    const parameters = unfilledRow(values.length);
    for (let at = 0; at < values.length; at++) {
      parameters[at] = this.#readParameter(values[at], types[at], at, portalName);
    }
    const portal = new Portal(statement, parameters, resultFormats);
    if (portalName !== '') {
      for (const value of values) portal.bytes += 32 + (value?.length ?? 0);
      session.holdings.add((portal.bytes += portalName.length));
    }
    session.portals.add(portalName, portal);
  }

  #readParameter(
    value: string | Buffer | null,
    type: SqlType,
    index: number,
    portal: string,
  ): Value {
    if (value === null) return null;
    try {
      return typeof value === 'string'
        ? type.input(value, this.#session.format)
        : type.receive(value, this.#session.format);
    } catch (error) {
      if (error instanceof SqlError && error.message === 'incorrect binary data format') {
        error.message += ` in bind parameter ${index + 1}`;
      }
      const place = portal === '' ? 'unnamed portal' : `portal "${portal}"`;
      if (error instanceof SqlError) error.fields.where = `${place} parameter $${index + 1}`;
      throw error;
    }
  }

  *describeStatement(name: string): Task<Pick<Statement, 'parameterTypes' | 'columns'>> {
    const session = this.#session;
    const statement = findStatement(session, name);
    session.startStatement(statement.text);
    if (statement.columns) yield* statement.prepare(session);
    return statement;
  }

  describePortal(name: string): {
    columns: readonly ResultColumn[] | undefined;
    formats: readonly number[];
  } {
    const { statement, formats } = this.#session.portals.find(name, 'portal');
    if (statement.columns) requireLiveTransaction(this.#session);
    return { columns: statement.columns, formats };
  }

  *execute(portalName: string, maxRows: number): Task<'complete' | 'suspended'> {
    const session = this.#session;
    const portal = session.portals.find(portalName, 'portal');
    const { statement } = portal;
    session.startStatement(statement.text);
    if (statement.isEmpty) {
      session.client.emptyQuery();
      return 'complete';
    }
    if (portal.started) {
      requireLiveTransaction(session);
      if (!statement.columns) throw new SqlError('55000', `portal "${portalName}" cannot be run`);
    } else {
      portal.start(session, yield* statement.prepare(session));
    }
    const tag = yield* portal.run(session, maxRows > 0 ? maxRows : Infinity);
    session.endStatement();
    if (tag === undefined) return 'suspended';
    session.client.complete(tag);
    return 'complete';
  }

  closeStatement(name: string): void {
    this.#session.statements.delete(name);
  }

  closePortal(name: string): void {
    this.#session.portals.close(name);
  }

  sync(): Task<void> | void {
    const session = this.#session;
    if (session.block.status !== 'I') return session.becomeIdle();
    return andThen(session.block.commit(), () => session.becomeIdle());
  }
}

function declaredType(oid: number, { format }: Session): SqlType {
  const type = oid === 0 ? unknownType : (typeByOid(oid) ?? format.types?.byOid(oid));
  if (!type) throw unsupported(`a parameter of the type with OID ${oid}`);
  return type;
}

export function findStatement(session: Session, name: string): Statement {
  const statement = session.statements.get(name);
  if (statement) return statement;
  const what = name === '' ? 'unnamed prepared statement' : `prepared statement "${name}"`;
  throw new SqlError('26000', `${what} does not exist`);
}

export function addStatement(session: Session, name: string, statement: Statement): void {
  if (name !== '' && session.statements.has(name)) {
    throw new SqlError('42P05', `prepared statement "${name}" already exists`);
  }
  if (name !== '') session.holdings.add(name.length + statement.bytes);
  session.statements.set(name, statement);
}
