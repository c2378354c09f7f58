// Runs the program on a system that fails it, or under the shell's limits.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { tree } from './library.mjs';
import { environment, program } from './run.mjs';

export const tool = (name) => path.join(path.dirname(program), 'tests', 'faults', name);

/** A sanitizer has its own malloc, and reserves terabytes of addresses. */
export const isSanitized = /__[at]san_init/.test(fs.readFileSync(program, 'latin1'));

/** The options of a test that needs LD_PRELOAD, /proc, /dev/full or GNU's tools. */
export const LINUX_ONLY = {
  skip: (process.platform !== 'linux' || 'MESHWRIGHT_UNDER_WINE' in process.env)
    && 'it needs the LD_PRELOAD, devices or tools of Linux',
};

/** The shell's words for a cap of 2 GB on memory. macOS and Wine have no such cap. */
export const CAP = isSanitized || LINUX_ONLY.skip ? ':' : 'ulimit -v 1953125';

export function runIn(folder, command, words, env = environment()) {
  const result = spawnSync(command, words, { cwd: folder.root, env, encoding: 'utf8' });
  assert.ifError(result.error);
  return result;
}

/** `setup` is a command of the shell, such as `ulimit -f 1`. */
export function runAfter(setup, folder, words) {
  return runIn(folder, 'sh', ['-c', `${setup} && exec "$@"`, 'sh', program, ...words]);
}

/** `fault` has the variables of failing_system.c, without their prefix. */
export function runWithFault(folder, words, fault) {
  const env = environment({ LD_PRELOAD: tool('libfailing_system.so') });
  env.ASAN_OPTIONS += ':verify_asan_link_order=0';
  Object.entries(fault).forEach(([name, value]) => { env[`FAULT_${name}`] = value; });
  const result = runIn(folder, program, words, env);
  return { ...result, struck: result.stderr.includes('fault: struck') };
}

/** Every file below a folder, hidden or not, by its name. */
export function contentsOf(folder, top = '.') {
  return Object.fromEntries(tree(folder, top).map(
    (name) => [name, folder.read(`${top}/${name}`).toString('latin1')]));
}
