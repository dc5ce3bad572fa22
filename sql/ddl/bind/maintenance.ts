import type { DefElem, LockStmt, ReindexStmt, TruncateStmt, VacuumStmt } from '@pgsql/types';
import type { LockMode } from '../../../txn/lock-modes.ts';
import { bodies, names, qualifiedName } from '../../binder/syntax.ts';
import { SqlError, unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { lockTables, maintain, type Maintenance } from '../maintenance.ts';
import { reindex } from '../reindex.ts';
import { truncate } from '../truncate.ts';
import { command } from './command.ts';
import { optionFlag, optionText } from './options.ts';

const analyzeFlags = ['verbose', 'skip_locked'];
const vacuumFlags = [
  ...analyzeFlags,
  'analyze',
  'freeze',
  'full',
  'disable_page_skipping',
  'index_cleanup',
  'process_toast',
  'truncate',
];
const parallelWorkersMax = 1024;

export function bindVacuum(node: VacuumStmt, session: Session): Command {
  const isVacuum = node.is_vacuumcmd ?? false;
  const name = isVacuum ? 'VACUUM' : 'ANALYZE';
  const flags = new Map<string, boolean>();
  for (const option of bodies(node.options, 'DefElem')) {
    const { defname = '', location } = option;
    if (isVacuum && defname === 'parallel') checkParallel(option);
    else if (!(isVacuum ? vacuumFlags : analyzeFlags).includes(defname)) {
      throw new SqlError('42601', `unrecognized ${name} option "${defname}"`, { location });
    } else if (defname !== 'index_cleanup' || optionText(option)?.toLowerCase() !== 'auto') {
      flags.set(defname, optionFlag(option));
    }
  }
  const job: Maintenance = {
    command: isVacuum ? 'vacuum' : 'analyze',
    analyze: flags.get('analyze') ?? !isVacuum,
    verbose: flags.get('verbose') ?? false,
    skipLocked: flags.get('skip_locked') ?? false,
    tables: bodies(node.rels, 'VacuumRelation').map(({ relation = {}, va_cols }) => ({
      name: qualifiedName(relation),
      columns: names(va_cols),
    })),
  };
  if (!job.analyze && job.tables.some(({ columns }) => columns.length > 0)) {
    throw new SqlError('0A000', 'ANALYZE option must be specified when a column list is provided');
  }
  return command(name, () => maintain(session, job), { writes: false, standsAlone: isVacuum });
}

function checkParallel(option: DefElem): void {
  const workers = Number(optionText(option));
  if (Number.isInteger(workers) && workers >= 0 && workers <= parallelWorkersMax) return;
  const message = `parallel workers for vacuum must be between 0 and ${parallelWorkersMax}`;
  throw new SqlError('42601', message, { location: option.location });
}

export function bindTruncate(node: TruncateStmt, session: Session): Command {
  const tables = bodies(node.relations, 'RangeVar').map(qualifiedName);
  const options = {
    restartIdentity: node.restart_seqs ?? false,
    cascade: node.behavior === 'DROP_CASCADE',
  };
  return command('TRUNCATE TABLE', () => truncate(session, tables, options));
}

export function bindLock({ relations, mode = 8, nowait }: LockStmt, session: Session): Command {
  const tables = bodies(relations, 'RangeVar').map(qualifiedName);
  // The parser numbers the modes from one.
  const lockMode = (mode - 1) as LockMode;
  return command('LOCK TABLE', () => lockTables(session, tables, lockMode, !nowait), {
    writes: false,
  });
}

export function bindReindex({ kind, relation, params }: ReindexStmt, session: Session): Command {
  if (!relation) throw unsupported('REINDEX of a schema or database');
  const [option] = bodies(params, 'DefElem');
  if (option) throw unsupported(`REINDEX with ${option.defname?.toUpperCase()}`);
  const named = kind === 'REINDEX_OBJECT_INDEX' ? 'index' : 'table';
  return command('REINDEX', () => reindex(session, named, qualifiedName(relation)));
}
