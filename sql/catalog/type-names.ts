import { extensionOfType, extensionPrefix } from '../functions/extension-members.ts';
import { quoteIdentifier, splitIdentifiers } from '../identifiers.ts';
import type { Session } from '../session/session.ts';
import { arrayOf, typeByOid } from '../types/registry.ts';
import type { SqlType, UserTypes } from '../types/type.ts';
import type { EnumDescriptor } from './descriptors.ts';
import { enumIdOfOid } from './enum-types.ts';
import { qualified } from './relation-names.ts';

interface Labels {
  readonly byKey: ReadonlyMap<string, string>;
  readonly keys: ReadonlyMap<string, string>;
}

const labelsByEnum = new WeakMap<EnumDescriptor, Labels>();

/** The user's types as one session sees them. */
export class TypeNames implements UserTypes {
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  find(text: string): SqlType | undefined {
    const [base, ...dimensions] = text.split(/(?=(?:\[\d*\]\s*)+$)/);
    const parts = splitIdentifiers(base, '.') ?? [];
    const type = parts.length > 0 ? this.findByPath(parts) : undefined;
    return type && dimensions.length > 0 ? arrayOf(type) : type;
  }

  findByPath(parts: readonly string[]): SqlType | undefined {
    const { catalog, searchPath } = this.#session;
    const name = { schema: parts.at(-2), name: parts[parts.length - 1] };
    const found = parts.length <= 2 ? catalog.findEnum(name, searchPath) : undefined;
    return found && this.byOid(found.id);
  }

  byOid(oid: number): SqlType | undefined {
    return this.#enum(oid) && this.#session.server.catalogs.enumTypes.get(oid);
  }

  nameOf(oid: number): string | undefined {
    const { catalog, searchPath } = this.#session;
    const builtin = typeByOid(oid);
    const prefix = builtin && extensionPrefix(extensionOfType(builtin), searchPath.schemas);
    if (prefix) return prefix + builtin.displayName;
    const found = this.#enum(oid);
    if (!found) return undefined;
    const visible = catalog.findEnum({ name: found.name }, searchPath) === found;
    const name = visible ? quoteIdentifier(found.name) : qualified(catalog, found);
    return found.id === oid ? name : `${name}[]`;
  }

  enumKey(oid: number, label: string): string | undefined {
    return this.#labels(oid)?.keys.get(label);
  }

  enumLabel(oid: number, key: string): string | undefined {
    return this.#labels(oid)?.byKey.get(key);
  }

  #enum(oid: number): EnumDescriptor | undefined {
    return this.#session.catalog.findEnumById(enumIdOfOid(oid));
  }

  #labels(oid: number): Labels | undefined {
    const found = this.#enum(oid);
    if (!found) return undefined;
    let labels = labelsByEnum.get(found);
    if (!labels) {
      labels = {
        byKey: new Map(found.values.map(({ key, label }) => [key, label])),
        keys: new Map(found.values.map(({ key, label }) => [label, key])),
      };
      labelsByEnum.set(found, labels);
    }
    return labels;
  }
}
