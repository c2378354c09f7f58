// The package in Chromium, as bundlers with no settings deliver it.
/* global AbortController, DataTransfer, File, clearInterval, meshwright, setInterval */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, test } from 'node:test';
import * as vite from 'vite';
import { launch } from '../../../tests/command/support/browser.mjs';
import { testCancellation, testConversion, testFailures, testMemory } from './scenarios.mjs';
import {
  ENDLESS, ISOLATION, bundleWithEsbuild, consumer, newFolder, serve, sheetFbx,
} from './support.mjs';

const html = fs.readFileSync(path.join(consumer, 'index.html'));
const esbuildSite = await bundleWithEsbuild(path.join(consumer, 'main.mjs'), html);
const viteSite = newFolder();
await vite.build({ root: consumer, logLevel: 'error', build: { outDir: viteSite } });

const browser = await launch();
after(() => browser.close());

/** Declares a suite whose `run` runs scripts in the page at `address()`. */
function inPage(name, address, declare) {
  describe(name, () => {
    let page;
    const errors = [];
    before(async () => {
      page = await browser.newPage();
      page.on('pageerror', (error) => errors.push(error.message));
      await page.goto(await address());
    });
    after(() => page.close());
    declare((script, argument) => page.evaluate(script, argument));
    test('nothing is left uncaught', () => assert.deepEqual(errors, []));
  });
}

function testThreads(run, expected) {
  test(`uses ${expected} of the 3 threads that it is offered`, async () => {
    assert.equal(await run(async () => {
      meshwright.configure({ threads: 3 });
      return (await meshwright.engineStatus()).threads;
    }), expected);
  });
}

inPage('esbuild, with no headers', () => serve(esbuildSite), (run) => {
  testThreads(run, 1);
  testConversion(run);
  testCancellation(run);
  testFailures(run);
  testMemory(run);

  test('loads a FileList, and refuses a path', async () => {
    const [material, refusal] = await run(async () => {
      const { items, files } = new DataTransfer();
      items.add(new File(['newmtl red\nKd 1 0 0\n'], 'a.mtl'));
      const triangle = 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n';
      items.add(new File(['mtllib a.mtl\nusemtl red\n', triangle], 'a.obj'));
      const scene = await meshwright.load(files);
      return [(await scene.materials())[0], await scene.save('a.glb').catch((e) => e.message)];
    });
    assert.deepEqual([material.name, material.color], ['red', [1, 0, 0, 1]]);
    assert.match(refusal, /^a\.glb: a browser has no paths/);
  });

  test('the page runs during the work', async () => {
    assert.equal(await run(async ([fbx, endless]) => {
      const scene = await meshwright.load(fbx);
      const controller = new AbortController();
      let ticks = 0;
      const timer = setInterval(() => ++ticks === 20 && controller.abort(), 10);
      const work = scene.simulate({ ...endless, signal: controller.signal });
      return work.catch((error) => error.status).finally(() => clearInterval(timer));
    }, [sheetFbx(3), ENDLESS]), 'cancelled');
  });
});

inPage('esbuild, isolated', () => serve(esbuildSite, ISOLATION), (run) => {
  testThreads(run, 3);
  testConversion(run);
  testCancellation(run);
});

inPage('Vite, with no headers', () => serve(viteSite), testConversion);
inPage('Vite, isolated', () => serve(viteSite, ISOLATION), testConversion);

describe("Vite's development server", () => {
  let server;
  after(() => server.close());
  inPage('with no headers', async () => {
    const settings = { root: consumer, logLevel: 'error', server: { host: '127.0.0.1', port: 0 } };
    server = await (await vite.createServer(settings)).listen();
    return server.resolvedUrls.local[0];
  }, testConversion);
});

inPage('no bundler', () => {
  const script = "import * as all from './lib/browser/index.js'; globalThis.meshwright = all;";
  const site = newFolder({ 'index.html': html, 'main.mjs': script });
  const lib = path.join(consumer, 'node_modules/meshwright/lib');
  fs.cpSync(lib, path.join(site, 'lib'), { recursive: true });
  return serve(site);
}, testConversion);

for (const [what, policy, pattern] of [
  ['workers', "worker-src 'none'", /^crashed: .*worker-src blob:/],
  ['WebAssembly', "script-src 'self'; worker-src blob:", /^crashed: .*WebAssembly/],
]) {
  const address = () => serve(esbuildSite, { 'Content-Security-Policy': policy });
  inPage(`a policy that forbids ${what}`, address, (run) => {
    test('is named by the error', async () => {
      const create = () => meshwright.createScene().catch((e) => `${e.status}: ${e.message}`);
      assert.match(await run(create), pattern);
    });
  });
}

const POLICY = {
  'Content-Security-Policy':
    "default-src 'self' data:; script-src 'self' 'wasm-unsafe-eval'; worker-src blob:",
};

inPage('a policy that forbids the poll', () => serve(esbuildSite, POLICY), (run) => {
  test('does not cancel the work', async () => {
    assert.ok(await run(async (fbx) => {
      const { signal } = new AbortController();
      const scene = await meshwright.load(fbx, { signal });
      await scene.simplify(100, { signal });
      return (await scene.meshes())[0].triangles <= 100;
    }, sheetFbx(200)));
  });
});
