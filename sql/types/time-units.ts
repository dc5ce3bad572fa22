import { microsPerHour, microsPerMinute, microsPerSecond } from './calendar.ts';

/** The spellings of units in intervals, `extract` and `date_trunc`. */
const spellings = {
  microsecond: 'microsecon us usec usecs usecond useconds',
  millisecond: 'millisecon ms msec msecs msecond mseconds',
  second: 's sec secs seconds',
  minute: 'm min mins minutes',
  hour: 'h hr hrs hours',
  day: 'd days',
  week: 'w weeks',
  month: 'mon mons months',
  quarter: 'qtr',
  year: 'y yr yrs years',
  decade: 'dec decs decades',
  century: 'c cent centuries',
  millennium: 'mil mils millennia',
  timezone: '',
  timezone_hour: 'timezone_h',
  timezone_minute: 'timezone_m',
  epoch: '',
  dow: '',
  doy: '',
  isodow: '',
  isoyear: '',
  julian: 'j jd',
};

export type TimeUnit = keyof typeof spellings;

const units = new Map(
  Object.entries(spellings).flatMap(([unit, words]) =>
    `${unit} ${words}`
      .trim()
      .split(' ')
      .map((word) => [word, unit as TimeUnit]),
  ),
);

/** As in PostgreSQL, only the first ten letters count. */
export function findTimeUnit(word: string): TimeUnit | undefined {
  return units.get(word) ?? units.get(word.toLowerCase().slice(0, 10));
}

type Sizes = Partial<Record<TimeUnit, number>>;

export const microsIn: Sizes = {
  microsecond: 1,
  millisecond: 1000,
  second: microsPerSecond,
  minute: microsPerMinute,
  hour: microsPerHour,
};
export const daysIn: Sizes = { day: 1, week: 7 };
export const yearsIn: Sizes = { year: 1, decade: 10, century: 100, millennium: 1000 };
