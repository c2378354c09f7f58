// --scale, --transform, --merge and --flatten keep a model's meaning. three.js plays the results.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Matrix4, Vector3 } from 'three';
import { box, compose, player, scene, turn } from './support/bodies.mjs';
import { faceNormal, worldTriangles } from './support/geometry.mjs';
import { readAccessor, readAttribute } from './support/reader.mjs';
import { Folder, assertClose, transform } from './support/run.mjs';
import { addMorph, addTexture, mesh, repeat, translation } from './support/samples.mjs';

const SHEARED = [1, 0.5, 0, 0, 0, -2, 0.25, 0, 0.5, 0, 3, 0, 1, 2, 3, 1];
const MATRICES = {
  'scale:0.5': new Matrix4().makeScale(0.5, 0.5, 0.5),
  'move:1,-2,3': new Matrix4().makeTranslation(1, -2, 3),
  'turn:1,2,3,50': compose({ rotation: turn([1, 2, 3], (50 * Math.PI) / 180) }),
  'scale:-1,1,1': new Matrix4().makeScale(-1, 1, 1),
  'scale:2,2,-2': new Matrix4().makeScale(2, 2, -2),
  'scale:1,2,0.5': new Matrix4().makeScale(1, 2, 0.5),
  [SHEARED]: new Matrix4().fromArray(SHEARED),
};

const placed = (at, rotation) => compose({ translation: at, rotation }).elements;
const named = ({ json }, name) => json.nodes.find((node) => node.name === name);

/** Adds a channel to the clip "act". It has two keys, and `values` may be a sampler's number. */
function drive(gltf, target, type, values, interpolation) {
  const [clip] = gltf.json.animations ??= [{ name: 'act', samplers: [], channels: [] }];
  const sampler = !Array.isArray(values) ? values : clip.samplers.push({
    input: gltf.accessor('SCALAR', [0, 1]), output: gltf.accessor(type, values), interpolation,
  }) - 1;
  const pointer = { path: 'pointer', extensions: { KHR_animation_pointer: { pointer: target } } };
  clip.channels.push({ sampler, target: typeof target === 'string' ? pointer : target });
  if (typeof target === 'string' && !gltf.json.extensionsUsed?.includes('KHR_animation_pointer')) {
    gltf.use('KHR_animation_pointer');
  }
  return sampler;
}

function addInstances(gltf, node, attributes) {
  gltf.use('EXT_mesh_gpu_instancing');
  const accessors = Object.entries(attributes)
    .map(([name, values]) => [name, gltf.accessor(`VEC${values.length / 2}`, values)]);
  node.extensions = { EXT_mesh_gpu_instancing: { attributes: Object.fromEntries(accessors) } };
}

/** A skinned and morphed body, a sword on its knee, a crowd, and a prop placed by a matrix. */
function character() {
  const gltf = scene(
    { name: 'body', mesh: 0, skin: 0 },
    { name: 'hip', children: [2], translation: [0, 1, 0], rotation: turn([0, 1, 1], 0.4) },
    { name: 'knee', children: [3], translation: [0.5, 0, 2], scale: [1, 2, 1] },
    box('sword', [1, 2, 3], { mesh: 1, rotation: turn([1, 0, 2], 1) }),
    box('crowd', [0, 0, 4], { mesh: 1, rotation: turn([1, 1, 0], 2) }),
    { name: 'prop', mesh: 1, matrix: placed([3, 1, 0], turn([3, 1, 1], 1)) },
  );
  gltf.add('meshes', structuredClone(gltf.json.meshes[0]));
  gltf.attribute('JOINTS_0', 'VEC4', Uint8Array.from(repeat([0, 1, 0, 0], 24)));
  gltf.attribute('WEIGHTS_0', 'VEC4', repeat([0.25, 0.75, 0, 0, 0.5, 0.5, 0, 0], 12));
  addMorph(gltf, 'swell', [0.1, 0.2, 0.3]).json.meshes[0].weights = [0.5];
  const knee = placed([1, -1, 2], turn([1, 2, 0], 0.7));
  const inverseBindMatrices = gltf.accessor('MAT4', [...translation(0, -1, 0), ...knee]);
  gltf.add('skins', { joints: [1, 2], inverseBindMatrices });
  addInstances(gltf, gltf.json.nodes[4], {
    TRANSLATION: [1, 2, 3, -2, 0, 1],
    ROTATION: [...turn([1, 2, 3], 1), ...turn([0, 1, 2], 2)],
    SCALE: [1, 2, 3, 1, 1, 1],
  });
  drive(gltf, { node: 1, path: 'translation' }, 'VEC3',
    [0, 0, 0, 0, 1, 0, 3, 1, 2, -1, 2, 1, 1, 2, 3, 0, 0, 0], 'CUBICSPLINE');
  const bend = drive(gltf, { node: 1, path: 'rotation' }, 'VEC4',
    [...turn([1, 0, 1], 0.2), ...turn([1, 2, 3], 1.5)]);
  drive(gltf, { node: 2, path: 'rotation' }, 'VEC4', bend);
  const slide = drive(gltf, { node: 2, path: 'translation' }, 'VEC3', [1, 1, 2, 2, 1, 1]);
  drive(gltf, { node: 3, path: 'scale' }, 'VEC3', slide);
  return gltf;
}

function pointsOf(object) {
  const local = Array.from({ length: object.geometry.attributes.position.count },
    (_, i) => object.getVertexPosition(i, new Vector3()));
  return Array.from({ length: object.isInstancedMesh ? object.count : 1 }, (_, copy) => {
    const place = new Matrix4();
    object.getMatrixAt?.(copy, place);
    return local.map((point) => point.clone().applyMatrix4(place).applyMatrix4(object.matrixWorld));
  }).flat();
}

async function assertCarried(gltf, text, names) {
  const model = await transform('mesh', gltf, '--transform', text);
  for (const clip of ['none', 'act']) {
    const [before, after] = await Promise.all([gltf.toGlb(), model.folder.read('out.glb')]
      .map((glb) => player(glb, clip)));
    for (const [name, time] of names.flatMap((each) => [[each, 0.3], [each, 1]])) {
      const wanted = pointsOf(before.nodeAt(name, time)).map((p) => p.applyMatrix4(MATRICES[text]));
      assertClose(pointsOf(after.nodeAt(name, time)).map((p) => p.toArray()),
        wanted.map((p) => p.toArray()), 1e-4);
    }
  }
  return model;
}

const volume = (model) => worldTriangles(model)
  .reduce((sum, corners) => sum + (corners[0][0] * faceNormal(corners)[0]) / 2, 0);

for (const [text, matrix] of Object.entries(MATRICES)) {
  test(`--transform ${text} carries a character, in its clip too`, async () => {
    const model = await assertCarried(character(), text, ['body', 'sword', 'crowd', 'prop']);
    const even = ![`${SHEARED}`, 'scale:1,2,0.5'].includes(text);
    assert.equal(model.json.nodes.length === 6 && model.stderr === '', even, model.stderr);
  });

  test(`--transform ${text} is baked into upright nodes, and moves what is below`, async () => {
    const gltf = scene(box('a', [1, 2, 3], { children: [1, 2] }), box('b', [0, 2, 0]),
      { name: 'marker', translation: [4, 5, 6] });
    const model = await assertCarried(gltf, text, ['a', 'b']);
    assert.deepEqual(['a', 'b'].flatMap((name) => named(model, name).scale ?? []), []);
    assertClose(volume(model), 2 * Math.abs(matrix.determinant()), 1e-4);
    assertClose((await player(model.folder.read('out.glb'))).placeAt('marker'),
      new Vector3(5, 7, 9).applyMatrix4(matrix).toArray());
  });
}

test('a mirrored character keeps its faces outward, with no negative scale', async () => {
  const gltf = character();
  const model = await transform('mesh', gltf, '--transform', 'scale:-1,1,1');
  assertClose(volume(model), volume(gltf), 1e-4);
  assert.ok(model.json.nodes.every(({ scale = [] }) => scale.every((factor) => factor > 0)));
});

const VOLUME = '/materials/0/extensions/KHR_materials_volume';
const WORLD_LENGTHS = [
  '/cameras/0/perspective/znear', '/cameras/0/perspective/zfar', '/cameras/1/orthographic/xmag',
  '/cameras/1/orthographic/ymag', '/cameras/1/orthographic/znear', '/cameras/1/orthographic/zfar',
  '/extensions/KHR_lights_punctual/lights/0/range', `${VOLUME}/attenuationDistance`,
];
const OTHERS =
  ['/cameras/0/perspective/yfov', '/extensions/KHR_lights_punctual/lights/0/intensity'];

function addVolume(gltf) {
  gltf.use('KHR_materials_volume', 'KHR_materials_transmission');
  const extensions = {
    KHR_materials_transmission: { transmissionFactor: 1 },
    KHR_materials_volume: { thicknessFactor: 3, attenuationDistance: 5 },
  };
  gltf.primitive.material = gltf.add('materials', { extensions });
  return gltf;
}

/** Cameras, a light and glass, with one curve that drives all their numbers. */
function studio() {
  const gltf = addVolume(scene(box('glass', [0, 0, 0]),
    { name: 'eye', camera: 0, translation: [1, 2, 3], rotation: turn([1, 2, 3], 1) }, { camera: 1 },
    { extensions: { KHR_lights_punctual: { light: 0 } } }));
  gltf.use('KHR_lights_punctual');
  const lights = [{ type: 'point', intensity: 7, range: 9 }];
  gltf.json.extensions = { KHR_lights_punctual: { lights } };
  gltf.json.cameras = [
    { type: 'perspective', perspective: { yfov: 0.5, znear: 1, zfar: 40 } },
    { type: 'orthographic', orthographic: { xmag: 2, ymag: 3, znear: 4, zfar: 50 } },
  ];
  const curve = drive(gltf, `${VOLUME}/thicknessFactor`, 'SCALAR', [1, 2]);
  [...WORLD_LENGTHS, ...OTHERS].forEach((pointer) => drive(gltf, pointer, 'SCALAR', curve));
  drive(gltf, '/nodes/2/translation', 'VEC3', [1, 2, 3, 4, 5, 6]);
  return gltf;
}

const pointedAt = ({ json }, pointer) =>
  pointer.split('/').slice(1).reduce((at, key) => at[key], json);

function keysOf(model, pointer) {
  const [{ channels, samplers }] = model.json.animations;
  const { sampler } = channels
    .find(({ target }) => target.extensions.KHR_animation_pointer.pointer === pointer);
  return readAccessor(model, samplers[sampler].output);
}

// Under --scale a parent has the factor, and so what is in a node's units stays.
for (const [call, local] of [['convert --scale 0.25', 1], ['mesh --transform scale:0.25', 0.25]]) {
  const words = call.split(' ');
  test(`${words[1]} scales lengths in cameras, lights and volumes, and their keys`, async () => {
    const gltf = studio();
    const model = await transform(words[0], gltf, ...words.slice(1), '--strict');
    const factors = [[WORLD_LENGTHS, 0.25], [OTHERS, 1], [[`${VOLUME}/thicknessFactor`], local]];
    for (const [pointers, factor] of factors) {
      for (const pointer of pointers) {
        assertClose(pointedAt(model, pointer), factor * pointedAt(gltf, pointer));
        assertClose(keysOf(model, pointer), [factor, 2 * factor]);
      }
    }
    assertClose(keysOf(model, '/nodes/2/translation'), [1, 2, 3, 4, 5, 6].map((x) => local * x));
  });
}

test('a mirrored camera looks at the mirror image of what it saw', async () => {
  const gltf = studio();
  delete gltf.json.animations;
  const model = await transform('mesh', gltf, '--transform', 'scale:2,2,-2');
  const world = (await player(model.folder.read('out.glb'))).worldAt('eye');
  const wanted = compose(named(gltf, 'eye')).premultiply(MATRICES['scale:2,2,-2']);
  for (const axis of [[0, 1, 0], [0, 0, -1]]) {
    assertClose(new Vector3(...axis).transformDirection(world).toArray(),
      new Vector3(...axis).transformDirection(wanted).toArray());
  }
  assertClose(world.determinant(), 1);
});

/** The validator does not know the attributes of splats, so these results are not validated. */
function runOnSplats(...words) {
  const gltf = mesh();
  gltf.use('KHR_gaussian_splatting');
  gltf.primitive.mode = 0;
  gltf.primitive.extensions = { KHR_gaussian_splatting: { kernel: 'ellipse' } };
  gltf.attribute('KHR_gaussian_splatting:SCALE', 'VEC3', repeat([0.5, 0.25, 0.125], 3));
  gltf.json.nodes[0].scale = [2, 2, 2];
  const folder = new Folder({ 'in.glb': gltf });
  folder.run(['mesh', 'in.glb', 'out.gltf', '--embed', ...words]);
  const json = folder.json('out.gltf');
  assert.deepEqual(json.meshes[0].primitives[0].extensions, gltf.primitive.extensions);
  assert.deepEqual(json.accessors[json.meshes[0].primitives[0].attributes.POSITION].max, [1, 1, 0]);
  return json.nodes;
}

test('splats keep their own frame, which their sizes are in', () => {
  const splats = { mesh: 0, scale: [2, 2, 2] };
  assert.deepEqual(runOnSplats('--merge'), [splats]);
  assert.deepEqual(runOnSplats('--transform', 'scale:1,2,3'),
    [splats, { children: [0], scale: [1, 2, 3] }]);
});

test('a level of detail that stands in for a node is not scaled twice', async () => {
  const gltf = scene(box('near', [0, 0, 0], { extensions: { MSFT_lod: { ids: [1] } } }));
  gltf.use('MSFT_lod');
  gltf.add('nodes', box('far', [0, 0, 0]));
  const { json } = await transform('convert', gltf, '--scale', '2');
  assert.deepEqual(json.nodes.slice(2), [{ children: [0], scale: [2, 2, 2] }]);
});

const guard = (name, body) => (gltf) => {
  gltf.use(name);
  gltf.json.nodes[0].extensions = { [name]: body };
};

/** Each gives "kept", the group above it, or its mesh something that merging would lose. */
const REASONS = {
  'a volume': addVolume,
  "a node's extras": (gltf) => (gltf.json.nodes[1].extras = { sku: 7 }),
  "a mesh's extras": (gltf) => (gltf.json.meshes[0].extras = { sku: 7 }),
  "a primitive's extras": (gltf) => (gltf.primitive.extras = { sku: 7 }),
  "instances' colours": (gltf) =>
    addInstances(gltf, gltf.json.nodes[1], { _COLOR_0: [1, 0, 0, 0, 0, 1] }),
  visibility: guard('KHR_node_visibility', { visible: false }),
  selectability: guard('KHR_node_selectability', { selectable: false }),
  hoverability: guard('KHR_node_hoverability', { hoverable: false }),
  'an unknown extension': guard('EXT_layers', { layer: 3 }),
  'a pointer into a node': (gltf) => {
    gltf.json.nodes[0].extras = { glow: 0 };
    drive(gltf, '/nodes/0/extras/glow', 'SCALAR', [0, 1]);
  },
};

function yard() {
  const gltf = scene({ name: 'group', children: [1] }, box('kept', [0, 0, 0], { scale: [2, 2, 2] }),
    box('a', [3, 0, 0], { mesh: 1 }), box('b', [5, 0, 0], { mesh: 1 }));
  const POSITION = gltf.accessor('VEC3', [0, 0, 0, 1, 0, 0, 0, 1, 1]);
  gltf.add('meshes', { primitives: [{ attributes: { POSITION } }] });
  return gltf;
}

for (const [reason, add] of Object.entries(REASONS)) {
  test(`--merge and --flatten leave alone what has ${reason}`, async () => {
    const gltf = yard();
    add(gltf);
    for (const words of [['mesh', '--merge'], ['optimize', '--flatten', '--compress', 'meshopt']]) {
      const model = await transform(words[0], gltf, ...words.slice(1));
      const [group, kept] = [named(model, 'group'), named(model, 'kept')];
      assert.equal(model.json.nodes[group.children[0]], kept);
      assert.deepEqual([group.extensions, kept.scale, kept.extras],
        [gltf.json.nodes[0].extensions, [2, 2, 2], gltf.json.nodes[1].extras]);
      const { extras, primitives } = model.json.meshes[kept.mesh];
      assert.deepEqual([extras, primitives[0].extras],
        [gltf.json.meshes[0].extras, gltf.primitive.extras]);
      const skipped = words[0] === 'optimize' && reason === 'an unknown extension';
      assert.equal(named(model, 'merged') === undefined, skipped);
    }
  });
}

test("a group's extras, being visible, and a volume at its own scale hinder no merge", async () => {
  const gltf = addVolume(yard());
  guard('KHR_node_visibility', { visible: true })(gltf);
  gltf.json.nodes[0].extras = { sku: 7 };
  delete gltf.json.nodes[1].scale;
  const { json } = await transform('mesh', gltf, '--merge');
  assert.deepEqual(json.nodes.map(({ name, extras }) => [name, extras]),
    [['group', { sku: 7 }], ['merged', undefined]]);
});

/** A triangle whose variants have normal maps on these UV sets. Along set 1, u runs up +Y. */
function withVariants(...sets) {
  const gltf = addTexture(mesh());
  gltf.attribute('NORMAL', 'VEC3', repeat([0, 0, 1], 3));
  gltf.attribute('TEXCOORD_0', 'VEC2', [0, 1, 1, 1, 0, 0]);
  gltf.attribute('TEXCOORD_1', 'VEC2', [0, 0, 0, 1, 1, 0]);
  gltf.use('KHR_materials_variants');
  const variants = sets.map((set) => ({ name: `set ${set}` }));
  gltf.json.extensions = { KHR_materials_variants: { variants } };
  const mappings = sets.map((texCoord, i) => ({
    variants: [i], material: gltf.add('materials', { normalTexture: { index: 0, texCoord } }),
  }));
  gltf.primitive.extensions = { KHR_materials_variants: { mappings } };
  return gltf;
}

test("tangents follow a variant's normal map, and warn of variants that disagree", async () => {
  const model = await transform('mesh', withVariants(1), '--tangents', '--strict');
  assertClose(readAttribute(model, 'TANGENT'), repeat([0, 1, 0, 1], 3));
  const again = model.folder.run(['mesh', 'out.glb', 'again.glb', '--tangents', '--strict']);
  assert.equal(again.stdout, 'tangents: nothing to do\n');
  assert.match((await transform('mesh', withVariants(1, 0), '--tangents')).stderr,
    /from UV set 1, but a variant's normal map reads set 0/);
});
