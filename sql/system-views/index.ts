import type { QualifiedName } from '../catalog/catalog.ts';
import { activityView } from './activity.ts';
import { nodesView, rangesView } from './cluster.ts';
import { counterViews } from './counters.ts';
import { lockQueuesView, locksView } from './locks.ts';
import { findSystemRelation, registerSystemView } from './registry.ts';
import { settingsView } from './settings.ts';
import { sslView } from './ssl.ts';
import type { SystemView } from './system-view.ts';

export type { SystemView };

const views = [activityView, locksView, settingsView, lockQueuesView, nodesView, rangesView];
for (const view of [...views, ...counterViews, sslView]) registerSystemView(view);

export function findSystemView(name: QualifiedName): SystemView | undefined {
  return findSystemRelation(name)?.view;
}
