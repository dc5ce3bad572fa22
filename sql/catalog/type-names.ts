import {
  extensionOfType,
  extensionPrefix,
  withoutExtensionSchema,
} from '../functions/extension-members.ts';
import { quoteIdentifier, splitIdentifiers } from '../identifiers.ts';
import type { Session } from '../session/session.ts';
import { findArrayOf, findType, typeByOid } from '../types/registry.ts';
import type { SqlType, UserTypes } from '../types/type.ts';
import type { EnumDescriptor, TypeDescriptor } from './descriptors.ts';
import { arrayOidOffset, ownTypeIdOfOid } from './own-types.ts';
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

  idOf(text: string): number | undefined {
    const [base, ...dimensions] = text.split(/(?=(?:\[\d*\]\s*)+$)/);
    const parts = splitIdentifiers(base, '.') ?? [];
    const found = this.findByPath(parts);
    if (found && dimensions.length === 0) return found.id;
    // The array type of `t` is also called `_t`.
    const elementPath = parts.map((part, at) =>
      at === parts.length - 1 ? part.replace(/^_/, '') : part,
    );
    const own = found ?? this.findByPath(elementPath);
    if (own?.kind === 'domain') return own.id + arrayOidOffset;
    const type = own ? this.byOid(own.id) : findType(withoutExtensionSchema(elementPath.join('.')));
    const isArray = dimensions.length > 0 || parts.at(-1)?.startsWith('_');
    return (type && isArray ? findArrayOf(type) : type)?.oid;
  }

  findByPath(parts: readonly string[]): TypeDescriptor | undefined {
    const { catalog, searchPath } = this.#session;
    if (parts.length === 0 || parts.length > 2) return undefined;
    return catalog.findType({ schema: parts.at(-2), name: parts[parts.length - 1] }, searchPath);
  }

  byOid(oid: number): SqlType | undefined {
    const found = this.#withOid(oid);
    if (!found) return undefined;
    if (found.kind === 'domain') return found.id === oid ? found.type : findArrayOf(found.type);
    return this.#session.server.catalogs.ownTypes.get(oid);
  }

  nameOf(oid: number): string | undefined {
    const { catalog, searchPath } = this.#session;
    const builtin = typeByOid(oid);
    const prefix = builtin && extensionPrefix(extensionOfType(builtin), searchPath.schemas);
    if (prefix) return prefix + builtin.displayName;
    const found = this.#withOid(oid);
    // A table's row type has the table's oid.
    if (!found) return catalog.findById(oid) && this.#session.format.relations?.nameOf(oid);
    const visible = catalog.findType({ name: found.name }, searchPath) === found;
    const name = visible ? quoteIdentifier(found.name) : qualified(catalog, found);
    return found.id === oid ? name : `${name}[]`;
  }

  enumKey(oid: number, label: string): string | undefined {
    return this.#labels(oid)?.keys.get(label);
  }

  enumLabel(oid: number, key: string): string | undefined {
    return this.#labels(oid)?.byKey.get(key);
  }

  #withOid(oid: number): TypeDescriptor | undefined {
    return this.#session.catalog.findTypeById(ownTypeIdOfOid(oid));
  }

  #labels(oid: number): Labels | undefined {
    const found = this.#withOid(oid);
    if (found?.kind !== 'enum') return undefined;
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
