/** ALTER DEFAULT PRIVILEGES. The lists are kept with their schema, or else with the database. */
import type { Task } from '../../txn/task.ts';
import { defaultAcl } from '../access/acl.ts';
import { findDefaultAcl, sameAcl, sortedAcl } from '../access/new-objects.ts';
import { allPrivileges } from '../access/privileges.ts';
import type { DatabaseDescriptor, DefaultAcl, SchemaDescriptor } from '../catalog/descriptors.ts';
import type { Session } from '../session/session.ts';
import { applyGrant, type Grant } from './grants.ts';
import { lockOwned } from './owned-entries.ts';

export function* changeDefaultPrivileges(
  session: Session,
  place: DatabaseDescriptor | SchemaDescriptor,
  { kind, ownerId }: Omit<DefaultAcl, 'acl'>,
  grant: Grant,
): Task<void> {
  const { catalog, transaction } = session;
  const holder = yield* lockOwned(session, place);
  if (!holder) return;
  const unset = holder.kind === 'schema' ? [] : defaultAcl(kind, ownerId);
  const subject = { kind, ownerId, acl: findDefaultAcl(holder, kind, ownerId) ?? unset };
  const privileges = grant.privileges === 'all' ? allPrivileges[kind] : grant.privileges;
  const acl = sortedAcl(applyGrant(catalog, subject, grant, ownerId, privileges));
  const others = (holder.defaultAcls ?? []).filter(
    (each) => each.kind !== kind || each.ownerId !== ownerId,
  );
  const defaultAcls = sameAcl(acl, unset) ? others : [...others, { kind, ownerId, acl }];
  catalog.put(transaction, { ...holder, defaultAcls });
}
