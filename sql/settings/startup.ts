import { SqlError, unsupported } from '../errors.ts';
import { parseBoolean } from '../types/boolean.ts';

/** The settings in a startup packet, in the order that they apply: `options` first. */
export function startupSettings(parameters: ReadonlyMap<string, string>): [string, string][] {
  const settings = parseOptions(parameters.get('options') ?? '');
  for (const [name, value] of parameters) {
    if (name === 'replication') {
      if (parseBoolean(value) !== false) throw unsupported('replication');
    } else if (name !== 'user' && name !== 'database' && name !== 'options') {
      settings.push([name, value]);
    }
  }
  return settings;
}

/** Reads `-c name=value` and `--name=value`. A backslash keeps a space inside a word. */
function parseOptions(options: string): [string, string][] {
  const words = (options.match(/(?:\\.|[^\s\\])+/gs) ?? []).map((word) =>
    word.replace(/\\(.)/gs, '$1'),
  );
  const settings: [string, string][] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    const assignment = word === '-c' ? words.at(++index) : /^-[c-](.+)/s.exec(word)?.[1];
    if (assignment === undefined) {
      throw new SqlError('42601', `invalid command-line argument for server process: ${word}`, {
        hint: 'Give each setting as -c name=value.',
      });
    }
    const equals = assignment.indexOf('=');
    if (equals < 0) {
      const flag = word.startsWith('--') ? '--' : '-c ';
      throw new SqlError('42601', `${flag}${assignment} requires a value`);
    }
    settings.push([assignment.slice(0, equals).replaceAll('-', '_'), assignment.slice(equals + 1)]);
  }
  return settings;
}
