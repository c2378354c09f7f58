// From glTF to glTF, nothing is lost.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { COMPONENT_ARRAYS, SHAPES, dataUri, packGlb } from './support/builder.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { imageBytes, readAccessor, readAttribute, viewBytes } from './support/reader.mjs';
import { Folder, assertClose, transform } from './support/run.mjs';
import {
  IDENTITY, TRIANGLE, addMorph, addSkin, addTexture, mesh, png, repeat, sheet, translation,
} from './support/samples.mjs';

function withoutLayout({ json }) {
  const copy = structuredClone(json);
  delete copy.asset.generator;
  delete copy.buffers;
  for (const view of copy.bufferViews) {
    delete view.byteOffset;
  }
  return JSON.parse(JSON.stringify(copy));
}

/** The same JSON and the same bytes in every view, with no warning. */
async function assertUnchanged(gltf) {
  const output = await transform('convert', gltf, '--strict');
  assert.deepEqual(withoutLayout(output), withoutLayout(gltf));
  gltf.json.bufferViews.forEach((_, i) => {
    assert.deepEqual(viewBytes(output, i), viewBytes(gltf, i));
  });
  return output;
}

function addLooks(gltf) {
  addTexture(gltf, { bufferView: gltf.view(png()), mimeType: 'image/png' });
  gltf.json.textures[0].sampler = gltf.add('samplers', { magFilter: 9728, wrapS: 33071 });
  const KHR_texture_transform = { offset: [0.1, 0.2], rotation: 0.3, scale: [2, 3], texCoord: 0 };
  const extensions = {
    KHR_materials_clearcoat: { clearcoatFactor: 1, clearcoatNormalTexture: { index: 0, scale: 2 } },
    KHR_materials_ior: { ior: 0 },
    KHR_materials_sheen: { sheenColorFactor: [0.1, 0.2, 0.3] },
    KHR_materials_specular: { specularColorFactor: [2, 1, 1], specularTexture: { index: 0 } },
    KHR_materials_transmission: {},
    KHR_materials_volume: { thicknessFactor: 0.1, attenuationDistance: 3 },
  };
  gltf.use(...Object.keys(extensions), 'KHR_texture_transform', 'KHR_materials_unlit');
  Object.assign(gltf.json.materials[0], {
    extensions,
    normalTexture: { index: 0, scale: -1, extensions: { KHR_texture_transform } },
    occlusionTexture: { index: 0, strength: 0.25 },
    alphaMode: 'MASK',
    alphaCutoff: 0.1,
    doubleSided: true,
  });
  const material = gltf.add('materials', { extensions: { KHR_materials_unlit: {} } });
  gltf.use('KHR_materials_variants');
  gltf.json.extensions = { KHR_materials_variants: { variants: [{ name: 'b' }, { name: 'a' }] } };
  const mappings = [{ material, variants: [1, 0], name: 'flat' }];
  gltf.primitive.extensions = { KHR_materials_variants: { mappings } };
}

function addProps(gltf) {
  const spot = { innerConeAngle: 0.1, outerConeAngle: 0.7 };
  const lights = [{ type: 'spot', spot, color: [1, 0.5, 0], range: 9 }, { type: 'directional' }];
  gltf.json.extensions.KHR_lights_punctual = { lights };
  gltf.use('KHR_lights_punctual', 'EXT_mesh_gpu_instancing');
  const perspective = { yfov: 0.7, znear: 0.1, zfar: 100, aspectRatio: 1.5 };
  const orthographic = { xmag: 2, ymag: 1, znear: 0, zfar: 5 };
  gltf.addRoot({
    camera: gltf.add('cameras', { type: 'perspective', perspective }),
    matrix: translation(0.1, 1e-300, 6378137.123456789),
    extensions: { KHR_lights_punctual: { light: 0 } },
  });
  const attributes = { TRANSLATION: gltf.accessor('VEC3', TRIANGLE) };
  const node = gltf.add('nodes', {
    camera: gltf.add('cameras', { type: 'orthographic', orthographic }),
    mesh: gltf.add('meshes', { primitives: [{ attributes: { POSITION: 0 } }] }),
    rotation: [0, 0.6, 0, 0.8],
    extensions: { EXT_mesh_gpu_instancing: { attributes } },
  });
  gltf.json.scene = gltf.add('scenes', { name: 'second', nodes: [node, 1, 0] });
}

/** A valid model with an object of every kind. */
function everything() {
  const gltf = addMorph(addSkin(mesh(TRIANGLE, [0, 1, 2])), 'smile', [0, 1, 0]);
  gltf.json.asset.copyright = '© 2000 "Zoë" \\ 😀';
  gltf.json.skins[0].inverseBindMatrices = gltf.accessor('MAT4', repeat(IDENTITY, 2));
  gltf.json.meshes[0].weights = [0.25];
  gltf.json.nodes[0].weights = [0];
  const sparse = gltf.sparse([0, 2], [5, 7]);
  gltf.attribute('_HEAT', 'SCALAR', [1, 2, 3], { sparse, min: [2], max: [7] });
  gltf.clip({ name: 'walk', node: 1, values: [0, 0, 0, 1, 2, 3], interpolation: 'STEP' });
  gltf.clip({ path: 'weights', values: [0, 0, 1, 1, 1, 0], interpolation: 'CUBICSPLINE' });
  addLooks(gltf);
  addProps(gltf);
  return gltf;
}

/** Every object that may have extras and extensions. */
function propertiesOf(value, key = '') {
  if (typeof value !== 'object' || ['attributes', 'targets', 'extras'].includes(key)) {
    return [];
  }
  const inner = Object.entries(value).flatMap(([name, member]) => propertiesOf(member, name));
  return Array.isArray(value) || key === 'extensions' ? inner : [value, ...inner];
}

test('an object of every kind stays as it is', () => assertUnchanged(everything()));

test('names stay', () => {
  const gltf = everything();
  const names = ['', 'tab\t"quote"', '名前', '😀'];
  const objects = Object.values(gltf.json).filter(Array.isArray).flat();
  objects.filter((object) => typeof object === 'object').forEach((object, i) => {
    object.name = names[i % names.length];
  });
  return assertUnchanged(gltf);
});

for (const extras of [{ list: [1, null, {}], extensions: { x: 1 } }, 'text', [], {}]) {
  test(`extras of ${JSON.stringify(extras)} stay on every object`, () => {
    const gltf = everything();
    propertiesOf(gltf.json).forEach((object) => (object.extras ??= extras));
    return assertUnchanged(gltf);
  });
}

test('unknown extensions stay on every object', () => {
  const gltf = everything();
  gltf.use('ACME_tag');
  propertiesOf(gltf.json).forEach((object, id) => {
    object.extensions = { ...object.extensions, ACME_tag: { id, extensions: ['png'] } };
  });
  return assertUnchanged(gltf);
});

test('the buffer keeps its name and extras', async () => {
  const gltf = mesh();
  gltf.json.buffers = [{ name: 'data', extras: { a: 1 } }];
  const { json } = await transform('convert', gltf);
  assert.deepEqual(json.buffers, [{ name: 'data', extras: { a: 1 }, byteLength: 36 }]);
});

test('numbers in extras keep every digit', async () => {
  const extras = '"extras":[18446744073709551617,1.0,-0,0.1000000000000000000001]';
  const folder = new Folder({ 'in.gltf': mesh().toGltf().replace('"mesh":0', `$&,${extras}`) });
  folder.run(['convert', 'in.gltf', 'out.glb']);
  assert.ok((await folder.load('out.glb')).text.includes(extras));
});

for (const command of ['convert', 'pose']) {
  test(`${command} keeps the accessor and the view that an extension points at`, async () => {
    const gltf = addSkin(mesh(), { translation: [1, 0, 0] });
    gltf.use('ACME_data');
    const ACME_data = {
      accessor: gltf.accessor('VEC2', [1, 2, 3, 4]),
      bufferView: gltf.view(Buffer.from('hello')),
    };
    gltf.primitive.extensions = { ACME_data };
    const output = await transform(command, gltf);
    const kept = output.json.meshes[0].primitives[0].extensions.ACME_data;
    assert.deepEqual(readAccessor(output, kept.accessor), [[1, 2], [3, 4]]);
    assert.equal(viewBytes(output, kept.bufferView).toString(), 'hello');
  });
}

test('every type of accessor stays, with the padding of small matrices', () => {
  const gltf = mesh();
  for (const Kind of COMPONENT_ARRAYS.values()) {
    for (const type of Object.keys(SHAPES)) {
      const values = Kind.from({ length: 48 }, (_, i) => 3 * i - 20);
      gltf.accessor(type, values, { count: 2, min: undefined, max: undefined });
    }
  }
  return assertUnchanged(gltf);
});

test('padded matrices keep their values and bounds when they have to move', async () => {
  const gltf = mesh();
  const bytes = Uint8Array.of(0, 1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0);
  const values = [1, 2, 3, 4, 5, 6, 7, 8, 9];
  gltf.accessor('MAT3', bytes, { count: 1, byteOffset: 1, min: values, max: values });
  const output = await transform('convert', gltf);
  assert.deepEqual(readAccessor(output, 1), [values]);
  assert.deepEqual(output.json.accessors[1].max, values);
});

test('matrices with no view keep their bounds', () => {
  const gltf = mesh();
  const zeros = repeat([0], 16);
  gltf.add('accessors', { componentType: 5126, count: 9, type: 'MAT4', min: zeros, max: zeros });
  return assertUnchanged(gltf);
});

test('interleaved and quantized attributes stay', () => {
  const gltf = mesh();
  gltf.require('KHR_mesh_quantization');
  const bufferView = gltf.view(Int16Array.from(repeat([0, 0, 32767, 0, -5, 9], 3)),
    { byteStride: 12, target: 34962 });
  const shared = { bufferView, componentType: 5122, count: 3 };
  Object.assign(gltf.primitive.attributes, {
    NORMAL: gltf.add('accessors', { ...shared, type: 'VEC3', normalized: true }),
    TEXCOORD_0: gltf.add('accessors', { ...shared, type: 'VEC2', byteOffset: 8 }),
  });
  return assertUnchanged(gltf);
});

test('a sparse accessor with no view stays sparse', () => {
  const gltf = mesh();
  const sparse = gltf.sparse([1], [1, 2, 3]);
  const shape = { componentType: 5126, count: 3, type: 'VEC3', min: [0, 0, 0], max: [1, 2, 3] };
  gltf.primitive.targets = [{ POSITION: gltf.add('accessors', { ...shape, sparse }) }];
  return assertUnchanged(gltf);
});

test('all seven modes stay', () => {
  const gltf = mesh(sheet(3).positions, [0, 1, 3, 4, 6, 7]);
  const others = [0, 1, 2, 3, 5, 6].map((mode) => ({ ...gltf.primitive, mode }));
  gltf.json.meshes[0].primitives.push(...others);
  return assertUnchanged(gltf);
});

test('twelve sets of UVs, colours and joints stay', () => {
  const gltf = addSkin(mesh());
  for (let set = 11; set >= 0; set--) {
    gltf.attribute(`TEXCOORD_${set}`, 'VEC2', repeat([set, 1], 3));
    gltf.attribute(`COLOR_${set}`, 'VEC4', new Uint8Array(12).fill(set), { normalized: true });
  }
  for (let set = 1; set < 12; set++) {
    gltf.attribute(`JOINTS_${set}`, 'VEC4', new Uint16Array(12));
    gltf.attribute(`WEIGHTS_${set}`, 'VEC4', new Float32Array(12));
  }
  return assertUnchanged(gltf);
});

test('a model passes through every container and comes back the same', async () => {
  const folder = new Folder({ 'in.glb': everything() });
  folder.run(['convert', 'in.glb', 'a b#%é.gltf']);
  folder.run(['convert', 'a b#%é.gltf', 'embedded.gltf', '--embed']);
  folder.run(['convert', 'embedded.gltf', 'out.glb']);
  assert.deepEqual(folder.list().filter((name) => name.startsWith('embedded')), ['embedded.gltf']);
  for (const name of ['a b#%é.gltf', 'embedded.gltf', 'out.glb']) {
    const output = await folder.load(name);
    assert.deepEqual(imageBytes(output, 0), png());
    assert.deepEqual(readAttribute(output, '_HEAT'), [[5], [2], [7]]);
    assert.deepEqual(output.json.materials, everything().json.materials);
  }
});

const spellings = {
  'a byte-order mark': (text) => `\ufeff${text}`,
  'UTF-16, little end first': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'UTF-16, big end first': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  'Windows line ends': (text) => JSON.stringify(JSON.parse(text), null, 2).replace(/\n/g, '\r\n'),
  'escaped slashes': (text) => text.replaceAll('/', '\\/'),
  'whole numbers with a point': (text) => text.replace('"count":3', '"count":3.0'),
  'a GLB under the wrong name': (text) => packGlb(text, Buffer.alloc(0)),
};
for (const [what, spell] of Object.entries(spellings)) {
  test(`reads ${what}`, async () => {
    const gltf = mesh();
    gltf.json.nodes[0].name = 'é😀';
    const folder = new Folder({ 'in.gltf': spell(gltf.toGltf()) });
    folder.run(['convert', 'in.gltf', 'out.glb']);
    const output = await folder.load('out.glb');
    assert.equal(output.json.nodes[0].name, 'é😀');
    assertClose(worldTriangles(output), TRIANGLE, 0);
  });
}

for (const [uri, name] of [['a%20%C3%A9.bin', 'a é.bin'], ['a é.bin'], ['5%25.bin'], ['d/e.bin']]) {
  test(`finds the buffer "${uri}"`, async () => {
    const folder = new Folder({ 'in.gltf': mesh().toGltf(uri), [name ?? uri]: mesh().binary });
    folder.run(['convert', 'in.gltf', 'out.glb']);
    assertClose(worldTriangles(await folder.load('out.glb')), TRIANGLE, 0);
  });
}

test('several buffers become one', async () => {
  const gltf = mesh();
  gltf.json.buffers = [{}, { byteLength: 3, uri: dataUri(Buffer.from([2, 0, 1])) }];
  const bufferView = gltf.add('bufferViews', { buffer: 1, byteLength: 3 });
  gltf.primitive.indices = gltf.add('accessors',
    { bufferView, componentType: 5121, count: 3, type: 'SCALAR' });
  assertClose(worldTriangles(await transform('convert', gltf)), [0, 1, 0, 0, 0, 0, 1, 0, 0], 0);
});

test('a file can be converted onto itself, and is then the same the second time', () => {
  const folder = new Folder({ 'in.glb': everything() });
  folder.run(['convert', 'in.glb', 'in.glb']);
  const first = folder.read('in.glb');
  folder.run(['convert', 'in.glb', 'in.glb']);
  assert.deepEqual(folder.read('in.glb'), first);
});

for (const [command, output] of [['convert', 'o.glb'], ['pose', 'o.glb'], ['model', 'o.json']]) {
  test(`${command} writes the same bytes on any threads and instructions`, () => {
    const { positions, indices } = sheet(190);
    const gltf = addSkin(mesh(positions, indices), { rotation: [0.1, 0.7, 0.1, 0.7] });
    gltf.attribute('NORMAL', 'VEC3', positions);
    addMorph(gltf, 'up', [0.1, 0.2, 0.3]).json.meshes[0].weights = [0.3];
    const folder = new Folder({ 'in.glb': gltf });
    folder.run([command, 'in.glb', output, '--threads', '4']);
    const tuned = folder.read(output);
    folder.run([command, 'in.glb', output, '--threads', '1'], { env: { MESHWRIGHT_SIMD: 'off' } });
    assert.ok(folder.read(output).equals(tuned));
  });
}
