/** Fills a template's `«kind»` marks. Filling one twice gives two statements of the same shape. */
import type { Random } from '../simulation/random.ts';
import { kinds, type Kind } from './kinds.ts';

export interface Filled {
  readonly text: string;
  /** Present if the literals are sent as parameters. */
  readonly values?: (string | null)[];
}

/** `«count»` is a small number that is never NULL. `«kind?»` leaves the type to be inferred. */
const mark = /«(\w+)(\??)»/g;

function draw(random: Random, name: string): string | null {
  if (name === 'count') return String(random.integer(0, 4));
  return random.chance(0.12) ? null : random.pick<string>(kinds[name as Kind].values);
}

function castFor(name: string, inferred: string): string {
  return inferred ? '' : `::${name === 'count' ? 'int' : kinds[name as Kind].types[0]}`;
}

export function withLiterals(random: Random, template: string): Filled {
  const text = template.replace(mark, (_, name: string, inferred: string) => {
    const value = draw(random, name);
    if (value === null) return `(NULL${castFor(name, inferred)})`;
    if (['count', 'int', 'numeric'].includes(name)) return value[0] === '-' ? `(${value})` : value;
    return `'${value.replaceAll("'", "''")}'${castFor(name, inferred)}`;
  });
  return { text };
}

export function withParameters(random: Random, template: string): Filled {
  const values: (string | null)[] = [];
  const text = template.replace(
    mark,
    (_, name: string, inferred: string) =>
      `$${values.push(draw(random, name))}${castFor(name, inferred)}`,
  );
  return { text, values };
}
