import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import type { SchemaDescriptor } from '../catalog/descriptors.ts';
import { splitIdentifiers } from '../identifiers.ts';
import { permissionDenied } from './checks.ts';
import { Privilege } from './privileges.ts';
import type { Rights } from './rights.ts';

/** Where one role's names are looked up, by one version of the catalog. */
export class SearchPath {
  /** The setting that this was made from. */
  readonly text: string;
  /** With `$user` expanded, and without those that the role may not use. */
  readonly schemas: readonly string[];
  readonly #catalog: CatalogEditor;
  readonly #rights: Rights;
  #key: string | undefined;
  #checksUsage = true;

  constructor(catalog: CatalogEditor, rights: Rights, text: string) {
    this.text = text;
    this.#catalog = catalog;
    this.#rights = rights;
    this.schemas = (splitIdentifiers(text, ',') ?? [])
      .map((name) => (name === '$user' ? (rights.role?.name ?? name) : name))
      .filter((name) => {
        const schema = catalog.findSchema(name);
        return !schema || this.#mayUse(schema);
      });
  }

  /** Equal for two paths over one catalog only if every name means the same under both. */
  get key(): string {
    if (this.#key !== undefined) return this.#key;
    const catalog = this.#catalog;
    const searched = this.schemas.flatMap((name) => catalog.findSchema(name)?.id ?? []);
    const closed = catalog
      .children<SchemaDescriptor>(catalog.database.id)
      .filter((schema) => !this.#mayUse(schema));
    return (this.#key = [...searched, 'not', ...closed.map(({ id }) => id)].join());
  }

  requireUsage(schema: SchemaDescriptor, location?: number): void {
    if (this.#checksUsage && !this.#mayUse(schema)) throw permissionDenied(schema, location);
  }

  /** For reading back a definition, which anyone may see and which is not run. */
  withoutUsageChecks<T>(work: () => T): T {
    const before = this.#checksUsage;
    this.#checksUsage = false;
    try {
      return work();
    } finally {
      this.#checksUsage = before;
    }
  }

  /** No session can name another's temporary schema. */
  #mayUse(schema: SchemaDescriptor): boolean {
    return schema.temporary === true || this.#rights.may(Privilege.usage, schema);
  }
}
