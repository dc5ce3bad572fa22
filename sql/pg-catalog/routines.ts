/** Gives the built-in functions and operators oids, which hold for one release. */
import { allRoutines } from '../functions/registry.ts';
import type { Routine } from '../functions/routine.ts';
import { findTypeBySpelling } from '../types/regtype.ts';

/** Below the ids of users' objects, as tools expect of anything built in. */
const firstRoutineId = 7000;

let listed: readonly Routine[] | undefined;

function routines(): readonly Routine[] {
  return (listed ??= allRoutines().filter(({ name }) => !name.startsWith('latchkey.')));
}

export function numberedRoutines(): { id: number; routine: Routine }[] {
  return routines().map((routine, at) => ({ id: firstRoutineId + at, routine }));
}

export function routineWithId(id: number): Routine | undefined {
  return routines()[id - firstRoutineId];
}

export function routineIdOf(text: string): number | undefined {
  const name = text.replace(/^pg_catalog\./, '');
  const at = routines().findIndex((routine) => routine.name === name);
  return at < 0 ? undefined : firstRoutineId + at;
}

export function routineSignature(id: number): string | undefined {
  const routine = routineWithId(id);
  return (
    routine && `${routine.name}(${routine.parameters.map((type) => type.displayName).join(',')})`
  );
}

export function routineIdOfSignature(text: string): number | undefined {
  const [, name, list] = /^(?:pg_catalog\.)?(\w+)\((.*)\)$/.exec(text) ?? [];
  const types = (list ? list.split(',') : []).map(findTypeBySpelling);
  return numberedRoutines().find(
    ({ routine }) =>
      routine.name === name &&
      routine.parameters.length === types.length &&
      routine.parameters.every((type, at) => type === types[at]),
  )?.id;
}

export function isOperator({ name }: Routine): boolean {
  return !/^\w/.test(name);
}
