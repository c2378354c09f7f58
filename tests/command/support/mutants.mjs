// A valid glTF that uses every part of the format, and copies of it with a single fault each.
import { Gltf, dataUri, packGlb } from './builder.mjs';
import { IDENTITY, WEBP, png, repeat, translation } from './samples.mjs';

const MATERIAL_EXTENSIONS = {
  KHR_materials_anisotropy: { anisotropyStrength: 0.5, anisotropyRotation: 1 },
  KHR_materials_clearcoat: { clearcoatFactor: 1, clearcoatNormalTexture: { index: 0, scale: 2 } },
  KHR_materials_dispersion: { dispersion: 0.1 },
  KHR_materials_emissive_strength: { emissiveStrength: 2 },
  KHR_materials_ior: { ior: 1.4 },
  KHR_materials_iridescence: { iridescenceIor: 1.3, iridescenceThicknessMaximum: 300 },
  KHR_materials_sheen: { sheenColorFactor: [1, 0, 0], sheenRoughnessTexture: { index: 0 } },
  KHR_materials_specular: { specularFactor: 0.5, specularColorFactor: [2, 1, 1] },
  KHR_materials_transmission: { transmissionFactor: 0.5 },
  KHR_materials_volume: { thicknessFactor: 1, attenuationDistance: 2 },
};

function addMaterials(gltf) {
  gltf.use(...Object.keys(MATERIAL_EXTENSIONS), 'KHR_texture_transform', 'EXT_texture_webp',
    'KHR_materials_unlit');
  gltf.add('images', { bufferView: gltf.view(png()), mimeType: 'image/png' });
  gltf.add('images', { uri: dataUri(WEBP, 'image/webp') });
  gltf.add('images', { uri: 'side%20file.png' });
  gltf.add('samplers', { magFilter: 9729, wrapS: 33071 });
  gltf.add('textures', { source: 0, sampler: 0, extensions: { EXT_texture_webp: { source: 1 } } });
  gltf.add('textures', { source: 2 });
  const moved = { KHR_texture_transform: { offset: [0, 1], rotation: 1, texCoord: 0 } };
  gltf.add('materials', {
    pbrMetallicRoughness: {
      baseColorFactor: [1, 1, 1, 1],
      baseColorTexture: { index: 0, texCoord: 0, extensions: moved },
      metallicFactor: 0,
    },
    occlusionTexture: { index: 1, strength: 0.5 },
    emissiveFactor: [1, 0, 0],
    alphaMode: 'MASK',
    alphaCutoff: 0.25,
    doubleSided: false,
    extensions: structuredClone(MATERIAL_EXTENSIONS),
  });
  gltf.add('materials', { normalTexture: { index: 1 }, extensions: { KHR_materials_unlit: {} } });
}

function addMeshes(gltf) {
  gltf.use('KHR_materials_variants');
  gltf.require('KHR_mesh_quantization');
  const mappings = [{ material: 1, variants: [0] }, { material: 0, variants: [1] }];
  gltf.add('meshes', { primitives: [{ attributes: {}, material: 0, mode: 4 }], weights: [0.5] });
  gltf.primitive.extensions = { KHR_materials_variants: { mappings } };
  gltf.attribute('POSITION', 'VEC3', [0, 0, 0, 1, 0, 0, 0, 1, 0]);
  gltf.attribute('NORMAL', 'VEC3', repeat([0, 0.6, 0.8], 3), { min: undefined, max: undefined });
  const plain = { min: undefined, max: undefined };
  const normalized = { ...plain, normalized: true };
  gltf.attribute('TANGENT', 'VEC4', Int8Array.from(repeat([127, 0, 0, -127], 3)), normalized);
  gltf.attribute('TEXCOORD_0', 'VEC2', Uint16Array.of(0, 0, 9, 0, 0, 9), { normalized: true });
  gltf.attribute('COLOR_0', 'VEC3', repeat([1, 0.5, 0], 3), plain);
  gltf.attribute('JOINTS_0', 'VEC4', Uint8Array.from(repeat([0, 1, 0, 0], 3)), plain);
  gltf.attribute('WEIGHTS_0', 'VEC4', repeat([0.25, 0.75, 0, 0], 3), plain);
  gltf.attribute('_HEAT', 'SCALAR', [1, 2, 3], plain);
  gltf.primitive.indices = gltf.accessor('SCALAR', Uint8Array.of(0, 1, 2), plain);
  const sparse = gltf.sparse([0, 2], [0, 0, 1, 0, 0, 2]);
  const floats = { componentType: 5126, type: 'VEC3', count: 3 };
  gltf.primitive.targets = [
    { POSITION: gltf.add('accessors', { ...floats, min: [0, 0, 0], max: [0, 0, 2], sparse }) }];

  const interleaved = Float32Array.from(repeat([1, 2, 3, 0, 1], 3));
  const bufferView = gltf.view(interleaved, { byteStride: 20, target: 34962 });
  const attributes = {
    POSITION: gltf.add('accessors', { ...floats, bufferView, min: [1, 2, 3], max: [1, 2, 3] }),
    TEXCOORD_0: gltf.add('accessors', { ...floats, bufferView, byteOffset: 12, type: 'VEC2' }),
  };
  gltf.add('meshes', { primitives: [{ attributes, material: 1 }, { attributes }] });
}

function addNodes(gltf) {
  gltf.use('KHR_lights_punctual');
  const binds = gltf.accessor('MAT4', [...IDENTITY, ...translation(0, -1, 0)]);
  Object.assign(gltf.json, {
    scene: 0,
    scenes: [{ nodes: [0, 1, 3] }],
    nodes: [
      { name: 'body', mesh: 0, skin: 0, weights: [1] },
      { children: [2], rotation: [0, 0.6, 0, 0.8], scale: [1, 2, 1] },
      { translation: [0, 1, 0], camera: 0 },
      { mesh: 1, matrix: [0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, 1, 0, 0, 1], children: [4] },
      { camera: 1, extensions: { KHR_lights_punctual: { light: 0 } } },
    ],
    skins: [{ joints: [1, 2], skeleton: 1, inverseBindMatrices: binds }],
    cameras: [
      { type: 'perspective', perspective: { yfov: 1, znear: 1, zfar: 2, aspectRatio: 1 } },
      { type: 'orthographic', orthographic: { xmag: 1, ymag: 1, znear: 0, zfar: 1 } },
    ],
  });
}

function addClips(gltf) {
  gltf.use('KHR_animation_pointer');
  const turns = [0, 0, 0, 1, 0, 0.6, 0, 0.8];
  const clip = gltf.clip({ node: 1, path: 'rotation', values: turns });
  clip.channels.push({ sampler: 0, target: { node: 2, path: 'rotation' } });
  const spline = repeat([0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 0], 2);
  gltf.clip({ node: 2, path: 'rotation', values: spline, interpolation: 'CUBICSPLINE' });
  gltf.clip({ node: 0, path: 'weights', times: [0, 1, 2], values: [0, 1, 0] });
  gltf.clip({ pointer: '/materials/0/emissiveFactor', values: [0, 0, 0, 1, 1, 1] });
  gltf.json.accessors.slice(-8).filter((_, i) => i % 2 === 1).forEach((values) => {
    delete values.min;
    delete values.max;
  });
}

export const SIDE_FILES = { 'side file.png': png() };

/** Returns the document as `json`, and its one buffer as `binary`. */
export function everything() {
  const gltf = new Gltf();
  [addMaterials, addMeshes, addNodes, addClips].forEach((add) => add(gltf));
  const spot = { innerConeAngle: 0.25, outerConeAngle: 0.5 };
  gltf.json.extensions = {
    KHR_lights_punctual: { lights: [{ type: 'spot', color: [1, 1, 1], range: 5, spot }] },
    KHR_materials_variants: { variants: [{ name: 'day' }, { name: 'night' }] },
  };
  gltf.json.asset.minVersion = '2.0';
  gltf.json.buffers = [{ byteLength: gltf.binary.length }];
  return { json: JSON.parse(JSON.stringify(gltf.json)), binary: gltf.binary };
}

export const pack = ({ json, binary }) => packGlb(JSON.stringify(json), binary);

const WORDS = {
  type: ['SCALAR', 'VEC2', 'VEC3', 'VEC4', 'MAT2', 'MAT4', 'orthographic', 'point'],
  componentType: [5120, 5121, 5122, 5123, 5125, 5126],
  path: ['translation', 'rotation', 'scale', 'weights', 'pointer'],
  interpolation: ['LINEAR', 'STEP'],
  mimeType: ['image/jpeg', 'image/webp'],
  target: [34963],
  version: ['1.0', '2.1', '2'],
  minVersion: ['1.0', '2.1'],
  uri: ['missing.png', 'data:image/png;base64,A', 'data:', dataUri(png(), 'image/jpeg')],
};

// Members to add to the items of a list.
const ADDITIONS = {
  accessors: [{ normalized: true }, { byteOffset: 1 }, { byteOffset: 2 }, { byteOffset: 4 }],
  bufferViews: [{ byteStride: 4 }, { byteStride: 16 }, { target: 34962 }, { target: 34963 }],
  nodes: [{ skin: 0 }, { matrix: IDENTITY }, { children: [1] }, { scale: [1, 1, 1] }],
  primitives: [{ material: 0 }, { targets: [{ POSITION: 0 }] }],
  samplers: [{ interpolation: 'CUBICSPLINE' }],
  materials: [{ extensions: { KHR_texture_transform: {} } }, { extensions: { ACME_glow: {} } }],
};

const NAMES = ['TEXCOORD_1', 'COLOR_00', 'JOINTS_1', 'NORMAL', 'HEAT', '_COLD'];

function replacements(value, key, parentKey) {
  const wrongTypes = [undefined, null, typeof value === 'string' ? 1 : 'text'];
  if (typeof value === 'number') {
    const near = [-1, 1, 4, 0.5].map((step) => value + step);
    return [...wrongTypes, ...WORDS[key] ?? [], -1, 0, ...near, 999];
  }
  if (Array.isArray(value)) {
    return [...wrongTypes, [], value.slice(1), [...value, value[0]]];
  }
  if (typeof value !== 'object') {
    return [...wrongTypes, ...WORDS[key] ?? [], typeof value === 'boolean' ? !value : 'other'];
  }
  const renamed = key === 'attributes' || parentKey === 'targets'
    ? Object.keys(value).flatMap((old) => NAMES.map((name) => (
      { ...value, [old]: undefined, [name]: value[old] })))
    : [];
  const extended = (ADDITIONS[parentKey] ?? []).map((more) => ({ ...value, ...more }));
  return [...wrongTypes, {}, ...renamed, ...extended];
}

function* jsonMutants(model, parent = model.json, path = []) {
  for (const [key, value] of Object.entries(parent)) {
    for (const replacement of replacements(value, key, path.at(-1))) {
      yield [`/${[...path, key].join('/')} = ${JSON.stringify(replacement)?.slice(0, 200)}`, () => {
        const json = structuredClone(model.json);
        path.reduce((object, step) => object[step], json)[key] = replacement;
        return pack({ ...model, json });
      }];
    }
    if (typeof value === 'object') {
      yield* jsonMutants(model, value, [...path, key]);
    }
  }
}

function edited(bytes, edit) {
  const copy = Buffer.from(bytes);
  edit(copy);
  return copy;
}

// The PNG in the first view is left alone, since the validator throws on some damage to it.
function* dataMutants(model) {
  for (let at = model.json.bufferViews[1].byteOffset; at < model.binary.length; at += 4) {
    const edits = [NaN, -1, 0, 0.251, 2].map((value) => [value, (b) => b.writeFloatLE(value, at)]);
    edits.push(...[1, 3, 255].map((value) => [`byte ${value}`, (b) => b.writeUInt8(value, at)]));
    for (const [name, edit] of edits) {
      yield [`buffer at ${at} = ${name}`,
        () => pack({ ...model, binary: edited(model.binary, edit) })];
    }
  }
}

/** Each is a description, and a function that makes the file's bytes. */
export const documentMutants = (model) => [...jsonMutants(model), ...dataMutants(model)];

export function containerMutants(model) {
  const glb = pack(model);
  const text = JSON.stringify(model.json);
  const second = 20 + glb.readUInt32LE(12);
  const words = [0, 4, 8, 12, 16, second, second + 4].flatMap((at) => [-4, 1, 4].map((step) => [
    `word at ${at} + ${step}`,
    edited(glb, (b) => b.writeUInt32LE((b.readUInt32LE(at) + step) >>> 0, at))]));
  const cuts = [8, 12, 16, 40, second, second + 4, glb.length - 4]
    .map((size) => [`cut at ${size}`, glb.subarray(0, size)]);
  const grown = (more) => edited(Buffer.concat([glb, more]), (b) => b.writeUInt32LE(b.length, 8));
  return [
    ...words,
    ...cuts,
    ['bytes after the end', Buffer.concat([glb, Buffer.alloc(4)])],
    ['an unknown chunk', grown(Buffer.from('\0\0\0\0ACME'))],
    ['a second binary chunk', grown(glb.subarray(second))],
    ['no binary chunk', packGlb(text, Buffer.alloc(0))],
    ['a byte-order mark', packGlb(`\ufeff${text}`, model.binary)],
    ['NULs as padding', packGlb(`${text}\0`, model.binary)],
    ['a trailing comma', packGlb(`${text.slice(0, -1)},}`, model.binary)],
    ['Latin-1', packGlb(Buffer.from(text.replace('body', 'b\xf6dy'), 'latin1'), model.binary)],
  ].map(([name, bytes]) => [name, () => bytes]);
}
