import { noteAllocation } from './memory.ts';
import { doubled, replaceCharacters } from './types/escaping.ts';

/** The keywords of PostgreSQL 15 that cannot stand everywhere as a bare name. */
const keywords = new Set(
  `all analyse analyze and any array as asc asymmetric authorization between bigint binary bit
  boolean both case cast char character check coalesce collate collation column concurrently
  constraint create cross current_catalog current_date current_role current_schema current_time
  current_timestamp current_user dec decimal default deferrable desc distinct do else end
  except exists extract false fetch float for foreign freeze from full grant greatest group
  grouping having ilike in initially inner inout int integer intersect interval into is isnull
  join lateral leading least left like limit localtime localtimestamp national natural nchar
  none normalize not notnull null nullif numeric offset on only or order out outer overlaps
  overlay placing position precision primary real references returning right row select
  session_user setof similar smallint some substring symmetric table tablesample then time
  timestamp to trailing treat trim true union unique user using values varchar variadic verbose
  when where window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces
  xmlparse xmlpi xmlroot xmlserialize xmltable`.split(/\s+/),
);

/** Quotes a name only where it would not read back as itself. */
export function quoteIdentifier(name: string): string {
  const plain = /^[a-z_][a-z0-9_]*$/.test(name) && !keywords.has(name);
  return plain ? name : `"${replaceCharacters(name, /"/g, doubled)}"`;
}

/** Lowers ASCII letters only, as SQL does with a bare name. */
export function foldCase(name: string): string {
  if (!/[A-Z]/.test(name)) return name;
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

const listItems = {
  ',': /\s*(?:"([^"]*(?:""[^"]*)*)"|([^"\s,][^\s,]*))\s*(,|$)/y,
  '.': /\s*(?:"([^"]*(?:""[^"]*)*)"|([^"\s.][^\s.]*))\s*(\.|$)/y,
};

/** Reads a list of bare or quoted names, such as `a, "B c"`. Undefined if it is malformed. */
export function splitIdentifiers(text: string, separator: ',' | '.'): string[] | undefined {
  if (text.trim() === '') return [];
  const item = listItems[separator];
  item.lastIndex = 0;
  const names: string[] = [];
  for (let match = item.exec(text); match; match = item.exec(text)) {
    names.push(match[1]?.replaceAll('""', '"') ?? foldCase(match[2]));
    noteAllocation(64);
    if (match[3] === '') return names;
  }
  return undefined;
}
