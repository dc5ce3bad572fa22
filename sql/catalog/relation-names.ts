import { SqlError } from '../errors.ts';
import { quoteIdentifier, splitIdentifiers } from '../identifiers.ts';
import { systemSchemaIds } from '../pg-catalog/builtin-objects.ts';
import type { Session } from '../session/session.ts';
import { findSystemRelation, systemRelationWithId } from '../system-views/registry.ts';
import type { Catalog, QualifiedName } from './catalog.ts';
import type { SchemaMember } from './entries.ts';

/** Turns relation names into ids and back, by a session's catalog and search path. */
export class RelationNames {
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  find(text: string): { readonly id: number } | undefined {
    const { catalog, searchPath } = this.#session;
    const name = this.#parse(text);
    return findSystemRelation(name) ?? catalog.findByName(name, searchPath);
  }

  idOf(text: string): number {
    const entry = this.find(text);
    if (!entry) throw missingRelation(this.#session.catalog, this.#parse(text));
    return entry.id;
  }

  /** Qualified only where the bare name would find something else. An unknown id stays a number. */
  nameOf(id: number): string {
    const { catalog, searchPath } = this.#session;
    const system = systemRelationWithId(id)?.view;
    if (system)
      return system.schema === 'pg_catalog' ? system.name : `${system.schema}.${system.name}`;
    const entry = catalog.findById(id);
    if (!entry) return String(id);
    const visible = catalog.findByName({ name: entry.name }, searchPath)?.id === id;
    return visible ? quoteIdentifier(entry.name) : qualified(catalog, entry);
  }

  schemaIdOf(text: string): number | undefined {
    const name = singleName(text);
    return systemSchemaIds.get(name) ?? this.#session.catalog.findSchema(name)?.id;
  }

  schemaNameOf(id: number): string | undefined {
    const { catalog } = this.#session;
    const own = catalog.children(catalog.database.id).find((schema) => schema.id === id);
    const name = own?.name ?? [...systemSchemaIds].find(([, each]) => each === id)?.[0];
    return name && quoteIdentifier(name);
  }

  roleIdOf(text: string): number | undefined {
    return this.#session.catalog.findRole(singleName(text))?.id;
  }

  roleNameOf(id: number): string | undefined {
    const role = this.#session.catalog.role(id);
    return role && quoteIdentifier(role.name);
  }

  #parse(text: string): QualifiedName {
    const parts = splitIdentifiers(text, '.');
    if (!parts?.length) throw new SqlError('42602', 'invalid name syntax');
    const whole = parts.join('.');
    if (parts.length > 3) {
      throw new SqlError('42601', `improper relation name (too many dotted names): ${whole}`);
    }
    if (parts.length === 3 && parts[0] !== this.#session.catalog.database.name) {
      throw new SqlError('0A000', `cross-database references are not implemented: "${whole}"`);
    }
    return { schema: parts.at(-2), name: parts[parts.length - 1] };
  }
}

function singleName(text: string): string {
  const [name = '', ...rest] = splitIdentifiers(text, '.') ?? [];
  if (rest.length > 0) throw new SqlError('42602', 'invalid name syntax');
  return name;
}

export function qualified(catalog: Catalog, { schemaId, name }: SchemaMember): string {
  return `${quoteIdentifier(catalog.schema(schemaId).name)}.${quoteIdentifier(name)}`;
}

export function missingRelation(catalog: Catalog, { schema, name }: QualifiedName): SqlError {
  if (schema === undefined) return new SqlError('42P01', `relation "${name}" does not exist`);
  if (!catalog.findSchema(schema))
    return new SqlError('3F000', `schema "${schema}" does not exist`);
  return new SqlError('42P01', `relation "${schema}.${name}" does not exist`);
}
