// A write that fails or is stopped leaves each file as it was or wholly new, and no other file.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { constants } from 'node:os';
import { test } from 'node:test';
import { LINUX_ONLY, contentsOf, runAfter, runWithFault } from './support/faults.mjs';
import { triangle } from './support/library.mjs';
import { Folder } from './support/run.mjs';
import { addTexture, mesh, sheet } from './support/samples.mjs';
import { character } from './support/specimens.mjs';

const OLD = 'old';
/** Side files are replaced only if the old model names them. */
const OLD_MODELS = {
  'a.gltf': JSON.stringify({ buffers: [{ uri: 'a.bin' }], images: [{ uri: 'a_0.png' }] }),
  'a.obj': 'mtllib a.mtl\n',
  'a.usda': '#usda 1.0\ndef "old" {\n  asset inputs:file = @./a_0.png@\n}\n',
  'a.mtl': 'newmtl old\nmap_Kd a_0.png\n',
};
const old = (name) => OLD_MODELS[name] ?? OLD;
const RECORD = '.meshwright-record';
const INPUTS = { 'in.glb': character(), 'in/a.obj': triangle(1), 'in/b.obj': triangle(2) };

/** The files of each step of a call, which replace their targets together. */
const CALLS = {
  'convert in.glb out/a.glb': [['a.glb']],
  'convert in.glb out/a.gltf': [['a.bin', 'a_0.png', 'a.gltf']],
  'convert in.glb out/a.obj': [['a_0.png', 'a.mtl', 'a.obj']],
  'optimize in.glb out/a.glb --compress none --lods 50%': [['a.glb'], ['a_lod1.glb']],
  'convert in out --threads 1 --force': [['a.glb'], ['b.glb']],
  'convert in.glb out/a.stl --depfile out/a.d': [['a.stl'], ['a.d']],
  'convert in.glb out/a.ply': [['a.ply']],
  'convert in.glb out/a.usda': [['a_0.png', 'a.usda']],
  'convert in.glb out/a.usdz': [['a.usdz']],
  'convert in.glb out/a.gbo': [['a.gbo']],
  'model in.glb out/a.json': [['a.json']],
  'render in.glb out/a.png --size 8': [['a.png']],
  'rig in.glb out/a.glb --save-skeleton out/a.json': [['a.glb'], ['a.json']],
};
const MAIN_CALLS = Object.keys(CALLS).slice(0, 5);

class Targets {
  folder = new Folder(INPUTS);

  constructor(call) {
    this.steps = CALLS[call];
    this.words = call.split(' ');
    this.reset();
    this.folder.run(this.words);
    this.whole = contentsOf(this.folder, 'out');
  }

  reset() {
    fs.rmSync(this.folder.path('out'), { recursive: true, force: true });
    this.steps.flat().forEach((name) => this.folder.write(`out/${name}`, old(name)));
  }

  /** Returns how many steps were done. */
  check() {
    const found = contentsOf(this.folder, 'out');
    delete found[RECORD];
    assert.deepEqual(Object.keys(found), this.steps.flat().sort());
    const done = this.steps.filter(([first]) => found[first] !== old(first));
    for (const name of this.steps.flat()) {
      const expected = done.flat().includes(name) ? this.whole[name] : old(name);
      assert.ok(found[name] === expected, name);
    }
    return done.length;
  }

  /** Strikes one call after another, until a run ends without reaching it. */
  strikeEach(fault, judge, stride = 1) {
    for (let at = 1; ; at += stride) {
      this.reset();
      const result = runWithFault(this.folder, this.words, { ...fault, AT: at });
      if (!result.struck) {
        assert.ok(at > 1, 'nothing was struck');
        assert.equal(result.status, 0, result.stderr);
        assert.equal(this.check(), this.steps.length);
        return;
      }
      judge(result, this.check(), at);
    }
  }
}

function assertDiskWasFull({ status, stderr }) {
  assert.equal(status, 1, stderr);
  assert.match(stderr, /error: .*out\/.*: cannot be written: No space left/);
}

function assertEndedBy(name) {
  return ({ signal, stderr }, done, at) => {
    assert.equal(signal, name, stderr);
    assert.ok(at > 1 || done === 0, 'a signal at the first write keeps every file');
  };
}

const raising = (name) => ({ CALL: 'write', SIGNAL: constants.signals[name] });

function hasNamelessFiles() {
  const O_TMPFILE = 0o20000000 | fs.constants.O_DIRECTORY;
  try {
    fs.closeSync(fs.openSync(new Folder().root, O_TMPFILE | fs.constants.O_WRONLY));
    return true;
  } catch {
    return false;
  }
}

for (const call of Object.keys(CALLS)) {
  const targets = new Targets(call);
  const isMain = MAIN_CALLS.includes(call);

  test(`the disk may fill at any write of: ${call}`, LINUX_ONLY, () => {
    targets.strikeEach({ CALL: 'write', NAMED: 1 }, assertDiskWasFull, isMain ? 1 : 3);
  });
  if (!isMain) {
    continue;
  }

  // With names, it is the program and not the system that must clear up.
  test(`a signal may come at any write of: ${call}`, LINUX_ONLY, () => {
    targets.strikeEach({ ...raising('SIGINT'), NAMED: 1 }, assertEndedBy('SIGINT'), 2);
    targets.strikeEach({ ...raising('SIGTERM'), NAMED: 1 }, assertEndedBy('SIGTERM'), 9);
    targets.strikeEach(raising('SIGHUP'), assertEndedBy('SIGHUP'), 9);
  });

  test(`even a kill leaves nothing: ${call}`, { skip: !hasNamelessFiles() }, () => {
    targets.strikeEach(raising('SIGKILL'), assertEndedBy('SIGKILL'), 2);
    targets.strikeEach({ CALL: 'linkat' }, assertDiskWasFull);
  });
}

test('without nameless files, a killed write still leaves its target whole', LINUX_ONLY, () => {
  const folder = new Folder({ ...INPUTS, 'a.glb': OLD });
  const fault = { ...raising('SIGKILL'), AT: 2, NAMED: 1 };
  assert.equal(runWithFault(folder, ['convert', 'in.glb', 'a.glb'], fault).signal, 'SIGKILL');
  assert.equal(String(folder.read('a.glb')), OLD);
});

const REPORTING = ['info', 'in.glb', '--report', 'out/r.json'];

test('a report is old after a full disk, and whole after a signal', LINUX_ONLY, () => {
  const folder = new Folder({ ...INPUTS, 'out/r.json': OLD });
  assertDiskWasFull(runWithFault(folder, REPORTING, { CALL: 'write', AT: 1, NAMED: 1 }));
  assert.deepEqual(contentsOf(folder, 'out'), { 'r.json': OLD });
  const { signal } = runWithFault(folder, REPORTING, { ...raising('SIGTERM'), AT: 1, NAMED: 1 });
  assert.equal(signal, 'SIGTERM');
  assert.deepEqual(Object.keys(contentsOf(folder, 'out')), ['r.json']);
  assert.equal(folder.json('out/r.json').command, 'info');
});

test('a limit on the size of files is an error, and no signal', () => {
  const { positions, indices } = sheet(160); // enough for its space to be claimed at once
  const folder = new Folder({ 'in.glb': mesh(positions, indices), 'out/a.glb': OLD });
  for (const output of ['out/a.glb', 'out/a.gltf', 'out/a.obj']) {
    const { status, stderr } = runAfter('ulimit -f 8', folder, ['convert', 'in.glb', output]);
    assert.equal(status, 1, stderr);
    assert.match(stderr, /cannot be written: File too large/);
    assert.deepEqual(contentsOf(folder, 'out'), { 'a.glb': OLD });
  }
});

test('an output may have more files than can be open at once', async () => {
  const gltf = mesh();
  Array.from({ length: 40 }, () => addTexture(gltf));
  const folder = new Folder({ 'in.glb': gltf });
  const { status, stderr } = runAfter('ulimit -n 20', folder, ['convert', 'in.glb', 'a.gltf']);
  assert.equal(status, 0, stderr);
  assert.equal(folder.list().length, 43);
  await folder.load('a.gltf');
});

test('a side file whose name is too long fails before any file is replaced', () => {
  const stem = 'a'.repeat(250);
  const folder = new Folder({ ...INPUTS, [`out/${stem}.bin`]: OLD });
  const { stderr } = folder.run(['convert', 'in.glb', `out/${stem}.gltf`], { status: 1 });
  assert.match(stderr, /too long/);
  assert.deepEqual(contentsOf(folder, 'out'), { [`${stem}.bin`]: OLD });
});

test('a full standard output is an error', LINUX_ONLY, () => {
  for (const words of [['--help'], ['info', 'in.glb', '--json'], ['convert', 'in', 'out']]) {
    const { status, stderr } = runAfter('exec >/dev/full', new Folder(INPUTS), words);
    assert.equal(status, 1);
    assert.match(stderr, /standard output cannot be written/);
  }
});

/** Leaves `descriptor` as a pipe whose reader has gone. */
function runWithClosedPipe(folder, descriptor, words) {
  execFileSync('mkfifo', [folder.path('pipe')]);
  return runAfter(`exec 3<>pipe ${descriptor}>pipe 3<&- && rm pipe`, folder, words);
}

test('a closed pipe ends the program quietly by its signal, once the report is written', () => {
  const folder = new Folder({ ...INPUTS, 'out/r.json': OLD });
  const { signal, stderr } = runWithClosedPipe(folder, 1, REPORTING);
  assert.deepEqual([signal, stderr], ['SIGPIPE', '']);
  assert.equal(folder.json('out/r.json').command, 'info');
});

test('a warning that meets a closed pipe cancels the job', () => {
  const folder = new Folder({ ...INPUTS, 'out/a.obj': OLD });
  const words = ['convert', 'in.glb', 'out/a.obj', '--report', 'r.json'];
  assert.equal(runWithClosedPipe(folder, 2, words).signal, 'SIGPIPE');
  assert.deepEqual(contentsOf(folder, 'out'), { 'a.obj': OLD });
  assert.equal(folder.json('r.json').status, 'cancelled');
});

test('an input that is emptied during the run is an error, and no crash', LINUX_ONLY, () => {
  const largeEnoughToMap = character().toGltf('a.bin').replace('{', '{'.padEnd(1 << 17));
  const folder = new Folder({ 'in.gltf': largeEnoughToMap, 'a.bin': character().binary });
  folder.write('out/a.glb', OLD);
  const fault = { CALL: 'open', AT: 2, TRUNCATE: 'in.gltf' };
  const { status, stderr } = runWithFault(folder, ['convert', 'in.gltf', 'out/a.glb'], fault);
  assert.equal(status, 1, stderr);
  assert.match(stderr, /an input was cut short/);
  assert.deepEqual(contentsOf(folder, 'out'), { 'a.glb': OLD });
});
