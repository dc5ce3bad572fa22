import { microsPerSecond, secondsPerDay } from '../types/calendar.ts';
import { makeInterval } from '../types/interval.ts';
import { sessionZone } from '../types/time-zone.ts';
import { wholeSeconds } from '../types/timestamp.ts';
import { defineCatalogView } from './define.ts';

/** `Intl` takes these, but lists only one name for each zone, and often an outdated one. */
const unlisted = `UTC Etc/UTC GMT Etc/GMT Africa/Asmara America/Argentina/Buenos_Aires
  America/Argentina/Catamarca America/Argentina/Cordoba America/Argentina/Jujuy
  America/Argentina/Mendoza America/Atikokan America/Indiana/Indianapolis
  America/Kentucky/Louisville America/Nuuk Asia/Ho_Chi_Minh Asia/Kathmandu Asia/Kolkata Asia/Yangon
  Atlantic/Faroe Europe/Kyiv Pacific/Chuuk Pacific/Kanton Pacific/Pohnpei US/Alaska US/Arizona
  US/Central US/Eastern US/Hawaii US/Mountain US/Pacific`.split(/\s+/);

const quarterSeconds = 91 * secondsPerDay;

defineCatalogView('pg_timezone_names', {
  columns: 'name:text abbrev:text utc_offset:interval is_dst:bool',
  keys: { name: 1 },
  records: () =>
    [...new Set([...Intl.supportedValuesOf('timeZone'), ...unlisted])].map((name) => ({ name })),
  // Each zone is slow to load, so only those that are read are.
  *complete([name], execution) {
    const pause = execution.pause();
    if (pause) yield pause;
    const zone = sessionZone({ timeZone: name as string });
    const now = wholeSeconds(execution.format.transactionTime);
    const [offset, ...later] = [0, 1, 2, 3].map((at) => zone.offsetAt(now + at * quarterSeconds));
    const interval = makeInterval(0, 0, offset * microsPerSecond);
    return [name, zone.abbreviationAt(now), interval, offset > Math.min(...later)];
  },
});
