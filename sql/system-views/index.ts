import type { QualifiedName } from '../catalog/catalog.ts';
import { activityView } from './activity.ts';
import { nodesView, rangesView } from './cluster.ts';
import { counterViews } from './counters.ts';
import { lockQueuesView, locksView } from './locks.ts';
import { settingsView } from './settings.ts';
import type { SystemView } from './system-view.ts';

export type { SystemView };

const views = [
  activityView,
  locksView,
  settingsView,
  lockQueuesView,
  nodesView,
  rangesView,
  ...counterViews,
];

/** Only `pg_catalog` is searched for a name that has no schema. */
export function findSystemView({
  schema = 'pg_catalog',
  name,
}: QualifiedName): SystemView | undefined {
  return views.find((view) => view.name === name && view.schema === schema);
}
