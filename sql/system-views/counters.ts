import { int8Type, textType } from '../types/builtin.ts';
import { defineView } from './system-view.ts';

export const counterViews = (['detector', 'resolver', 'log'] as const).map((component) =>
  defineView('latchkey', `${component}_counters`, { name: textType, value: int8Type }, (run) =>
    Object.entries(run.session.server.coordinator.counters(component)).map(([name, value]) => ({
      name,
      value: Math.round(value),
    })),
  ),
);
