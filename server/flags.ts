/** Flags that environment variables can also set. */
import { InvalidArgumentError, Option, type Command } from 'commander';

/** An option that `LATCHKEY_` and its own name in capitals can also set. */
export function option(flags: string, description: string): Option {
  const created = new Option(flags, description);
  return created.env(`LATCHKEY_${created.name().toUpperCase().replaceAll('-', '_')}`);
}

export function wholeNumber(flags: string, description: string, min: number, max: number): Option {
  return option(flags, description).argParser((text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  });
}

/** Commander takes any value of a switch's variable, even "false", to turn it on. */
export function isSwitchedOn(command: Command, flag: Option): boolean {
  if (command.getOptionValueSource(flag.attributeName()) === 'cli') return true;
  const value = process.env[flag.envVar ?? ''] ?? '';
  if (/^(|0|false|no|off)$/i.test(value)) return false;
  if (/^(1|true|yes|on)$/i.test(value)) return true;
  return command.error(`error: ${flag.envVar} must be true or false`);
}
