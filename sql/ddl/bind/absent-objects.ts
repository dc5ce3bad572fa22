/** Migrations drop, if they exist, objects of kinds that cannot exist here. */
import type { DropStmt, Node, ObjectType } from '@pgsql/types';
import type { Task } from '../../../txn/task.ts';
import { items, names } from '../../binder/syntax.ts';
import { routinesNamed } from '../../functions/registry.ts';
import type { Command } from '../../session/command.ts';
import type { Session } from '../../session/session.ts';
import { SqlError, unsupported } from '../../errors.ts';
import { notice } from '../lookup.ts';
import { command } from './command.ts';
import { describeRoutine } from './functions.ts';
import { dottedName } from './options.ts';
import { objectName } from './objects.ts';

const nouns: Partial<Record<ObjectType, string>> = {
  OBJECT_AGGREGATE: 'aggregate',
  OBJECT_FOREIGN_TABLE: 'foreign table',
  OBJECT_POLICY: 'policy',
  OBJECT_PROCEDURE: 'procedure',
  OBJECT_RULE: 'rule',
  OBJECT_TRIGGER: 'trigger',
};

/** Undefined for any other DROP. */
export function bindDropAbsent(node: DropStmt, session: Session): Command | undefined {
  const noun = node.removeType && nouns[node.removeType];
  if (!noun || !node.missing_ok) return undefined;
  return command(`DROP ${noun.toUpperCase()}`, () => {
    for (const object of node.objects ?? []) {
      notice(session, `${describe(session, noun, object)} does not exist, skipping`);
    }
    return nothingToDo();
  });
}

export function* nothingToDo(): Task<void> {}

/** Throws if the name is that of another kind of object. */
function describe({ catalog, searchPath }: Session, noun: string, object: Node): string {
  if ('ObjectWithArgs' in object) {
    const path = names(object.ObjectWithArgs.objname);
    if (routinesNamed(path.join('.')).length > 0) throw unsupported('dropping a built-in function');
    return describeRoutine(noun, object);
  }
  if (['policy', 'rule', 'trigger'].includes(noun)) {
    const path = names(items(object));
    const table = path.slice(0, -1);
    const relation = `relation "${table.join('.')}"`;
    if (!catalog.findByName(dottedName(table), searchPath)) return relation;
    return `${noun} "${path.at(-1)}" for ${relation}`;
  }
  const name = objectName(object);
  if (!catalog.findByName(name, searchPath)) return `${noun} "${name.name}"`;
  throw new SqlError('42809', `"${name.name}" is not a ${noun}`);
}
