// Runs the program in folders that are removed when the tests end.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { readModel } from './reader.mjs';
import { validate } from './validate.mjs';

assert.ok(process.env.MESHWRIGHT_PROGRAM, 'set MESHWRIGHT_PROGRAM to the program to test');
export const program = path.resolve(process.env.MESHWRIGHT_PROGRAM);

/** The exit code and signal after Ctrl-C. Wine keeps the last byte of Windows's 0xC000013A. */
export const INTERRUPTED = process.env.MESHWRIGHT_UNDER_WINE ? [0x3a, null] : [null, 'SIGINT'];

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'meshwright-test-')));
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));

// Sanitizers exit with 1 unless told otherwise, which would pass for a refusal of bad input.
const sanitizers = Object.fromEntries(['ASAN', 'UBSAN', 'TSAN'].map((name) => {
  const variable = `${name}_OPTIONS`;
  return [variable, `${process.env[variable] ?? ''}:halt_on_error=1:exitcode=99`];
}));

export const environment = (more) => ({ ...process.env, ...sanitizers, ...more });

export class Folder {
  root = fs.mkdtempSync(path.join(scratch, 'case-'));

  /** `files` maps names to text, bytes, or a Gltf, which is packed as its name says. */
  constructor(files = {}) {
    Object.entries(files).forEach(([name, contents]) => this.write(name, contents));
  }

  path(name) {
    return path.join(this.root, name);
  }

  write(name, contents) {
    const pack = name.endsWith('.glb') ? contents.toGlb : contents.toGltf;
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), pack?.call(contents) ?? contents);
  }

  read(name) {
    return fs.readFileSync(this.path(name));
  }

  json(name) {
    return JSON.parse(this.read(name));
  }

  list() {
    return fs.readdirSync(this.root).sort();
  }

  /** Runs the program here, and checks its exit code. */
  run(words, { status = 0, env = {} } = {}) {
    const result = spawnSync(program, words, {
      cwd: this.root,
      env: environment(env),
      encoding: 'utf8',
      maxBuffer: 1 << 28,
    });
    assert.ifError(result.error);
    assert.equal(result.status, status, `${words.join(' ')}: ${result.signal}\n${result.stderr}`);
    return result;
  }

  /** Reads a glTF file, which must be free of validator errors. */
  async load(name) {
    assert.deepEqual(await validate(this.path(name)), [], `validator errors in ${name}`);
    return readModel(this.path(name));
  }
}

/** Runs a command from GLB to GLB, and returns the valid output with what was printed. */
export async function transform(command, gltf, ...options) {
  const folder = new Folder({ 'in.glb': gltf });
  const { stderr } = folder.run([command, 'in.glb', 'out.glb', ...options]);
  return { ...(await folder.load('out.glb')), stderr, folder };
}

/** Compares numbers, or arrays of them to any depth. */
export function assertClose(actual, expected, tolerance = 1e-6) {
  const [found, wanted] = [actual, expected].map((values) => [values].flat(Infinity));
  assert.equal(found.length, wanted.length, 'how many numbers there are');
  wanted.forEach((value, i) => {
    assert.ok(Math.abs(found[i] - value) <= tolerance, `number ${i} is ${found[i]}, not ${value}`);
  });
}

/** Linear colours, which may have been written as bytes: to half a step of an 8-bit screen. */
export function assertSameColors(actual, expected) {
  const shown = (v) => (v <= 0.0031308 ? 12.92 * v : 1.055 * v ** (1 / 2.4) - 0.055);
  const [found, wanted] = [actual, expected].map((values) => [values].flat(Infinity).map(shown));
  assertClose(found, wanted, 0.5 / 255);
}
