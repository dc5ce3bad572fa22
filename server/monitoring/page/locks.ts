import type { Claim, Contention, Deadlock } from '../report.ts';
import { empty, html } from './dom.ts';
import { describeSession, sessionName, timeOfDay } from './format.ts';

const chipsMax = 12;

function queryLine(text: string): HTMLElement {
  return html('code', { class: 'query', title: text }, text);
}

export function drawHotKeys({ queues, sessions }: Contention): Element[] {
  if (queues.length === 0) return [empty('No key has a queue.')];
  const described = new Map(sessions.map((session) => [session.pid, describeSession(session)]));
  const chips = (claims: readonly Claim[], tone: string): HTMLElement[] =>
    claims.slice(0, chipsMax).map(({ pid, mode }) => {
      const title = `${mode}\n${described.get(pid) ?? ''}`;
      return html('span', { class: `chip ${tone}`, title }, sessionName(pid));
    });
  return queues.map(({ subject, database = '', holders, waiters, length }) =>
    html(
      'div',
      { class: 'entry' },
      html(
        'div',
        { class: 'row' },
        html('code', {}, subject),
        html('small', {}, database),
        html('b', {}, `${length} waiting`),
      ),
      html(
        'div',
        { class: 'chips' },
        ...chips(holders, 'green'),
        html('small', {}, '←'),
        ...chips(waiters, 'amber'),
        html('small', {}, length > chipsMax ? `+${length - chipsMax}` : ''),
      ),
      queryLine(described.get(holders[0]?.pid) ?? ''),
    ),
  );
}

export function drawDeadlocks(deadlocks: readonly Deadlock[]): Element[] {
  if (deadlocks.length === 0) return [empty('None since the server started.')];
  return deadlocks.map(({ at, steps }) =>
    html(
      'div',
      { class: 'entry' },
      html(
        'div',
        { class: 'row' },
        html('code', {}, [...steps, steps[0]].map(({ pid }) => sessionName(pid)).join(' → ')),
        html('small', {}, `${sessionName(steps[0].pid)} was rolled back at ${timeOfDay(at)}`),
      ),
      ...steps.map(({ pid, wants, query = '' }, index) =>
        html(
          'div',
          { class: 'step' },
          html('span', { class: `chip ${index === 0 ? 'red' : 'amber'}` }, sessionName(pid)),
          html('span', {}, `waited for ${wants}`),
          queryLine(query),
        ),
      ),
    ),
  );
}
