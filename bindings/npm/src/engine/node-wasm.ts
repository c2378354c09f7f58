// Node takes the engine from the module that is made for browsers, so the package holds it once.
import { readFileSync } from 'node:fs';
import { inflateSync } from 'node:zlib';

/** Importing the module would scan its two megabytes as JavaScript, and keep them. */
export function readEngine(): Uint8Array {
  const module = readFileSync(new URL('../browser/embedded.js', import.meta.url), 'latin1');
  const end = module.lastIndexOf('"');
  const base64 = module.slice(module.lastIndexOf('"', end - 1) + 1, end);
  return inflateSync(Buffer.from(base64, 'base64'), { chunkSize: 8 << 20 });
}
