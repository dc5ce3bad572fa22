import type { Task } from '../../txn/task.ts';
import type { CatalogEditor } from '../catalog/catalog-editor.ts';
import type { RoleDescriptor } from '../catalog/descriptors.ts';
import { SqlError } from '../errors.ts';
import type { Settings } from '../settings/settings.ts';
import { refusal } from './checks.ts';
import { Rights } from './rights.ts';
import { SearchPath } from './search-path.ts';

export type IdentitySetting = 'role' | 'session_authorization';

/** Who a session is. The ids are kept among its settings, so that a rollback restores them. */
export class Identity {
  /** The role that logged in. */
  readonly loginId: number;
  readonly #catalog: CatalogEditor;
  readonly #settings: Settings;
  #version = -1;
  #rights: Rights | undefined;
  #searchPath: SearchPath | undefined;

  constructor(catalog: CatalogEditor, settings: Settings, loginId: number) {
    this.loginId = loginId;
    this.#catalog = catalog;
    this.#settings = settings;
  }

  /** The current role's, by the newest catalog. */
  get rights(): Rights {
    const { version } = this.#catalog;
    const { roleId } = this.#settings;
    if (this.#version === version && this.#rights?.id === roleId) return this.#rights;
    this.#version = version;
    this.#searchPath = undefined;
    return (this.#rights = new Rights(this.#catalog, roleId));
  }

  /** Those of the role that the client acts as, which decide what an error may show it. */
  get ownRights(): Rights {
    return this.#isBorrowed ? new Rights(this.#catalog, this.#settings.ownRoleId) : this.rights;
  }

  get #isBorrowed(): boolean {
    return this.#settings.borrowedRoleId !== 0;
  }

  /** For expressions that their author, and not the statement's, must answer for. */
  *actingAs<T>(roleId: number, work: Task<T>): Task<T> {
    const outer = this.#settings.borrowedRoleId;
    this.#settings.borrowRole(roleId);
    try {
      return yield* work;
    } finally {
      this.#settings.borrowRole(outer);
    }
  }

  get searchPath(): SearchPath {
    const { rights } = this;
    const text = this.#settings.searchPathText;
    if (this.#searchPath?.text === text) return this.#searchPath;
    return (this.#searchPath = new SearchPath(this.#catalog, rights, text));
  }

  /** SET ROLE and SET SESSION AUTHORIZATION. Without a name, RESET. */
  set(setting: IdentitySetting, name: string | undefined, local: boolean): void {
    if (this.#isBorrowed) {
      throw refusal(`cannot set parameter "${setting}" within security-definer function`);
    }
    this.#settings.assume(
      setting,
      name === undefined ? undefined : this.#idFor(setting, name),
      local,
    );
    if (setting === 'session_authorization') this.#settings.assume('role', 0, local);
  }

  /** For a value that the session starts with, and that RESET goes back to. */
  startAs(setting: IdentitySetting, name: string): void {
    this.#settings.assumeAtStart(setting, this.#idFor(setting, name));
  }

  /** Zero for no role. Throws unless the session may become the role. */
  #idFor(setting: IdentitySetting, name: string): number {
    if (setting === 'role' && name === 'none') return 0;
    const role = this.#catalog.findRole(name);
    if (!role) throw new SqlError('22023', `role "${name}" does not exist`);
    if (this.#mayBecome(setting, role)) return role.id;
    throw refusal(`permission denied to set ${setting.replace('_', ' ')} "${name}"`);
  }

  #mayBecome(setting: IdentitySetting, { id }: RoleDescriptor): boolean {
    const catalog = this.#catalog;
    if (setting === 'role') return new Rights(catalog, this.#settings.sessionRoleId).isMemberOf(id);
    return id === this.loginId || catalog.role(this.loginId)?.superuser === true;
  }
}
