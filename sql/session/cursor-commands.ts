/** DECLARE, FETCH, MOVE and CLOSE. */
import type { ClosePortalStmt, DeclareCursorStmt, FetchStmt } from '@pgsql/types';
import type { Task } from '../../txn/task.ts';
import { lockingSyntax } from '../binder/row-locking.ts';
import { bodies } from '../binder/syntax.ts';
import { SqlError, unsupported } from '../errors.ts';
import { rowBytes } from '../executor/spill.ts';
import type { Row } from '../types/type.ts';
import { command, type Command, type CommandResult } from './command.ts';
import { Portal } from './portal.ts';
import type { Session } from './session.ts';
import { Statement } from './statement.ts';

/** The parser's option bits. */
const option = { binary: 0x1, scroll: 0x2, hold: 0x20 };
/** What the parser gives for ALL. */
const fetchAll = 2 ** 31 - 1;

/** A row that was built value by value has room to spare. */
const rowSlackBytes = 128;

/** A cursor that holds all its rows, so that it can move freely and outlive its transaction. */
interface Scroll {
  readonly rows: readonly Row[];
  /** Zero before the first row, and one more than the count after the last. */
  position: number;
}

const scrolls = new WeakMap<Portal, Scroll>();
/** For the other cursors, as in `Scroll`. */
const positions = new WeakMap<Portal, number>();

export function bindDeclare({ portalname = '', options = 0, query }: DeclareCursorStmt): Command {
  if (options & option.binary) throw unsupported('a BINARY cursor');
  const [select] = bodies(query && [query], 'SelectStmt');
  const locking = select && lockingSyntax(select);
  if (locking && options & (option.hold | option.scroll)) {
    const form = options & option.hold ? 'CURSOR WITH HOLD' : 'SCROLL CURSOR';
    throw new SqlError('0A000', `DECLARE ${form} ... ${locking} is not supported`);
  }
  return command('DECLARE CURSOR', function* (session) {
    if (!session.inBlock && !(options & option.hold)) {
      throw new SqlError('25P01', 'DECLARE CURSOR can only be used in transaction blocks');
    }
    const statement = new Statement(session.activity.query, { node: query });
    const runnable = yield* statement.prepare(session);
    if ('run' in runnable || runnable.sideEffects.length > 0) {
      throw unsupported('a cursor over a statement that writes');
    }
    const portal = new Portal(statement, [], []);
    session.holdings.add((portal.bytes += statement.bytes));
    session.portals.add(portalname, portal);
    portal.start(session, runnable);
    if (!(options & (option.scroll | option.hold))) return;
    const { rows } = yield* portal.gather(session, Infinity);
    const bytes = rows.reduce((sum, row) => sum + rowBytes(row) + rowSlackBytes, 0);
    session.holdings.add(bytes);
    portal.bytes += bytes;
    scrolls.set(portal, { rows, position: 0 });
    if (options & option.hold) portal.lifetime = 'session, once committed';
  });
}

export function bindFetch(node: FetchStmt, session: Session): Command {
  const { portalname = '', direction = 'FETCH_FORWARD', ismove } = node;
  const given = Number(node.howMany ?? 0);
  const count = given === fetchAll ? Infinity : given;
  const name = ismove ? 'MOVE' : 'FETCH';
  const portal = session.portals.find(portalname, 'cursor');
  return {
    name,
    columns: ismove ? undefined : portal.statement.columns,
    *run(): Task<CommandResult> {
      const scroll = scrolls.get(portal);
      const rows = scroll
        ? move(scroll, direction, count)
        : yield* advance(portal, direction, count, session);
      return { tag: `${name} ${rows.length}`, rows: ismove ? undefined : rows };
    },
  };
}

type Direction = NonNullable<FetchStmt['direction']>;

function* advance(
  portal: Portal,
  direction: Direction,
  count: number,
  session: Session,
): Task<Row[]> {
  const position = positions.get(portal) ?? 0;
  const steps = direction === 'FETCH_ABSOLUTE' ? count - position : count;
  if (steps <= 0 || direction === 'FETCH_BACKWARD') {
    throw new SqlError('55000', 'cursor can only scan forward', {
      hint: 'Declare it with SCROLL option to enable backward scan.',
    });
  }
  if (!portal.started) portal.start(session, yield* portal.statement.prepare(session));
  const { rows } = yield* portal.gather(session, steps);
  positions.set(portal, position + Math.min(steps, rows.length + 1));
  return direction === 'FETCH_FORWARD' ? rows : rows.slice(steps - 1);
}

function move(scroll: Scroll, direction: Direction, count: number): Row[] {
  const { rows, position: from } = scroll;
  const steps = direction === 'FETCH_BACKWARD' ? -count : count;
  const base = direction !== 'FETCH_ABSOLUTE' ? from : count < 0 ? rows.length + 1 : 0;
  const to = Math.min(Math.max(base + steps, 0), rows.length + 1);
  scroll.position = to;
  if (count === 0 || direction === 'FETCH_ABSOLUTE' || direction === 'FETCH_RELATIVE') {
    return rows.slice(Math.max(to - 1, 0), to);
  }
  if (steps > 0) return rows.slice(from, to);
  return rows.slice(Math.max(to - 1, 0), Math.max(from - 1, 0)).toReversed();
}

export function bindClose({ portalname }: ClosePortalStmt): Command {
  return command(portalname === undefined ? 'CLOSE CURSOR ALL' : 'CLOSE CURSOR', ({ portals }) => {
    if (portalname === undefined) return portals.closeIf(() => true);
    portals.find(portalname, 'cursor');
    portals.close(portalname);
  });
}
