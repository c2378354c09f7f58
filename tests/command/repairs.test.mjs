// Input that breaks glTF's rules but has a meaning comes out valid, and looking the same.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dataUri } from './support/builder.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { readAccessor, readAttribute } from './support/reader.mjs';
import { Folder, assertClose, transform } from './support/run.mjs';
import {
  IDENTITY, TRIANGLE, WEBP, addMorph, addSkin, addTexture, mesh, png, repeat, translation,
} from './support/samples.mjs';
import { validate } from './support/validate.mjs';

const MOVE = [0, 0, 0, 1, 2, 3];

/** For input that the validator misses, or cannot read. */
const UNREPORTED = null;

/** Damages a triangle so that the validator gives the error `code`, and converts it. */
async function convertDamaged(code, damage, { looks, check }) {
  const gltf = mesh();
  damage(gltf, gltf.json);
  const output = await transform('convert', gltf);
  if (code !== UNREPORTED) {
    const errors = await validate(output.folder.path('in.glb'));
    assert.ok(errors.some((error) => error.startsWith(code)), `the input has: ${errors}`);
  }
  assertClose(worldTriangles(output), looks ?? worldTriangles(gltf), 1e-5);
  check?.(output);
  return output;
}

/** A repair that changes a value or an object: it warns, and --strict refuses it. */
function mends(what, code, damage, expectations = {}) {
  test(`mends ${what}`, async () => {
    const { stderr, folder } = await convertDamaged(code, damage, expectations);
    assert.match(stderr, /^meshwright: warning: /);
    folder.run(['convert', 'in.glb', 'strict.gltf', '--strict'], { status: 1 });
    assert.deepEqual(folder.list(), ['in.glb', 'out.glb']);
  });
}

/** A repair that only stores the same thing in another way, and so needs no warning. */
function tidies(what, code, damage, expectations = {}) {
  test(`tidies ${what}`, () => convertDamaged(code, damage, expectations));
}

function attributeIs(name, values) {
  return { check: (output) => assertClose(readAttribute(output, name), values) };
}

function keysAre(member, values) {
  const check = (output) => {
    assertClose(readAccessor(output, output.json.animations[0].samplers[0][member]), values);
  };
  return { check };
}

function reweigh(gltf, joints, weights) {
  addSkin(gltf, { translation: [5, 0, 0] });
  gltf.attribute('JOINTS_0', 'VEC4', Uint8Array.from(repeat(joints, 3)));
  gltf.attribute('WEIGHTS_0', 'VEC4', repeat(weights, 3));
}

function addLight(gltf, light) {
  gltf.use('KHR_lights_punctual');
  gltf.json.extensions = { KHR_lights_punctual: { lights: [light] } };
}

function addMaterial(gltf, extensions, members = {}) {
  gltf.use(...Object.keys(extensions));
  gltf.primitive.material = gltf.add('materials', { extensions, ...members });
}

// Storage

tidies('wrong bounds', 'ACCESSOR_MAX_MISMATCH', (_, json) => {
  json.accessors[0].max = [9, 9, 9];
});
tidies('missing bounds', 'MESH_PRIMITIVE_POSITION_ACCESSOR_WITHOUT_BOUNDS', (_, json) => {
  delete json.accessors[0].min;
  delete json.accessors[0].max;
});
tidies('normalized floats', 'ACCESSOR_NORMALIZED_INVALID', (_, json) => {
  json.accessors[0].normalized = true;
});
tidies('floats at an odd offset', 'ACCESSOR_OFFSET_ALIGNMENT', (gltf, json) => {
  const bufferView = gltf.view(Buffer.concat([Buffer.alloc(1), gltf.binary]));
  Object.assign(json.accessors[0], { bufferView, byteOffset: 1 });
});
tidies('a view at an odd offset', 'ACCESSOR_TOTAL_OFFSET_ALIGNMENT', (gltf, json) => {
  gltf.binary = Buffer.concat([Buffer.alloc(1), gltf.binary]);
  json.bufferViews[0].byteOffset = 1;
});
tidies('colours three bytes apart', 'MESH_PRIMITIVE_ACCESSOR_UNALIGNED', (gltf) => {
  gltf.attribute('COLOR_0', 'VEC3', Uint8Array.from(repeat([255, 0, 51], 3)), { normalized: true });
}, attributeIs('COLOR_0', repeat([1, 0, 0.2], 3)));
tidies('a shared view with no stride', 'MESH_PRIMITIVE_ACCESSOR_WITHOUT_BYTESTRIDE', (gltf) => {
  gltf.attribute('_COPY', 'VEC3', TRIANGLE, { bufferView: 0 });
}, attributeIs('_COPY', TRIANGLE));
tidies('strided indices', 'MESH_PRIMITIVE_INDICES_ACCESSOR_WITH_BYTESTRIDE', (gltf, json) => {
  gltf.primitive.indices = gltf.accessor('SCALAR', Uint16Array.of(2, 0, 0, 0, 1, 0), { count: 3 });
  json.bufferViews[1].byteStride = 4;
});
tidies('signed indices', 'MESH_PRIMITIVE_INDICES_ACCESSOR_INVALID_FORMAT', (gltf) => {
  gltf.primitive.indices = gltf.accessor('SCALAR', Int16Array.of(2, 0, 1));
});
tidies('an index that restarts a strip', 'ACCESSOR_INDEX_PRIMITIVE_RESTART', (gltf) => {
  gltf.attribute('POSITION', 'VEC3', [...repeat([0, 0, 0], 253), ...TRIANGLE]);
  gltf.primitive.indices = gltf.accessor('SCALAR', Uint8Array.of(253, 254, 255));
});
tidies('the wrong target', 'BUFFER_VIEW_TARGET_OVERRIDE', (_, json) => {
  json.bufferViews[0].target = 34963;
});
tidies('positions that are also keys', 'ACCESSOR_USAGE_OVERRIDE', (gltf) => {
  gltf.clip({ times: [0, 1, 2], values: TRIANGLE }).samplers[0].output = 0;
}, keysAre('output', TRIANGLE));
tidies('strided keys', 'ANIMATION_SAMPLER_ACCESSOR_WITH_BYTESTRIDE', (gltf, json) => {
  gltf.clip({ values: MOVE });
  json.bufferViews[2].byteStride = 12;
}, keysAre('output', MOVE));
tidies('sparse indices out of order', 'ACCESSOR_SPARSE_INDICES_NON_INCREASING', (gltf, json) => {
  json.accessors[0].sparse = gltf.sparse([2, 1], [0, 5, 0, 4, 0, 0]);
});
tidies('an empty sparse list', 'VALUE_NOT_IN_RANGE', (gltf, json) => {
  json.accessors[0].sparse = { ...gltf.sparse([1], [4, 0, 0]), count: 0 };
});
tidies('undeclared quantization', 'MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT', (gltf) => {
  gltf.attribute('POSITION', 'VEC3', Int16Array.from(TRIANGLE));
});
tidies('optional quantization', 'NON_REQUIRED_EXTENSION', (gltf) => {
  gltf.use('KHR_mesh_quantization');
  gltf.attribute('POSITION', 'VEC3', Int16Array.from(TRIANGLE));
});
tidies('32-bit attributes', 'MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_UNSIGNED_INT', (gltf) => {
  gltf.attribute('_ID', 'SCALAR', Uint32Array.of(1, 70000, 3));
}, attributeIs('_ID', [1, 70000, 3]));
tidies('empty lists', 'EMPTY_ENTITY', (gltf, json) => {
  Object.assign(json, { materials: [], animations: [], extensionsUsed: [] });
  json.nodes[0].children = [];
  gltf.primitive.targets = [];
});
tidies('null members', 'TYPE_MISMATCH', (_, json) => {
  Object.assign(json.nodes[0], { name: null, camera: null, extensions: null });
});
tidies('undeclared extensions', 'UNDECLARED_EXTENSION', (_, json) => {
  json.nodes[0].extensions = { ACME_tag: { value: 1 } };
});
tidies('extensions listed twice', 'DUPLICATE_ELEMENTS', (gltf) => gltf.use('ACME_a', 'ACME_a'));
tidies('extensions required but not used', 'UNUSED_EXTENSION_REQUIRED', (gltf) => {
  gltf.use('ACME_a');
  gltf.add('extensionsRequired', 'KHR_materials_unlit');
});
mends('an extension that is no object', 'TYPE_MISMATCH', (gltf, json) => {
  gltf.use('ACME_tag');
  json.nodes[0].extensions = { ACME_tag: true };
});
mends('"extensions" as a list', 'TYPE_MISMATCH', (_, json) => {
  json.meshes[0].extensions = [];
});
mends('an extension on the wrong object', 'UNEXPECTED_EXTENSION_OBJECT', (gltf, json) => {
  gltf.use('KHR_materials_unlit');
  json.nodes[0].extensions = { KHR_materials_unlit: {} };
});
mends('a texture transform on a texture', 'UNEXPECTED_EXTENSION_OBJECT', (gltf, json) => {
  addTexture(gltf).use('KHR_texture_transform');
  json.textures[0].extensions = { KHR_texture_transform: { rotation: 1 } };
});
mends('a copyright that is no text', 'TYPE_MISMATCH', (_, json) => {
  json.asset.copyright = 2024;
});

// Meshes

mends('long normals', 'ACCESSOR_VECTOR3_NON_UNIT', (gltf) => {
  gltf.attribute('NORMAL', 'VEC3', repeat([0, 3, 4], 3));
}, attributeIs('NORMAL', repeat([0, 0.6, 0.8], 3)));
mends('normals that are not numbers', 'ACCESSOR_INVALID_FLOAT', (gltf) => {
  gltf.attribute('NORMAL', 'VEC3', repeat([NaN, 0, Infinity], 3));
});
mends('tangent signs', 'ACCESSOR_INVALID_SIGN', (gltf) => {
  gltf.attribute('NORMAL', 'VEC3', repeat([0, 0, 1], 3));
  gltf.attribute('TANGENT', 'VEC4', repeat([1, 0, 0, -0.5], 3));
}, attributeIs('TANGENT', repeat([1, 0, 0, -1], 3)));
mends('tangents with no sign', 'MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT', (gltf) => {
  gltf.attribute('TANGENT', 'VEC3', repeat([1, 0, 0], 3));
});
mends('colours out of range', 'ACCESSOR_NON_CLAMPED', (gltf) => {
  gltf.attribute('COLOR_0', 'VEC3', repeat([2, -1, 0.5], 3));
}, attributeIs('COLOR_0', repeat([1, 0, 0.5], 3)));
mends('colours in plain bytes', 'MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT', (gltf) => {
  gltf.attribute('COLOR_0', 'VEC4', Uint8Array.from(repeat([255, 51, 0, 255], 3)));
}, attributeIs('COLOR_0', repeat([1, 0.2, 0, 1], 3)));
mends('a custom name with no underscore', 'MESH_PRIMITIVE_INVALID_ATTRIBUTE', (gltf) => {
  gltf.attribute('HEAT', 'SCALAR', [1, 2, 3]);
}, attributeIs('_HEAT', [1, 2, 3]));
mends('a gap in the UV sets', 'MESH_PRIMITIVE_INDEXED_SEMANTIC_CONTINUITY', (gltf) => {
  gltf.attribute('TEXCOORD_2', 'VEC2', MOVE);
  gltf.attribute('COLOR_1', 'VEC3', TRIANGLE);
}, attributeIs('TEXCOORD_2', MOVE));
mends('a mesh with no primitives', 'EMPTY_ENTITY', (gltf, json) => {
  json.meshes.unshift({ primitives: [] });
  gltf.addRoot({ mesh: 1 });
});
mends('a primitive with no vertices', 'VALUE_NOT_IN_RANGE', (gltf, json) => {
  json.meshes[0].primitives.push({ attributes: { POSITION: gltf.accessor('VEC3', []) } });
});
mends('too many morph weights', 'MESH_INVALID_WEIGHTS_COUNT', (gltf, json) => {
  addMorph(gltf, 'up', [0, 1, 0]);
  json.meshes[0].weights = [0.5, 1];
});
mends('weights on a node with no morphs', 'NODE_WEIGHTS_INVALID', (_, json) => {
  json.nodes[0].weights = [1];
});
mends('unequal morph counts', 'MESH_PRIMITIVES_UNEQUAL_TARGETS_COUNT', (gltf, json) => {
  addMorph(gltf, 'up', [0, 1, 0]);
  json.meshes[0].primitives.push({ attributes: { POSITION: 0 } });
  json.meshes[0].weights = [1];
});
mends('a morph of a missing attribute', 'MESH_PRIMITIVE_MORPH_TARGET_NO_BASE_ACCESSOR', (gltf) => {
  gltf.primitive.targets = [{ NORMAL: gltf.accessor('VEC3', TRIANGLE) }];
});

// Nodes

mends('shear', UNREPORTED, (_, json) => {
  json.nodes[0].matrix = [1, 0, 0, 0, 0.5, 2, 0, 0, 0, 0.25, -1, 0, 1, 2, 3, 1];
});
tidies('a matrix that flattens', 'NODE_MATRIX_NON_TRS', (_, json) => {
  json.nodes[0].matrix = [0, 2, 0, 0, -1, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 1];
});
tidies('a matrix beyond floats', 'NODE_MATRIX_NON_TRS', (_, json) => {
  json.nodes[0].matrix = translation(1e300, 0, 0);
});
mends('a matrix beside a translation', 'NODE_MATRIX_TRS', (_, json) => {
  Object.assign(json.nodes[0], { matrix: translation(1, 2, 3), translation: [9, 9, 9] });
});
mends('a long quaternion', 'ROTATION_NON_UNIT', (_, json) => {
  json.nodes[0].rotation = [0, 0, 1, 1];
});
mends('a child listed twice', 'DUPLICATE_ELEMENTS', (gltf, json) => {
  json.scenes[0].nodes = [gltf.add('nodes', { children: [0, 0] })];
});
mends('a child listed as a root', 'SCENE_NON_ROOT_NODE', (gltf) => {
  gltf.addRoot({ children: [0] });
}, { looks: TRIANGLE });
mends('a far plane before the near one', 'CAMERA_ZFAR_LEQUAL_ZNEAR', (gltf) => {
  gltf.add('cameras', { type: 'perspective', perspective: { yfov: 1, znear: 2, zfar: 1 } });
});
mends('a camera with no width', 'CAMERA_XMAG_YMAG_ZERO', (gltf) => {
  const orthographic = { xmag: 0, ymag: 1, znear: 0, zfar: 1 };
  gltf.add('cameras', { type: 'orthographic', orthographic });
});
mends('crossed cone angles', 'KHR_LIGHTS_PUNCTUAL_LIGHT_SPOT_ANGLES', (gltf) => {
  addLight(gltf, { type: 'spot', spot: { innerConeAngle: 1, outerConeAngle: 0.5 } });
});
mends('a cone on a point light', 'KHR_LIGHTS_PUNCTUAL_LIGHT_SPOT_ANGLES', (gltf) => {
  addLight(gltf, { type: 'spot', spot: { innerConeAngle: 1, outerConeAngle: 0.5 } });
  const { lights } = gltf.json.extensions.KHR_lights_punctual;
  lights.push({ ...lights[0], type: 'point' });
});
tidies('a spot light with no cone', 'UNDEFINED_PROPERTY', (gltf) => {
  addLight(gltf, { type: 'spot' });
});
tidies('no lights in the list of them', 'EMPTY_ENTITY', (gltf, json) => {
  gltf.use('KHR_lights_punctual');
  json.extensions = { KHR_lights_punctual: { lights: [] } };
});
tidies('a light extension that names no light', 'UNDEFINED_PROPERTY', (gltf, json) => {
  addLight(gltf, { type: 'point' });
  json.nodes[0].extensions = { KHR_lights_punctual: {} };
});

// Skins

mends('weights that sum to 4', 'ACCESSOR_WEIGHTS_NON_NORMALIZED', (gltf) => {
  reweigh(gltf, [0, 1, 0, 0], [3, 1, 0, 0]);
});
mends('vertices with no weight', 'ACCESSOR_WEIGHTS_NON_NORMALIZED', (gltf) => {
  reweigh(gltf, [0, 0, 0, 0], [0, 0, 0, 0]);
});
mends('no weight under two skins', 'ACCESSOR_WEIGHTS_NON_NORMALIZED', (gltf) => {
  reweigh(gltf, [0, 0, 0, 0], [0, 0, 0, 0]);
  gltf.addRoot({ mesh: 0, skin: gltf.add('skins', { joints: [2] }) });
}, { looks: [TRIANGLE, TRIANGLE] });
mends('negative weights', 'ACCESSOR_WEIGHTS_NEGATIVE', (gltf) => {
  reweigh(gltf, [0, 1, 0, 0], [1, -1e-7, 0, 0]);
});
mends('a joint used twice by a vertex', 'ACCESSOR_JOINTS_INDEX_DUPLICATE', (gltf) => {
  reweigh(gltf, [1, 1, 0, 0], [0.25, 0.25, 0.5, 0]);
});
tidies('an unused joint out of range', 'ACCESSOR_JOINTS_INDEX_OOB', (gltf) => {
  reweigh(gltf, [1, 200, 0, 0], [1, 0, 0, 0]);
});
tidies('joints in floats', UNREPORTED, (gltf) => {
  addSkin(gltf).attribute('JOINTS_0', 'VEC4', repeat([1, 0, 0, 0], 3));
});
for (const [Kind, unused] of [[Int8Array, -56], [Float32Array, NaN], [Uint32Array, 2 ** 31]]) {
  test(`a joint of ${unused} that has no weight is not followed`, async () => {
    const gltf = addSkin(mesh(), { translation: [5, 0, 0] });
    gltf.attribute('JOINTS_0', 'VEC4', Kind.from(repeat([0, unused, 0, 0], 3)));
    const posed = await transform('pose', gltf);
    assertClose(worldTriangles(posed), [5, 0, 0, 6, 0, 0, 5, 1, 0]);
  });
}
mends('joints with no weights', 'MESH_PRIMITIVE_JOINTS_WEIGHTS_MISMATCH', (gltf) => {
  gltf.attribute('JOINTS_0', 'VEC4', new Uint8Array(12));
});
mends('a joint listed twice', 'DUPLICATE_ELEMENTS', (gltf, json) => {
  reweigh(gltf, [2, 0, 0, 0], [1, 0, 0, 0]);
  json.skins[0].joints.push(2);
});
mends('joints with no common root', 'SKIN_NO_COMMON_ROOT', (gltf, json) => {
  reweigh(gltf, [0, 2, 0, 0], [0.5, 0.5, 0, 0]);
  json.skins[0].joints.push(gltf.addRoot({ translation: [0, 7, 0] }));
});
mends('a skeleton below a joint', 'SKIN_SKELETON_INVALID', (gltf, json) => {
  addSkin(gltf);
  json.skins[0].skeleton = 2;
});
mends('joints outside the scene', 'NODE_SKIN_NO_SCENE', (gltf, json) => {
  addSkin(gltf, { translation: [1, 2, 3] });
  json.scenes[0].nodes = [0];
});
mends('a skin on a rigid mesh', 'NODE_SKIN_WITH_NON_SKINNED_MESH', (gltf) => {
  addSkin(gltf).primitive.attributes = { POSITION: 0 };
});
mends('a partly skinned mesh', UNREPORTED, (gltf, json) => {
  addSkin(gltf, { translation: [1, 2, 3] });
  json.meshes[0].primitives.push({ attributes: { POSITION: 0 } });
});
mends('a skin with no mesh', 'UNSATISFIED_DEPENDENCY', (gltf) => {
  addSkin(gltf).addRoot({ skin: 0 });
});
mends('the last row of a bind matrix', 'ACCESSOR_INVALID_IBM', (gltf, json) => {
  addSkin(gltf);
  const matrices = [...IDENTITY, ...IDENTITY.slice(0, 15), 0];
  json.skins[0].inverseBindMatrices = gltf.accessor('MAT4', matrices);
});

// Clips

mends('negative times', 'ACCESSOR_ANIMATION_INPUT_NEGATIVE', (gltf) => {
  gltf.clip({ times: [-1, 2], values: MOVE });
}, keysAre('input', [0, 3]));
mends('two keys at one time', 'ACCESSOR_ANIMATION_INPUT_NON_INCREASING', (gltf) => {
  gltf.clip({ times: [0, 1, 1], values: TRIANGLE });
}, keysAre('input', [0, 1, 1]));
tidies('times in integers', 'ANIMATION_SAMPLER_INPUT_ACCESSOR_INVALID_FORMAT', (gltf) => {
  gltf.clip({ times: Uint16Array.of(0, 2), values: MOVE });
}, keysAre('input', [0, 2]));
tidies('a spline of one key', 'ANIMATION_SAMPLER_INPUT_ACCESSOR_TOO_FEW_ELEMENTS', (gltf) => {
  gltf.clip({ times: [0], values: TRIANGLE, interpolation: 'CUBICSPLINE' });
}, keysAre('output', [1, 0, 0]));
mends('long rotation keys', 'ACCESSOR_ANIMATION_SAMPLER_OUTPUT_NON_NORMALIZED', (gltf) => {
  gltf.clip({ path: 'rotation', values: [0, 0, 0, 2, 0, 3, 0, 4] });
}, keysAre('output', [0, 0, 0, 1, 0, 0.6, 0, 0.8]));
mends('an animated matrix', 'ANIMATION_CHANNEL_TARGET_NODE_MATRIX', (gltf, json) => {
  json.nodes[0].matrix = [0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, 1, 2, 3, 1];
  gltf.clip({ values: MOVE });
});
mends('two channels for one property', 'ANIMATION_DUPLICATE_TARGETS', (gltf) => {
  const { channels } = gltf.clip({ values: MOVE });
  channels.push(channels[0]);
});
mends('a pointer beside a path', 'KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET', (gltf) => {
  gltf.use('KHR_animation_pointer');
  const [{ target }] = gltf.clip({ values: MOVE }).channels;
  target.extensions = { KHR_animation_pointer: { pointer: '/nodes/0/scale' } };
});
mends('weight keys with no morphs', 'ANIMATION_CHANNEL_TARGET_NODE_WEIGHTS_NO_MORPHS', (gltf) => {
  gltf.clip({ path: 'weights', values: [0, 1] });
});
mends('a channel with no node and unfit values', 'ANIMATION_SAMPLER_OUTPUT_ACCESSOR', (gltf) => {
  const { channels } = gltf.clip({ values: MOVE });
  channels.push({ sampler: 0, target: { path: 'rotation' } });
}, { check: ({ json }) => assert.equal(json.animations[0].channels.length, 1) });
mends('two channels with one unknown path', 'ANIMATION_DUPLICATE_TARGETS', (gltf) => {
  const { channels } = gltf.clip({ path: 'glow', values: MOVE });
  channels.push(channels[0], { sampler: 0, target: { node: 0, path: 'hum' } });
}, {
  check: ({ json }) => {
    assert.deepEqual(json.animations[0].channels.map(({ target }) => target.path), ['glow', 'hum']);
  },
});
mends('a clip with no channels', 'EMPTY_ENTITY', (gltf) => {
  gltf.add('animations', { channels: [], samplers: [] });
});

// Materials and images

mends('factors out of range', 'VALUE_NOT_IN_RANGE', (gltf) => {
  const extensions = { KHR_materials_ior: { ior: 0.5 }, KHR_materials_sheen: {} };
  addMaterial(gltf, extensions, { pbrMetallicRoughness: { metallicFactor: 2 } });
});
mends('a texture with no UVs', 'MESH_PRIMITIVE_TOO_FEW_TEXCOORDS', (gltf) => {
  delete addTexture(gltf).primitive.attributes.TEXCOORD_0;
});
mends('a coat with no tangent space', 'MESH_PRIMITIVE_NO_TANGENT_SPACE', (gltf) => {
  const KHR_materials_clearcoat = { clearcoatNormalTexture: { index: 0 } };
  addMaterial(addTexture(gltf), { KHR_materials_clearcoat });
}, attributeIs('NORMAL', repeat([0, 0, 1], 3)));
mends('anisotropy with no tangent space', 'MESH_PRIMITIVE_NO_TANGENT_SPACE', (gltf) => {
  addMaterial(addTexture(gltf), { KHR_materials_anisotropy: { anisotropyTexture: { index: 0 } } });
});
tidies('null members of a material extension', 'TYPE_MISMATCH', (gltf) => {
  addMaterial(gltf, { KHR_materials_clearcoat: { clearcoatFactor: null, clearcoatTexture: null } });
}, { check: ({ json }) => assert.ok(!JSON.stringify(json.materials).includes('null')) });
mends('a number for an extension\'s texture', 'TYPE_MISMATCH', (gltf) => {
  addMaterial(gltf, { KHR_materials_sheen: { sheenColorTexture: 3, sheenRoughnessFactor: 1 } });
});
mends('a missing image', 'IO_ERROR', (gltf) => addTexture(gltf, { uri: 'gone.png' }));
mends('an image with no source', 'ONE_OF_MISMATCH', (gltf) => addTexture(gltf, {}));
mends('an image that is cut short', 'IMAGE_UNEXPECTED_EOS', (gltf) => {
  addTexture(gltf, { uri: dataUri(png().subarray(0, 20), 'image/png') });
});
mends('a JPEG that is cut short', 'IMAGE_UNEXPECTED_EOS', (gltf) => {
  const start = Buffer.from('ffd8ffe000104a46494600010100', 'hex');
  addTexture(gltf, { uri: dataUri(start, 'image/jpeg') });
});
tidies('the wrong media type', 'IMAGE_MIME_TYPE_INVALID', (gltf) => {
  addTexture(gltf, { bufferView: gltf.view(png()), mimeType: 'image/jpeg' });
});
tidies('an image in a strided view', 'IMAGE_BUFFER_VIEW_WITH_BYTESTRIDE', (gltf) => {
  addTexture(gltf, { bufferView: gltf.view(png(), { byteStride: 4 }), mimeType: 'image/png' });
});
tidies('WebP as a core image', 'IMAGE_NON_ENABLED_MIME_TYPE', (gltf) => {
  addTexture(gltf, { uri: dataUri(WEBP, 'image/webp') });
});
tidies('WebP that no texture uses', 'IMAGE_NON_ENABLED_MIME_TYPE', (gltf) => {
  gltf.add('images', { uri: dataUri(WEBP, 'image/webp') });
});
mends('a variant with two materials', 'KHR_MATERIALS_VARIANTS_NON_UNIQUE_VARIANT', (gltf, json) => {
  gltf.use('KHR_materials_variants');
  json.extensions = { KHR_materials_variants: { variants: [{ name: 'red' }] } };
  const mappings = [0, 1].map(() => ({ material: gltf.add('materials', {}), variants: [0] }));
  gltf.primitive.extensions = { KHR_materials_variants: { mappings } };
});

mends('extensions without their members', 'UNDEFINED_PROPERTY', (gltf, json) => {
  gltf.use('KHR_lights_punctual', 'KHR_materials_variants');
  json.extensions = { KHR_lights_punctual: { extras: 1 }, KHR_materials_variants: { extras: 1 } };
  json.nodes[0].extensions = { KHR_lights_punctual: { extras: 1 } };
  gltf.primitive.extensions = { KHR_materials_variants: { mappings: [], extras: 1 } };
});
mends('an attribute of no extension', 'MESH_PRIMITIVE_INVALID_ATTRIBUTE', (gltf) => {
  gltf.attribute('a:b', 'SCALAR', [1, 2, 3]);
}, attributeIs('_a:b', [1, 2, 3]));

test('a repeated key comes out once, with its last value', async () => {
  const text = mesh().toGltf().replace('"mesh":0', '"name":"a","name":"b","mesh":0');
  const folder = new Folder({ 'in.gltf': text });
  folder.run(['convert', 'in.gltf', 'out.glb']);
  const output = await folder.load('out.glb');
  assert.deepEqual(output.text.match(/"name":"."/g), ['"name":"b"']);
});
