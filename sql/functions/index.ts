/** Importing this module fills the registries with every built-in cast, operator and function. */
import './aggregates.ts';
import './arrays.ts';
import './clock.ts';
import './comparisons.ts';
import './conversions.ts';
import './datetime-math.ts';
import './float-math.ts';
import './integer-math.ts';
import './like.ts';
import './numeric-math.ts';
import './series.ts';
import './strings.ts';
import './system/index.ts';
