import type { Routine } from './routine.ts';

const byName = new Map<string, Routine[]>();

export function register(...routines: Routine[]): void {
  for (const routine of routines) {
    const overloads = byName.get(routine.name);
    if (overloads) overloads.push(routine);
    else byName.set(routine.name, [routine]);
  }
}

const internalByKey = new Map<string, Routine>();

/** For a routine that the catalog may hold, but that no statement can name. */
export function registerInternal(routine: Routine): void {
  internalByKey.set(routineKey(routine), routine);
}

export function routinesNamed(name: string): readonly Routine[] {
  return byName.get(name) ?? [];
}

export function allRoutines(): Routine[] {
  return [...byName.values()].flat().filter(({ isAbsent }) => !isAbsent);
}

/** Names a routine in the catalog, so it must not change between versions: `lower(text)`. */
export function routineKey(routine: Routine): string {
  return `${routine.name}(${routine.parameters.map((type) => type.name).join(',')})`;
}

export function routineByKey(key: string): Routine | undefined {
  const name = key.slice(0, key.lastIndexOf('('));
  return (
    routinesNamed(name).find((routine) => routineKey(routine) === key) ?? internalByKey.get(key)
  );
}
