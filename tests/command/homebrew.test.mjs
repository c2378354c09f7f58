// scripts/run and scripts/test on a mock of macOS, which has Homebrew and no apt or flock.
// MESHWRIGHT_BASH may name a bash 3.2, which is what macOS has.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { Folder } from './support/run.mjs';

const BUILD_FORMULAE = 'cmake ninja draco micromamba libdeflate libspng jpeg-turbo webp'
  + ' libtiff zstd suite-sparse libmicrohttpd utf8proc lz4 minizip';
const TOOLS = ['dirname', 'mkdir', 'cmp', 'cp', 'getconf', 'touch'];
const which = (name) => execFileSync('sh', ['-c', `command -v ${name}`]).toString().trim();

/** Each logs its call. Those in cellar/ come onto the PATH once they are installed. */
const MOCKS = {
  'bin/uname': 'echo Darwin',
  'bin/brew': `[ "$1" = --prefix ] && echo "$HOME/brew" && exit
    echo Pouring; [ -z "$BREW_FAILS" ] || exit 1
    shift 2; for formula; do mkdir -p "$HOME/brew/opt/$formula"
      [ ! -d "$HOME/cellar/$formula" ] || cp "$HOME/cellar/$formula"/* "$HOME/bin"; done`,
  'cellar/ninja/ninja': '',
  'cellar/micromamba/micromamba': 'mkdir -p "$3/include"; touch "$3/include/meshoptimizer.h"',
  'cellar/node/node': 'echo 22',
  'cellar/node/npm': 'mkdir -p "$3/node_modules"',
  'cellar/cmake/cmake': `[ "$1" = -S ] || exit 0
    echo "$CMAKE_PREFIX_PATH" >"$4/CMakeCache.txt"; touch "$4/build.ninja"
    cp "$HOME/cellar/meshwright" "$4"`,
  'cellar/cmake/ctest': 'echo "$MESHWRIGHT_BROWSER"',
  'cellar/meshwright': 'printf "[%s]" "$@"',
};

class Mac extends Folder {
  constructor() {
    super({ 'my code/viewer/package-lock.json': '{}', 'my code/tests/package-lock.json': '{}' });
    fs.cpSync(new URL('../../scripts', import.meta.url), this.path('my code/scripts'),
      { recursive: true });
    for (const [name, body] of Object.entries(MOCKS)) {
      this.write(name, `#!/bin/sh\necho "\${0##*/} $*" >>"$HOME/log"\n${body}\n`);
      fs.chmodSync(this.path(name), 0o755);
    }
    TOOLS.forEach((name) => fs.symlinkSync(which(name), this.path(`bin/${name}`)));
  }

  /** Also gives the calls that it made, and those of them that install. */
  script(name, words = [], more = {}) {
    this.write('log', '');
    const env = { PATH: this.path('bin'), HOME: this.root, ...more };
    const result = spawnSync(process.env.MESHWRIGHT_BASH ?? which('bash'),
      [this.path(`my code/scripts/${name}`), ...words], { env, encoding: 'utf8' });
    const calls = this.read('log').toString().split('\n');
    return { ...result, calls, installs: calls.filter((call) => call.startsWith('brew install')) };
  }
}

test('scripts/run installs the formulae once, builds, and leaves the output to the program', () => {
  const mac = new Mac();
  const first = mac.script('run', ['info', 'my model.fbx']);
  assert.equal(first.status, 0, first.stderr);
  assert.equal(first.stdout, '[info][my model.fbx]');
  assert.deepEqual(first.installs,
    [`brew install --formula ${BUILD_FORMULAE}`, 'brew install --formula node']);
  const conda = mac.path('Library/Caches/meshwright/conda');
  assert.ok(fs.existsSync(`${conda}/include/meshoptimizer.h`));
  const prefixes = mac.read('my code/build/CMakeCache.txt').toString();
  assert.equal(prefixes, `${mac.path('brew')}:${conda}\n`);
  const second = mac.script('run');
  assert.deepEqual([second.status, second.stderr, second.installs], [0, '', []]);

  fs.rmdirSync(mac.path('brew/opt/draco'));
  assert.deepEqual(mac.script('run').installs, ['brew install --formula draco']);
});

test('scripts/test adds the tools of the tests, also to a folder that has been built', () => {
  const mac = new Mac();
  mac.script('run');
  const { status, stdout, stderr, installs } = mac.script('test', [], { MESHWRIGHT_BROWSER: '/b' });
  assert.equal(status, 0, stderr);
  assert.deepEqual(installs, ['brew install --formula cmocka assimp make']);
  assert.equal(stdout, '/b\n');
  assert.match(mac.script('test').stdout, /^\/Applications\/Google Chrome\.app\//);
});

test('nothing is built after Homebrew has failed', () => {
  const { status, calls } = new Mac().script('run', [], { BREW_FAILS: '1' });
  assert.equal(status, 1);
  assert.ok(!calls.some((call) => call.startsWith('cmake')));
});

test('without Homebrew, it says what is needed', () => {
  const mac = new Mac();
  fs.rmSync(mac.path('bin/brew'));
  const { status, stderr } = mac.script('run');
  assert.notEqual(status, 0);
  assert.match(stderr, /neither apt nor Homebrew.*libdraco-dev/);
});
