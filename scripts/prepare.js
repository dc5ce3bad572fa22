// Builds the package when npm installs or packs it from source.
import { execSync } from 'node:child_process';
import { existsSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { env } = process;

/** Output goes to stderr, because stdout belongs to the result of `npm pack`. */
function npm(words) {
  execSync(`npm ${words} --no-audit --no-fund`, { stdio: ['ignore', process.stderr, 'inherit'] });
}

/**
 * For a global install from git, npm means to install the dependencies of a temporary clone. But it
 * passes --global on, which puts a link to that clone in the package's place.
 */
function misplacedLink() {
  if (!env._PACOTE_NO_PREPARE_ || env.npm_config_global !== 'true') return undefined;
  const lib = process.platform === 'win32' ? '' : 'lib';
  const place = join(env.npm_config_global_prefix, lib, 'node_modules', env.npm_package_name);
  return existsSync(place) && realpathSync(place) === realpathSync('.') ? place : undefined;
}

// It goes first, since npm may still be unpacking dependencies through it into this folder.
const link = misplacedLink();
if (link) unlinkSync(link);

// Global and production installs come without the compiler.
if (!existsSync('node_modules/typescript')) npm('ci --global=false --include=dev --ignore-scripts');
npm('run build');

if (link) npm('install --install-links .');
