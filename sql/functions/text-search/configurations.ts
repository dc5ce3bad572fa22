/** How `simple` and `english` turn a text into lexemes. */
import { createRequire } from 'node:module';
import { SqlError } from '../../errors.ts';
import type { Execution } from '../../executor/execution.ts';
import { piecewise } from '../../types/errors.ts';
import { lexemeBytesMax } from '../../types/lexeme-reader.ts';
import { configurationIds, regconfigType } from '../../types/regconfig.ts';
import { lowerCase, utf8Length } from '../../types/unicode.ts';
import { tokenize, type TokenKind } from './tokenizer.ts';

/** The Snowball project's list, as PostgreSQL has it. */
const stopWords = `a about above after again against all am an and any are as at be because
  been before being below between both but by can did do does doing don down
  during each few for from further had has have having he her here hers
  herself him himself his how i if in into is it its itself just me more most
  my myself no nor not now of off on once only or other our ours ourselves out
  over own s same she should so some such t than that the their theirs them
  themselves then there these they this those through to too under until up
  very was we were what when where which while who whom why will with you your
  yours yourself yourselves`;

/** PostgreSQL leaves longer words as they are. */
const stemmedBytesMax = 1000;

/** Gives nothing for a stop word. */
type Stem = (word: string) => string | undefined;

let english: Stem | undefined;

/** On first use, since most servers never need it. */
function loadEnglish(): Stem {
  const { stem } = createRequire(import.meta.url)('porter2') as { stem: Stem };
  const stopped = new Set(stopWords.split(/\s+/));
  return (word) => (stopped.has(word) ? undefined : stem(word));
}

export function defaultConfiguration({ session, format }: Execution): number {
  return regconfigType.input(session.settings.get('default_text_search_config'), format);
}

/** A stop word has a position, but no lexeme. Gaps and tags have neither, and get the last position. */
type TakeLexeme = (
  word: string | undefined,
  position: number,
  token: string,
  kind: TokenKind,
) => void;

/** Positions count from one. Gives the last. */
export function analyze(
  { session }: Execution,
  configuration: number,
  text: string,
  take: TakeLexeme,
): number {
  if (!Object.values(configurationIds).includes(configuration)) {
    throw new SqlError('42704', `text search configuration ${configuration} does not exist`);
  }
  const stem = configuration === configurationIds.english && (english ??= loadEnglish());
  let position = 0;
  tokenize(piecewise(text, 2), (token, kind) => {
    if (kind === 'gap' || kind === 'tag' || kind === 'markup')
      return take(undefined, position, token, kind);
    const bytes = utf8Length(token);
    if (bytes > lexemeBytesMax) {
      return session.notice({
        severity: 'NOTICE',
        code: '54000',
        message: 'word is too long to be indexed',
        fields: { detail: `Words longer than ${lexemeBytesMax} characters are ignored.` },
      });
    }
    const lower = lowerCase(token);
    const word = stem && kind.endsWith('word') && bytes <= stemmedBytesMax ? stem(lower) : lower;
    take(word, ++position, token, kind);
  });
  return position;
}
