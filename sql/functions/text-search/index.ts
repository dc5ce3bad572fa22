import './headline.ts';
import './match.ts';
import './queries.ts';
import './rank.ts';
import './vectors.ts';
