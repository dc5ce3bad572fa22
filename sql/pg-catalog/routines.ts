/** Gives the built-in functions and operators oids, which hold for one release. */
import { allRoutines } from '../functions/registry.ts';
import type { Routine } from '../functions/routine.ts';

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

export function isOperator({ name }: Routine): boolean {
  return !/^\w/.test(name);
}
