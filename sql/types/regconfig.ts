/** `regconfig`: the oid of a text search configuration, which reads and prints as its name. */
import { SqlError, unsupported } from '../errors.ts';
import { splitIdentifiers } from '../identifiers.ts';
import { oidType } from './integer.ts';
import type { SqlType } from './type.ts';

/** Stored expressions hold these oids. In PostgreSQL that of `english` differs between clusters. */
export const configurationIds = { simple: 3748, english: 9810 };

const otherLanguages = `arabic armenian basque catalan danish dutch finnish french german greek hindi
  hungarian indonesian irish italian lithuanian nepali norwegian portuguese romanian russian serbian
  spanish swedish tamil turkish yiddish`;

/** The plain name, if PostgreSQL comes with such a configuration. */
export function configurationNameOf(text: string): string | undefined {
  const path = splitIdentifiers(text, '.');
  if (!path?.length) throw new SqlError('42602', 'invalid name syntax');
  const name = path.join('.').replace(/^pg_catalog\./, '');
  const isKnown =
    Object.hasOwn(configurationIds, name) || otherLanguages.split(/\s+/).includes(name);
  return isKnown ? name : undefined;
}

export const regconfigType: SqlType<number> = {
  ...oidType,
  oid: 3734,
  name: 'regconfig',
  displayName: 'regconfig',
  preferred: false,
  input(text, context) {
    if (text === '-') return 0;
    if (/^\d+$/.test(text)) return oidType.input(text, context);
    const name = configurationNameOf(text);
    if (name === 'simple' || name === 'english') return configurationIds[name];
    if (name) throw unsupported(`text search configuration "${name}"`);
    throw new SqlError('42704', `text search configuration "${text}" does not exist`);
  },
  output: (id) =>
    Object.entries(configurationIds).find(([, own]) => own === id)?.[0] ?? String(id || '-'),
};
