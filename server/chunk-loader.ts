/**
 * Loads the built chunks with the bytecode that the build has left beside them, which saves
 * compiling them at each start. Only the build writes it, so it is as trustworthy as the chunks, and
 * an install may be read-only. Where it does not fit, the chunk is compiled as usual.
 */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

interface Chunk {
  readonly source: Buffer;
  readonly script: Script;
  readonly exports: object;
}

const checksumBytes = 4;
// From here `#package.json` resolves, which it does not within `dist`.
const manifest = join(__dirname, '..', 'package.json');
const requirePackage = createRequire(manifest);
const chunks = new Map<string, Chunk>();

/** V8 checks its flags, but neither Node's patches, nor the source's text, nor for damage. */
function checksum(source: Buffer, bytecode: Buffer): number {
  return crc32(bytecode, crc32(source, crc32(process.version + process.platform + process.arch)));
}

function readBytecode(path: string, source: Buffer): Buffer | undefined {
  if (!existsSync(`${path}.cache`)) return undefined;
  const file = readFileSync(`${path}.cache`);
  const bytecode = file.subarray(checksumBytes);
  const fits = bytecode.length > 0 && file.readUInt32LE() === checksum(source, bytecode);
  return fits ? bytecode : undefined;
}

export function load(path: string): object {
  const loaded = chunks.get(path);
  if (loaded) return loaded.exports;
  const source = readFileSync(path);
  const cachedData = readBytecode(path, source);
  // Bytecode keeps the name, so a full path would be that of the machine that built it.
  const filename = `latchkeydb/dist/chunks/${basename(path)}`;
  const script = new Script(source.toString('latin1'), { filename, cachedData });
  const exports = {};
  chunks.set(path, { source, script, exports });
  const require = (id: string): unknown =>
    id.startsWith('.') ? load(join(dirname(path), id)) : requirePackage(id);
  script.runInThisContext()(exports, require, manifest);
  return exports;
}

/** For the build. It covers the functions that have run so far. */
export function saveBytecode(): void {
  for (const [path, { source, script }] of chunks) {
    const bytecode = script.createCachedData();
    const header = Buffer.alloc(checksumBytes);
    header.writeUInt32LE(checksum(source, bytecode));
    writeFileSync(`${path}.cache`, Buffer.concat([header, bytecode]));
  }
}
