import { SqlArray } from '../types/array-value.ts';
import { boolType, int4Type, textType } from '../types/builtin.ts';
import { arrayOf } from '../types/registry.ts';
import { defineView } from './system-view.ts';

export const settingsView = defineView(
  'pg_catalog',
  'pg_settings',
  {
    name: textType,
    setting: textType,
    unit: textType,
    category: textType,
    short_desc: textType,
    extra_desc: textType,
    context: textType,
    vartype: textType,
    source: textType,
    min_val: textType,
    max_val: textType,
    enumvals: arrayOf(textType),
    boot_val: textType,
    reset_val: textType,
    sourcefile: textType,
    sourceline: int4Type,
    pending_restart: boolType,
  },
  ({ session }) =>
    session.settings.all().map(({ definition: { name, kind, ...definition }, setting }) => ({
      name,
      // The session holds the open transaction's modes.
      setting: name.startsWith('transaction_') ? session.getSetting(name) : setting,
      unit: kind.unit,
      short_desc: definition.description,
      context: definition.context ?? 'user',
      vartype: kind.type,
      enumvals: kind.values && SqlArray.of(kind.values),
      boot_val: definition.initial,
      pending_restart: false,
    })),
);
