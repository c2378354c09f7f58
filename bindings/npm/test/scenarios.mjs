// What must hold in every host. `run(script, argument)` runs a script there, so a script sees only
// its argument and the host's globals, and returns plain data.
/* global AbortController, Blob, TextEncoder, meshwright */
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { psnr, transcode } from '../../../tests/command/support/basis.mjs';
import { card, photo } from '../../../tests/command/support/ktx2-models.mjs';
import { imageBytes, readModel } from '../../../tests/command/support/reader.mjs';
import { validate } from '../../../tests/command/support/validate.mjs';
import { zip } from '../../../tests/command/support/zip.mjs';
import { ENDLESS, newFolder, sheetFbx } from './support.mjs';

const SHEET = sheetFbx(41);
const SHEET_TRIANGLES = 2 * 40 * 40;

async function readValid(bytes) {
  const file = path.join(newFolder({ 'out.glb': bytes }), 'out.glb');
  assert.deepEqual(await validate(file), []);
  return readModel(file).json;
}

function triangleCount({ accessors, meshes }) {
  return accessors[meshes[0].primitives[0].indices].count / 3;
}

export function testConversion(run) {
  test('converts and optimises an FBX', async () => {
    const { plain, small } = await run(async (fbx) => {
      const scene = await meshwright.load(new Blob([fbx]));
      const plain = (await scene.save()).bytes;
      const small = (await scene.save({ optimize: true, compress: 'meshopt' })).bytes;
      scene.dispose();
      return { plain, small };
    }, SHEET);
    assert.equal(triangleCount(await readValid(plain)), SHEET_TRIANGLES);
    const optimised = await readValid(small);
    assert.equal(triangleCount(optimised), SHEET_TRIANGLES);
    assert.ok(optimised.extensionsRequired.includes('EXT_meshopt_compression'));
    assert.ok(small.length < plain.length / 2);
  });

  test('USD, USDZ, 3MF and zips are inside', async () => {
    const counts = await run(async (download) => {
      const scene = await meshwright.load(download);
      const found = [];
      for (const format of ['usda', 'usdz', '3mf']) {
        const again = await meshwright.load((await scene.save({ format })).bytes);
        found.push((await again.meshes())[0].triangles);
        again.dispose();
      }
      scene.dispose();
      return found;
    }, new Uint8Array(zip({ 'source/sheet.fbx': SHEET })));
    assert.deepEqual(counts, Array(3).fill(SHEET_TRIANGLES));
  });

  test('textures become KTX2 of either codec', async () => {
    const source = photo(64, 64);
    for (const textures of ['etc1s', 'uastc']) {
      const glb = await run(async ([bytes, options]) => {
        const scene = await meshwright.load(bytes);
        return (await scene.save(options).finally(() => scene.dispose())).bytes;
      }, [new Uint8Array(card(source).toGlb()), { textures }]);
      const model = readModel(path.join(newFolder({ 'out.glb': glb }), 'out.glb'));
      const { codec, levels } = transcode(imageBytes(model, 0));
      assert.equal(codec, textures);
      assert.ok(psnr(source, levels[0]) > 33);
    }
  });
}

export function testCancellation(run) {
  test('a signal stops long work, and the scene is as it was', { timeout: 30_000 }, async () => {
    const { failure, stages, before, after } = await run(async ([fbx, endless]) => {
      const scene = await meshwright.load(fbx);
      const before = (await scene.save()).bytes;
      const controller = new AbortController();
      const stages = [];
      const onProgress = ({ stage }) => {
        stages.push(stage);
        if (stage === 'simulating') controller.abort('enough');
      };
      const options = { ...endless, signal: controller.signal, onProgress };
      const failure = await scene.simulate(options).catch((e) => [e.name, e.status, e.cause]);
      const after = (await scene.save()).bytes;
      scene.dispose();
      return { failure, stages, before, after };
    }, [sheetFbx(3), ENDLESS]);
    assert.deepEqual(failure, ['AbortError', 'cancelled', 'enough']);
    assert.equal(stages.at(-1), 'simulating');
    assert.deepEqual(after, before);
  });

  test('a step that ends before it sees the signal is undone', async () => {
    const counts = await run(async (fbx) => {
      const scene = await meshwright.load(fbx);
      const controller = new AbortController();
      const count = async () => (await scene.meshes())[0].triangles;
      const onProgress = () => controller.abort();
      const status = await scene.simplify(100, { signal: controller.signal, onProgress })
        .catch((error) => error.status);
      const kept = await count();
      await scene.simplify(100, { signal: new AbortController().signal });
      return [status, kept, (await count()) <= 100];
    }, SHEET);
    assert.deepEqual(counts, ['cancelled', SHEET_TRIANGLES, true]);
  });
}

export function testFailures(run) {
  test('a failure names its cause, and the engine goes on', async () => {
    const { failures, triangles } = await run(async (fbx) => {
      const { load } = meshwright;
      const [kept, freed] = [await load(fbx), await load(fbx)];
      freed.dispose();
      freed.dispose();
      // 2^29 positions of zeros need 6 GiB, in a file of a few bytes.
      const vast = new TextEncoder().encode(JSON.stringify({
        asset: { version: '2.0' },
        accessors: [{ componentType: 5126, type: 'VEC3', count: 2 ** 29 }],
        meshes: [{ primitives: [{ attributes: { POSITION: 0 }, mode: 0 }] }],
      }));
      const half = new Blob(Array(2048).fill(new Blob([new Uint8Array(2 ** 20)])));
      const calls = [
        load(fbx.slice(0, 1000), { name: 'cut.fbx' }),
        freed.save(),
        load(vast, { name: 'vast.gltf' }),
        load({ 'long.gltf': half, 'long.bin': half }),
        kept.simplify(10, { maxEror: 1 }),
        kept.simplify(NaN),
        kept.getArray(-1, 'POSITION'),
        load(7),
      ];
      const failures = (await Promise.allSettled(calls)).map(({ reason }) => (
        reason instanceof meshwright.MeshwrightError && `${reason.status}: ${reason.message}`));
      return { failures, triangles: (await kept.meshes())[0].triangles };
    }, SHEET);
    [
      /^malformed: cut\.fbx: /,
      /^argument: the scene has been freed/,
      /^limit: vast\.gltf: .*32-bit/,
      /^limit: long\.bin: 4294967296 bytes .* 32-bit/,
      /^argument: .*max.?eror/i,
      /^argument: .*NaN/,
      /^argument: .*index.* -1/,
      /^argument: a model is bytes/,
    ].forEach((pattern, i) => assert.match(String(failures[i]), pattern));
    assert.equal(triangles, SHEET_TRIANGLES);
  });
}

export function testMemory(run) {
  test('a thousand loads and frees do not grow memory', async () => {
    const [few, many] = await run(async (fbx) => {
      const { engineStatus, load, shutdown } = meshwright;
      const size = async () => (await engineStatus()).memoryBytes;
      // Spare room would hide a small leak, so this counts the blocks of 384 KiB that still fit.
      const measureAfter = async (times) => {
        shutdown();
        for (let i = 0; i < times; i++) {
          (await load(fbx)).dispose();
        }
        const bytes = await size();
        const scene = await meshwright.createScene();
        while (await size() === bytes) {
          await scene.addMesh({ POSITION: new Float32Array(3 * 2 ** 15) }, { mode: 'points' });
        }
        return { bytes, blocks: (await scene.meshes()).length };
      };
      return [await measureAfter(10), await measureAfter(1010)];
    }, sheetFbx(5));
    assert.equal(many.bytes, few.bytes);
    assert.ok(many.blocks >= few.blocks, `${many.blocks} blocks fit, and ${few.blocks} did`);
  });
}
