/**
 * Runs scripts against the lock table and the detector. Commands and their output stand together:
 * lines that start with `>` are output, and the test fails unless the run prints exactly those.
 *
 *   t1: lock x share [session]   t1: try x share      t1: unlock x share    t1: unlock-all
 *   t1: commit                   t1: cancel           t1: savepoint s       t1: rollback-to s
 *   t1: evict                    t1: install x update [s]                   t1: blockers
 *   dump                         count deadlocks
 *
 * `x` is a row, `table/x` and `advisory/x` are other locks, and `x@1` lives in a second lock table.
 * After `hold`, messages move only by `deliver [n]`, `lose [n]`, `reverse`, `delay` (sets aside what
 * is in flight), `arrive` (delivers that) and `retry`. `epoch 1` starts a new one in that version.
 */
import { expect } from 'vitest';
import { LockMode, RowLockMode } from '../../txn/lock-modes.ts';
import { LockCluster } from './cluster.ts';

function modesOf(space) {
  return space === 'row' ? RowLockMode : LockMode;
}

function describeLock({ space, name, mode }) {
  const modeName = Object.keys(modesOf(space)).find((key) => modesOf(space)[key] === mode);
  return { label: space === 'row' ? name : `${space}/${name}`, modeName };
}

class Script {
  #cluster;
  #output = [];
  #held = false;
  #delayed = [];
  #abandon = new Map();
  #marks = new Map();

  constructor(options) {
    this.#cluster = new LockCluster({ tables: 2, ...options });
  }

  run(line) {
    const [first, ...words] = line.split(' ');
    if (first.endsWith(':')) this.#sessionCommand(Number(first.slice(1, -1)), words);
    else this.#command(first, words[0]);
    if (!this.#held) this.#cluster.deliverAll();
    return this.#output.splice(0);
  }

  #command(command, argument) {
    const cluster = this.#cluster;
    const { inFlight } = cluster;
    const commands = {
      dump: () => this.#dump(),
      count: () => this.#output.push(`${cluster.total(argument)}`),
      hold: () => (this.#held = true),
      deliver: () => {
        if (!argument) return cluster.deliverAll();
        for (let left = Number(argument); left > 0; left--) cluster.deliver(inFlight.shift());
      },
      lose: () => inFlight.splice(0, Number(argument ?? Infinity)),
      reverse: () => inFlight.push(...inFlight.splice(0).toReversed()),
      delay: () => this.#delayed.push(...inFlight.splice(0)),
      arrive: () => this.#delayed.forEach((message) => cluster.deliver(message)),
      retry: () => cluster.retry(),
      epoch: () => cluster.newEpoch(Number(argument)),
    };
    commands[command]();
  }

  #sessionCommand(id, [command, target = '', modeName, extra]) {
    const [, space = 'row', name, source = '0'] = /^(?:(\w+)\/)?(\w*)(?:@(\d))?$/.exec(target);
    const table = this.#cluster.tables[Number(source)];
    const owner = this.#cluster.owner(Number(source), id);
    const mode = modesOf(space)[modeName];
    const say = (text) => this.#output.push(`t${id}: ${text}`);
    const commands = {
      lock: () => {
        if (table.tryAcquire(owner, space, name, mode, extra)) return;
        const wait = table.acquire(owner, space, name, mode, extra);
        say('waiting');
        this.#abandon.set(
          id,
          wait((error) => say(error ? describeCycle(error) : 'granted')),
        );
      },
      try: () => say(table.tryAcquire(owner, space, name, mode) ? 'granted' : 'busy'),
      unlock: () => table.releaseSessionGrant(owner, space, name, mode) || say('not held'),
      'unlock-all': () => table.releaseSessionGrants(owner),
      commit: () =>
        this.#cluster.tables.forEach((each, at) =>
          each.releaseTransaction(this.#cluster.owner(at, id)),
        ),
      cancel: () => this.#abandon.get(id)(),
      savepoint: () => this.#marks.set(name, owner.mark()),
      'rollback-to': () => table.releaseTo(owner, this.#marks.get(name)),
      evict: () => table.evictRowLocks(owner, (key) => say(`intent on ${key}`)),
      install: () => table.install(owner, name, mode, this.#marks.get(extra) ?? 0),
      blockers: () => say(`blocked by ${table.blockers(owner).toSorted().join(' ')}`),
    };
    commands[command]();
  }

  #dump() {
    const locks = this.#cluster.tables.flatMap((table) => table.list());
    const lines = new Map();
    for (const lock of locks) {
      const { label, modeName } = describeLock(lock);
      if (!lines.has(label)) lines.set(label, { held: [], queue: [] });
      lines.get(label)[lock.position ? 'queue' : 'held'].push(`t${lock.sessionId}:${modeName}`);
    }
    for (const [label, { held, queue }] of lines) {
      const waiting = queue.length > 0 ? ` queue=[${queue.join(' ')}]` : '';
      this.#output.push(`${label} held=[${held.join(' ')}]${waiting}`);
    }
    if (lines.size === 0) this.#output.push('no locks');
  }
}

function describeCycle({ cycle }) {
  const steps = cycle.map((edge) => `-${describeLock(edge).label}-> t${edge.blockedBy}`);
  return `deadlock t${cycle[0].sessionId} ${steps.join(' ')}`;
}

/** Both protocol versions must print the same. */
export function script(text, options = {}) {
  const expected = text.trim().split(/\s*\n\s*/);
  for (const version of [2, 1]) {
    const run = new Script({ version, ...options });
    const printed = expected
      .filter((line) => !line.startsWith('>'))
      .flatMap((line) => [line, ...run.run(line).map((output) => `> ${output}`)]);
    expect(printed.join('\n'), `protocol version ${version}`).toBe(expected.join('\n'));
  }
}
