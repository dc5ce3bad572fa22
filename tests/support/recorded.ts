/** Cases whose expected output is whatever PostgreSQL printed for them. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { run, type Program } from './programs.ts';

export interface RecordedCase {
  readonly name: string;
  /** Where PostgreSQL's output is kept. */
  readonly recordingPath: string;
  /** What Latchkey must print: the recording, unless the case shows an intended difference. */
  expected(): string;
  run(url: string, signal?: AbortSignal): Promise<string>;
}

export function scriptCases(): RecordedCase[] {
  const flags = ['-X', '-A', '-P', 'null=NULL', '-v', 'VERBOSITY=sqlstate'];
  return casesIn('../scripts/cases', '.sql', 'psql', flags);
}

export function isolationCases(): RecordedCase[] {
  return casesIn('../isolation/specs', '.spec', 'isolationtester', []);
}

function casesIn(
  folder: string,
  extension: string,
  program: Program,
  flags: readonly string[],
): RecordedCase[] {
  const directory = join(import.meta.dirname, folder);
  const files = readdirSync(directory).filter((file) => file.endsWith(extension));
  return files.map((file) => {
    const name = basename(file, extension);
    const recordingPath = join(directory, `${name}.out`);
    const differencePath = join(directory, `${name}.latchkey.out`);
    return {
      name,
      recordingPath,
      expected() {
        if (!existsSync(recordingPath)) throw new Error(`Run \`npm run record ${name}\` first.`);
        return readFileSync(existsSync(differencePath) ? differencePath : recordingPath, 'utf8');
      },
      async run(url, signal) {
        const input = readFileSync(join(directory, file), 'utf8');
        return (await run(program, [...flags, url], { input, signal })).output;
      },
    };
  });
}
