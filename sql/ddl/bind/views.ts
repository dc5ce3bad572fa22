/** Views, plain and materialized. */
import type { CreateTableAsStmt, Node, RefreshMatViewStmt, ViewStmt } from '@pgsql/types';
import type { Task } from '../../../txn/task.ts';
import { featureName, names, qualifiedName, rejectUnknown } from '../../binder/syntax.ts';
import { freezeQuery, type ViewBody } from '../../binder/views.ts';
import { SqlError, unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import { compileQuery } from '../../session/compiled-query.ts';
import type { Session } from '../../session/session.ts';
import type { ViewOptions } from '../definitions.ts';
import {
  createMaterializedView,
  type MaterializedDefinition,
  refresh,
} from '../materialized-views.ts';
import { createView, type ViewDefinition } from '../views.ts';
import { command, newRelationName } from './command.ts';
import { bindStorage } from './create.ts';
import { optionFlag, optionsOf, optionText } from './options.ts';

const checkOptions = {
  NO_CHECK_OPTION: undefined,
  LOCAL_CHECK_OPTION: 'local',
  CASCADED_CHECK_OPTION: 'cascaded',
} as const;

function* bindBody(session: Session, query: Node): Task<ViewBody> {
  if ((yield* compileQuery(session, query)).sideEffects.length > 0) {
    throw new SqlError('0A000', 'views must not contain data-modifying statements in WITH');
  }
  return freezeQuery(session, query);
}

export function bindCreateView(node: ViewStmt, session: Session): Command {
  const handled = ['view', 'aliases', 'query', 'replace', 'options', 'withCheckOption'];
  rejectUnknown(node, handled, 'CREATE VIEW');
  const definition: ViewDefinition = {
    name: newRelationName(node.view),
    columnNames: names(node.aliases),
    replace: node.replace ?? false,
    options: {
      securityInvoker: undefined,
      securityBarrier: undefined,
      checkOption: checkOptions[node.withCheckOption ?? 'NO_CHECK_OPTION'],
      ...bindViewOptions(node.options),
    },
    bind: () => bindBody(session, node.query as Node),
  };
  return command('CREATE VIEW', () => createView(session, definition));
}

export function bindViewOptions(list: readonly Node[] | undefined, reset = false): ViewOptions {
  const entries = [...optionsOf(list)].map(([name, option]) => {
    if (name === 'check_option') {
      const value = reset ? undefined : optionText(option)?.toLowerCase();
      if (reset || value === 'local' || value === 'cascaded') return ['checkOption', value];
      throw new SqlError('22023', `invalid value for enum option "${name}": ${value}`);
    }
    const value = reset ? undefined : optionFlag(option);
    if (name === 'security_invoker') return ['securityInvoker', value];
    if (name === 'security_barrier') return ['securityBarrier', value];
    throw unsupported(`${featureName(name)} for a view`);
  });
  return Object.fromEntries(entries);
}

export function bindCreateMaterializedView(node: CreateTableAsStmt, session: Session): Command {
  const { into = {}, query, if_not_exists: ifNotExists = false } = node;
  const definition: MaterializedDefinition = {
    name: newRelationName(into.rel),
    ifNotExists,
    parameters: bindStorage(into),
    columnNames: names(into.colNames),
    populated: !into.skipData,
    bind: () => bindBody(session, query as Node),
  };
  return command('CREATE MATERIALIZED VIEW', () => createMaterializedView(session, definition));
}

export function bindRefresh(node: RefreshMatViewStmt, session: Session): Command {
  const options = { concurrently: node.concurrent ?? false, populated: !node.skipData };
  const name = qualifiedName(node.relation ?? {});
  return command('REFRESH MATERIALIZED VIEW', () => refresh(session, name, options));
}
