import type { RangeVar } from '@pgsql/types';
import type { Task } from '../../../txn/task.ts';
import { qualifiedName } from '../../binder/syntax.ts';
import type { QualifiedName } from '../../catalog/catalog.ts';
import { unsupported } from '../../errors.ts';
import type { Command } from '../../session/command.ts';

/** A command that changes the catalog. Its tag is its name, unless `work` gives another. */
export function command(
  name: string,
  work: () => Task<unknown>,
  traits: Pick<Command, 'writes' | 'standsAlone'> = {},
): Command {
  return {
    name,
    writes: true,
    ...traits,
    *run({ transaction }) {
      const tag = yield* work();
      if (transaction.overBudget) yield* transaction.relieve();
      return { tag: typeof tag === 'string' ? tag : name };
    },
  };
}

/** UNLOGGED allows a relation to be lost in a crash; here it never is. */
export function newRelationName(range: RangeVar = {}, kind: 'table' | 'sequence'): QualifiedName {
  if (range.relpersistence === 't' || range.schemaname === 'pg_temp') {
    throw unsupported(`a temporary ${kind}`, range.location);
  }
  return qualifiedName(range);
}
