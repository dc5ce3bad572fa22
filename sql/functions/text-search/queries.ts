/** Making a `tsquery` from what a person typed, and from other queries. */
import type { Execution } from '../../executor/execution.ts';
import { int4Type, regconfigType, textType, tsqueryType } from '../../types/builtin.ts';
import { piecewise } from '../../types/errors.ts';
import { blank, LexemeReader } from '../../types/lexeme-reader.ts';
import {
  checkDistance,
  joined,
  negated,
  nodesOf,
  parseQuery,
  type Query,
  type Term,
} from '../../types/tsquery.ts';
import { defineAbsent, defineOptional, defineScalar, stable } from '../define.ts';
import { analyze, defaultConfiguration } from './configurations.ts';

/** The query for all the lexemes in a term's text. Each gets the term's weights. */
type Expand = (term: Term, kind?: 'and' | 'phrase') => Query;

function expander(execution: Execution, configuration: number): Expand {
  return (term, kind = 'phrase') => {
    let query: Query | undefined;
    let last = 0;
    analyze(execution, configuration, term.word, (word, position) => {
      if (word === undefined) return;
      const next = { root: { ...term, word } };
      query = query ? joined(kind, query, next, position - last) : next;
      last = position;
    });
    return query ?? {};
  };
}

const plain = (word: string): Term => ({ kind: 'term', word, weights: 0, isPrefix: false });

const webWord = new RegExp(`"([^"]*)"?|.[^:"!&|()<${blank.source.slice(1)}*`, 'sy');
const webOr = new RegExp(
  String.raw`or(?=[^\p{Alphabetic}\p{Nd}_-]${blank.source}*(?!${blank.source}).)`,
  'isuy',
);

/** Words and "phrases", each negated by `-`, and alternatives between `or`. No text is an error. */
function parseWebSearch(text: string, expand: Expand): Query {
  const reader = new LexemeReader(piecewise(text), 'tsquery');
  const hasMore = (): boolean => {
    while (reader.peek() !== undefined && reader.take(/[!&|()<]+/y));
    return reader.peek() !== undefined;
  };
  const operand = (): Query => {
    let negations = 0;
    while (hasMore() && reader.take(/-/y)) negations++;
    const [word, phrase = word] = reader.take(webWord) ?? [''];
    let query = expand(plain(phrase));
    while (negations-- > 0) query = negated(query);
    return query;
  };
  let [earlier, current]: Query[] = [{}, operand()];
  while (hasMore()) {
    if (reader.take(webOr)) [earlier, current] = [joined('or', earlier, current), {}];
    current = joined('and', current, operand());
  }
  return joined('or', earlier, current);
}

const parsers = {
  to_tsquery: parseQuery,
  plainto_tsquery: (text: string, expand: Expand): Query => expand(plain(text), 'and'),
  phraseto_tsquery: (text: string, expand: Expand): Query => expand(plain(text)),
  websearch_to_tsquery: parseWebSearch,
};

export function toQuery(
  name: keyof typeof parsers,
  execution: Execution,
  configuration: number,
  text: string,
): Query {
  const { root } = parsers[name](text, expander(execution, configuration));
  if (root) return { root };
  const isBlank = name.startsWith('p') ? text === '' : text.trim() === '';
  const message = isBlank
    ? `text-search query doesn't contain lexemes: "${text}"`
    : "text-search query contains only stop words or doesn't contain lexemes, ignored";
  execution.session.notice({ severity: 'NOTICE', code: '00000', message });
  return {};
}

for (const name of Object.keys(parsers) as (keyof typeof parsers)[]) {
  defineScalar(name, [regconfigType, textType], tsqueryType, (run, configuration, text) =>
    toQuery(name, run, configuration, text),
  );
  defineScalar(
    name,
    [textType],
    tsqueryType,
    (run, text) => toQuery(name, run, defaultConfiguration(run), text),
    stable,
  );
}

const queries = [tsqueryType, tsqueryType] as const;

function followedBy(_: Execution, left: Query, right: Query, distance = 1): Query {
  return { root: joined('phrase', left, right, checkDistance(distance)).root };
}

defineScalar('&&', queries, tsqueryType, (_, left, right) => joined('and', left, right));
defineScalar('||', queries, tsqueryType, (_, left, right) => joined('or', left, right));
defineScalar('<->', queries, tsqueryType, followedBy);
defineOptional('tsquery_phrase', queries, [int4Type], tsqueryType, followedBy);
defineScalar('!!', [tsqueryType], tsqueryType, (_, query) => negated(query));
defineScalar('numnode', [tsqueryType], int4Type, (_, query) => nodesOf(query).length);
defineScalar('get_current_ts_config', [], regconfigType, defaultConfiguration, stable);
defineAbsent('@>', queries);
defineAbsent('<@', queries);
