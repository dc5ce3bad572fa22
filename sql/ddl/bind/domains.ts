import type { AlterDomainStmt, Constraint, CreateDomainStmt, Node } from '@pgsql/types';
import { bodies, names, rejectUnknown } from '../../binder/syntax.ts';
import { bindTableExpression } from '../../binder/table-expression.ts';
import { SqlError, unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import {
  addDomainCheck,
  alterDomain,
  createDomain,
  type DomainChange,
  type DomainCheck,
  forbidNulls,
  requireDomainCheck,
  withoutDomainCheck,
} from '../domains.ts';
import { bindColumnType, bindDefault } from './columns.ts';
import { command } from './command.ts';
import { dottedName } from './options.ts';

export function bindCreateDomain(node: CreateDomainStmt, session: Session): Command {
  const all = bodies(node.constraints, 'Constraint');
  const [required, optional, defaults] = ['NOTNULL', 'NULL', 'DEFAULT'].map((kind) =>
    all.filter(({ contype }) => contype === `CONSTR_${kind}`),
  );
  if (defaults.length > 1) throw new SqlError('42601', 'multiple default expressions');
  if (required.length > 0 && optional.length > 0) {
    throw new SqlError('42601', 'conflicting NULL/NOT NULL constraints');
  }
  const others = all.filter((each) => ![...required, ...optional, ...defaults].includes(each));
  return command('CREATE DOMAIN', () =>
    createDomain(session, {
      name: dottedName(names(node.domainname)),
      ...bindColumnType(session, node),
      notNull: required.length > 0,
      default: defaults[0]?.raw_expr && bindDefault(session, defaults[0].raw_expr),
      checks: others.map((check) => bindDomainCheck(check, session)),
    }),
  );
}

function bindDomainCheck(node: Constraint, session: Session): DomainCheck {
  if (node.contype !== 'CONSTR_CHECK') {
    throw new SqlError('42601', 'only check constraints are possible for domains');
  }
  if (node.skip_validation) throw unsupported('NOT VALID for a domain');
  const handled = ['contype', 'conname', 'raw_expr', 'is_enforced', 'initially_valid'];
  rejectUnknown(node, handled, "a domain's check");
  return {
    name: node.conname,
    condition({ type, modifier }) {
      const row = { name: '', columns: [{ name: 'value', type, modifier, dropped: false }] };
      return bindTableExpression(session, node.raw_expr as Node, row, 'check constraints');
    },
  };
}

export function bindAlterDomain(node: AlterDomainStmt, session: Session): Command {
  const change = bindChange(node, session);
  return command('ALTER DOMAIN', () =>
    alterDomain(session, dottedName(names(node.typeName)), change),
  );
}

/** The parser tells the forms apart by a letter. */
function bindChange(node: AlterDomainStmt, session: Session): DomainChange {
  const { subtype, name = '', def, missing_ok: ifExists = false } = node;
  switch (subtype) {
    case 'T':
      return (domain) => ({ ...domain, default: def && bindDefault(session, def)(domain) });
    case 'N':
      return (domain) => ({ ...domain, notNull: false });
    case 'O':
      return (domain) => forbidNulls(session, domain);
    case 'C': {
      const check = bindDomainCheck(bodies([def as Node], 'Constraint')[0], session);
      return (domain) => addDomainCheck(session, domain, check);
    }
    case 'X':
      return (domain) => withoutDomainCheck(session, domain, name, ifExists);
    default:
      // VALIDATE: every check is valid from the start.
      return (domain) => requireDomainCheck(domain, name) && domain;
  }
}
