/** The privileges, and which of them each kind of object has. The bits are part of the disk format. */

export const Privilege = {
  insert: 1 << 0,
  select: 1 << 1,
  update: 1 << 2,
  delete: 1 << 3,
  truncate: 1 << 4,
  references: 1 << 5,
  trigger: 1 << 6,
  execute: 1 << 7,
  usage: 1 << 8,
  create: 1 << 9,
  temporary: 1 << 10,
  connect: 1 << 11,
} as const;

/** Any number of `Privilege` bits. */
export type Privileges = number;

/** One for each bit, as an `aclitem` prints it. */
export const privilegeLetters = 'arwdDxtXUCTc';

const { insert, select, update, references, usage, create, temporary, connect } = Privilege;

const ofColumn = insert | select | update | references;
const ofTable = ofColumn | Privilege.delete | Privilege.truncate | Privilege.trigger;

/** What ALL PRIVILEGES stands for. */
export const allPrivileges = {
  column: ofColumn,
  table: ofTable,
  view: ofTable,
  sequence: usage | select | update,
  schema: usage | create,
  database: create | temporary | connect,
  enum: usage,
  domain: usage,
  composite: usage,
  function: Privilege.execute,
} as const;

export type SecurableKind = keyof typeof allPrivileges;

/** What everyone may do with a new object. */
export const publicPrivileges: Partial<Record<SecurableKind, Privileges>> = {
  database: temporary | connect,
  enum: usage,
  domain: usage,
  composite: usage,
  function: Privilege.execute,
};

export function privilegeNamed(word: string): Privileges | undefined {
  const name = word.toLowerCase();
  if (name === 'temp') return temporary;
  return Object.hasOwn(Privilege, name) ? Privilege[name as keyof typeof Privilege] : undefined;
}

/** Each privilege of the set by itself, with its name in upper case. */
export function eachPrivilege(privileges: Privileges): { bit: Privileges; name: string }[] {
  return Object.entries(Privilege)
    .filter(([, bit]) => bit & privileges)
    .map(([name, bit]) => ({ bit, name: name.toUpperCase() }));
}
