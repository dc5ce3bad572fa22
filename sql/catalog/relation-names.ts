import { SqlError } from '../errors.ts';
import { quoteIdentifier, splitIdentifiers } from '../identifiers.ts';
import { systemSchemaIds } from '../pg-catalog/builtin-objects.ts';
import type { Session } from '../session/session.ts';
import { findSystemRelation, systemRelationWithId } from '../system-views/registry.ts';
import { findTypeBySpelling, regtypeType } from '../types/regtype.ts';
import {
  declaredOid,
  functionName,
  functionSignature,
  inputsOf,
} from '../user-functions/signature.ts';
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
    const found = findSystemRelation(name) ?? catalog.findByName(name, searchPath);
    const type = found ? undefined : catalog.findType(name, searchPath);
    return type?.kind === 'composite' ? type : found;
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
    const isComposite = catalog.findTypeById(id)?.kind === 'composite';
    if (!entry) return (isComposite && this.#session.format.types?.nameOf(id)) || String(id);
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

  /** `text` is a name, and then the types of the inputs if they are needed to tell overloads apart. */
  functionIdOf(text: string): number | undefined {
    const { catalog, searchPath, format } = this.#session;
    const [, name, list] = /^((?:"[^"]*"|[^"(])*)(?:\((.*)\)\s*)?$/s.exec(text) ?? [];
    if (name === undefined) throw new SqlError('22P02', 'expected a right parenthesis');
    const oids = list
      ?.match(/(?:"[^"]*"|\([^()]*\)|[^,"()])+/g)
      ?.filter((type) => type.trim())
      .map((type) => {
        const relation = findTypeBySpelling(type)
          ? undefined
          : (format.types?.idOf(type.trim()) ?? this.find(type)?.id);
        return relation ?? regtypeType.input(type, format);
      });
    const [first, ...others] = catalog
      .findFunctions(this.#parse(name), searchPath)
      .filter(
        (each) =>
          list === undefined || inputsOf(each).map(declaredOid).join() === (oids ?? []).join(),
      );
    if (list !== undefined || others.length === 0) return first?.id;
    throw new SqlError('42725', `more than one function named "${text}"`);
  }

  functionNameOf(id: number, withTypes: boolean): string | undefined {
    const own = this.#session.catalog.findFunction(id);
    return own && (withTypes ? functionSignature : functionName)(this.#session, own);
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
