// The manual page as man shows it, and completion as an interactive bash does it.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { LINUX_ONLY } from './support/faults.mjs';
import { Folder } from './support/run.mjs';

const folder = new Folder({ 'hero.fbx': '', 'my bones.json': '', 'hats/cap.obj': '' });
const printed = (...words) => folder.run(words).stdout;
const commands = printed('--help').match(/(?<=^ {2})[a-z]+/gm);
const optionsOf = (command) => printed(command, '--help').match(/(?<=^ {2})--[a-z-]+/gm);
folder.write('.completion', printed('--generate', 'bash'));

function run(program, words, input) {
  const env = { PATH: process.env.PATH, HOME: folder.root, LC_ALL: 'C.UTF-8', TERM: 'dumb' };
  const result = spawnSync(program, words, { cwd: folder.root, env, input, encoding: 'utf8' });
  assert.ifError(result.error);
  assert.equal(result.status, 0, result.stderr);
  return result;
}

/** Types at a prompt, and returns the words that the program would get. */
function typed(keys) {
  const setup = 'source .completion; meshwright() { printf "%s\\n" "$@"; }';
  const input = `${setup}\nmeshwright ${keys}\n`;
  return run('setsid', ['-w', 'bash', '--norc', '-i'], input).stdout.trimEnd().split('\n');
}

/** Readline's key that inserts every completion. */
const ALL = '\x1b*';

test('man shows every command and option, with no warning', LINUX_ONLY, () => {
  const { stdout, stderr } = run('man', ['--warnings=w', '-l', '-'], printed('--generate', 'man'));
  assert.equal(stderr, '');
  assert.ok(commands.includes('convert'));
  for (const command of commands) {
    const operands = { diff: 'A B', view: '\\[IN]' }[command] ?? 'IN';
    assert.match(stdout, new RegExp(`^ +${command} ${operands}`, 'm'));
    for (const option of optionsOf(command)) {
      assert.match(stdout, new RegExp(`^ +${option}\\s`, 'm'));
    }
  }
});

test('bash offers the commands, and the options of each', LINUX_ONLY, () => {
  assert.deepEqual(typed(ALL).sort(), [...commands].sort());
  for (const command of commands) {
    assert.deepEqual(typed(`${command} --${ALL}`).slice(1).sort(), optionsOf(command).sort());
  }
});

const completions = [
  ['--threads 2 conv\t', '--threads|2|convert'],
  ['help sim\t', 'help|simulate'],
  ['convert he\t', 'convert|hero.fbx'],
  ['convert --comp\tr\td\t', 'convert|--compress|draco'],
  ['convert --compress=me\t', 'convert|--compress=meshopt'],
  [`convert --up=${ALL}`, 'convert|--up=y|z'],
  [`convert --to ${ALL}`, 'convert|--to|3mf|gbo|glb|gltf|obj|ply|stl|usda|usdz'],
  ['convert --root h\t', 'convert|--root|hats/'],
  ['convert --scale he\t', 'convert|--scale|he'],
  ['simulate --to o\t', 'simulate|--to|obj'],
  ['mesh --lock seams,b\t', 'mesh|--lock|seams,borders'],
  ['mesh --weld he\t', 'mesh|--weld|hero.fbx'],
  ['rig --skeleton my\t', 'rig|--skeleton|my bones.json'],
  ['rig --weights e\t', 'rig|--weights|envelope'],
  ['render --weights e\t', 'render|--weights|e'],
];
for (const [keys, words] of completions) {
  test(`bash completes ${JSON.stringify(keys)}`, LINUX_ONLY, () => {
    assert.deepEqual(typed(keys), words.split('|'));
  });
}

test('--generate refuses what it cannot make', () => {
  assert.match(folder.run(['--generate', 'csh'], { status: 2 }).stderr, /man\|bash\|zsh\|fish/);
});

test('the manual names every flag, and the page of recipes every step', () => {
  const page = (name) => fs.readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), 'utf8');
  const manual = ['commands', 'render'].map(page).join('');
  const generated = printed('--generate', 'fish');
  for (const [, name] of generated.matchAll(/ -l ([a-z-]+)/g)) {
    assert.match(manual, new RegExp(`--${name}\\b`));
  }
  const steps = /^Steps.*?\n\n/ms.exec(printed('--help'))[0];
  for (const [, name] of steps.matchAll(/^ {2}--(?!recipe)([a-z-]+)/gm)) {
    assert.ok(page('recipes').includes(`\`${name}\``), name);
  }
});
