// Text files as editors, word processors and other systems save them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { collada } from './support/collada.mjs';
import { Fbx } from './support/fbx.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { convertFiles, refusal } from './support/plain.mjs';
import { imageBytes } from './support/reader.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { TRIANGLE, addMorph, addSkin, addTexture, mesh, png } from './support/samples.mjs';

const OBJ = 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n';
const STL = `solid one\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0
endloop\nendfacet\nendsolid\n`;
const plyHeader = (format) => `ply\nformat ${format} 1.0\nelement vertex 3\nproperty float x
property float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices
end_header\n`;

function asciiFbx(points = TRIANGLE) {
  const fbx = new Fbx();
  fbx.mesh('one', { 'Lcl Scaling': [1, 1, 1] }, { geometry: fbx.geometry(points) });
  return String(fbx.toAscii());
}

const X_SCALE = /("Lcl Scaling".*"A", ?)1/;

const TEXTS = {
  'in.gltf': String(mesh().toGltf()),
  'in.fbx': asciiFbx(),
  'in.dae': collada(),
  'in.obj': OBJ,
  'in.stl': STL,
  'in.ply': `${plyHeader('ascii')}0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n`,
};

async function assertIsTriangle(files) {
  const model = await convertFiles(files);
  assertClose(worldTriangles(model), TRIANGLE);
  assert.equal(model.stderr, '');
  return model;
}

for (const [name, text] of Object.entries(TEXTS)) {
  test(`${name} is read in the encoding that its byte-order mark declares`, async () => {
    await assertIsTriangle({ [name]: Buffer.from(`\ufeff${text}`, 'utf16le') });
    await assertIsTriangle({ [name]: Buffer.from(`\ufeff${text}`, 'utf16le').swap16() });
    await assertIsTriangle({ [name]: `\ufeff\ufeff${text}` });
  });

  test(`the bytes of a no-break space in ${name} are shown`, () => {
    const pasted = text.replace(/(?<=[01],?) ?(?=(?<=[ ,])0[ ,])/, '\u00a0');
    assert.match(refusal(name, pasted), /line \d+.*\\xC2\\xA0/);
  });
}

for (const name of ['in.gltf', 'in.fbx', 'in.obj', 'in.ply']) {
  test(`${name} in UTF-16 is refused if it has no mark, or is cut inside a character`, () => {
    const unmarked = Buffer.from(TEXTS[name], 'utf16le');
    assert.match(refusal(name, unmarked), /zero bytes.*save it as UTF-8/);
    assert.match(refusal(name, unmarked.swap16()), /zero bytes.*save it as UTF-8/);
    const cut = Buffer.from(`\ufeff${TEXTS[name]}\ud83d`, 'utf16le');
    assert.match(refusal(name, cut), new RegExp(`byte ${cut.length - 2}: the UTF-16LE text`));
  });
}

test('an STL in UTF-16 with no mark is taken for a binary one, and refused', () => {
  assert.match(refusal('in.stl', Buffer.from(STL, 'utf16le')), /facets/);
});

function gltfWithLatin1() {
  const gltf = mesh();
  Object.assign(gltf.json.nodes[0], { name: 'café', extras: { é: 'a\né' } });
  return String(gltf.toGltf());
}

for (const [name, text] of Object.entries({
  'in.gltf': gltfWithLatin1(),
  'in.fbx': asciiFbx().replaceAll('::one', '::café'),
  'in.obj': `o café\n${OBJ}`,
  'in.stl': STL.replace('one', 'café'),
})) {
  test(`a Latin-1 name in ${name} becomes UTF-8, with a warning`, async () => {
    const { json, stderr } = await convertFiles({ [name]: Buffer.from(text, 'latin1') });
    const node = json.nodes.find((each) => each.name === 'café');
    assert.deepEqual(node.extras, name === 'in.gltf' ? { é: 'a\né' } : undefined);
    assert.match(stderr, /caf\\xE9" is not UTF-8/);
  });
}

const daeIn = (encoding, name) => Buffer.from(
  collada().replace('utf-8', encoding).replace(/<node[^>]*/, `<node name="${name}"`), 'latin1');

test('Collada is read in the encoding that it declares', async () => {
  for (const [encoding, bytes, name] of [
    ['windows-1252', '\x80\xe9', '€é'],
    ['windows-1251', '\xc4\xe0', 'Да'],
    ['Shift_JIS', '\x93\xfa\x96\x7b', '日本'],
  ]) {
    const { json } = await assertIsTriangle({ 'in.dae': daeIn(encoding, bytes) });
    assert.equal(json.nodes[0].name, name);
  }
  assert.match(refusal('in.dae', daeIn('utf-8', 'caf\xe9')), /line \d+.*encoding that it declares/);
  assert.match(refusal('in.dae', daeIn('runes', 'a')), /unknown encoding/);
  assert.match(refusal('in.dae', `${collada()}junk`), /junk after/);
});

test('a binary PLY may have the CR CR LF of text mode in its header', async () => {
  await assertIsTriangle({
    'in.ply': Buffer.concat([
      Buffer.from(plyHeader('binary_little_endian').replaceAll('\n', '\r\r\n')),
      Buffer.from(Float32Array.from(TRIANGLE).buffer),
      Buffer.from([3]),
      Buffer.from(Int32Array.of(0, 1, 2).buffer),
    ]),
  });
});

test('OBJ and MTL files that were joined keep their marks', async () => {
  const { json } = await assertIsTriangle({
    'in.obj': `usemtl red\n${OBJ.replace('v 1', '\ufeffv 1')}`,
    'in.mtl': 'newmtl red\nKd 1 0 0\n\ufeffnewmtl blue\nKd 0 0 1\n',
  });
  assert.deepEqual(json.materials[0].pbrMetallicRoughness.baseColorFactor, [1, 0, 0, 1]);
});

const REFUSED = [
  ['in.obj', OBJ.replace('0 1 0', '0 1 1.#INF'), /line 3: the point is not finite/],
  ['in.obj', `${OBJ}\u00a0v 1 1 1\n`, /line 5: .*"\\xC2\\xA0v"/],
  ['in.obj', OBJ.replace('v 1', 'v \u22121'), /line 2: .*"\\xE2\\x88\\x921"/],
  ['in.obj', Buffer.from('\xff\xfe\0\0v\0\0\0', 'latin1'), /neither UTF-8 nor UTF-16/],
  ['in.fbx', asciiFbx().replace('P: "Lcl', '\u00a0P: "Lcl'), /"\\xC2\\xA0P"/],
  ['in.fbx', asciiFbx().replace(X_SCALE, '$11,000000'), /line \d+: .*decimal commas/],
  ['in.fbx', asciiFbx([0.5, ...TRIANGLE.slice(1)]).replace('0.5', '0,5'), /decimal commas/],
  ['in.stl', '\n<!doctype html><title>Not found</title>', /a web page/],
  ['in.fbx', 'Rar!\x1a\x07', /a RAR archive/],
];
for (const [name, contents, message] of REFUSED) {
  test(`${name} is refused with ${message}`, () => assert.match(refusal(name, contents), message));
}

const withMtl = (line) => ({ 'in.obj': `usemtl a\n${OBJ}`, 'in.mtl': `newmtl a\n${line}\n` });

const MENDED = [
  [withMtl('Kd 0.5 1.#INF 0'), /line 2: "1\.#INF" is not a plain number/],
  [withMtl('Kd 255 128 0'), /line 2: "255" .* not from 0 to 1/],
  [{ 'in.fbx': asciiFbx().replace(X_SCALE, '$1-1.#IND') }, /"-1\.#IND" is no finite number/],
];
for (const [files, message] of MENDED) {
  test(`a value is replaced with the warning ${message}`, async () => {
    const model = await convertFiles(files);
    assertClose(worldTriangles(model), TRIANGLE);
    assert.match(model.stderr, message);
  });
}

const withPose = (gltf, text) => new Folder({ 'in.glb': gltf, 'pose.json': text });
const POSE = ['pose', 'in.glb', 'out.glb', '--pose', 'pose.json'];

const MISTYPED = [
  ['{"bones": {} // none\n}', /no comments/],
  ['{"bones": {},\n}', /line 2.*no comma after the last/],
  ["{'bones': {}}", /only double quotes/],
  ['{\u201cbones\u201d: {}}', /found `\\xE2\\x80\\x9Cbones/],
  ['{"version": .5}', /written like 1, 0\.5/],
  ['{"version": 1,0}', /written like 1, 0\.5/],
  ['{"bones": {"rig:Hip": {}}}', /no bone "rig:Hip", but has "hip"/],
];
for (const [text, message] of MISTYPED) {
  test(`the pose ${JSON.stringify(text)} is refused with its cause`, () => {
    assert.match(withPose(addSkin(mesh()), text).run(POSE, { status: 1 }).stderr, message);
  });
}

test('degrees in place of a quaternion get a warning', () => {
  const folder = withPose(addSkin(mesh()), '{"bones": {"hip": {"rotation": [1, 0, 0, 45]}}}');
  assert.match(folder.run(POSE).stderr, /rotation: .*45 is no angle/);
});

test('a pose file in Latin-1 finds its bone', async () => {
  const text = JSON.stringify({ bones: { épaule: { translation: [0, 0, 5] } } });
  const folder = withPose(addSkin(mesh(), { name: 'épaule' }), Buffer.from(text, 'latin1'));
  folder.run(POSE);
  assertClose(worldTriangles(await folder.load('out.glb')), [0, 0, 5, 1, 0, 5, 0, 1, 5]);
});

const ACCENTED = 'Épaule_ậ_й_ά_がパ_한글_\u0958_Ἄ';
const [COMPOSED, DECOMPOSED] = ['NFC', 'NFD'].map((form) => ACCENTED.normalize(form));

for (const [stored, typed] of [[COMPOSED, DECOMPOSED], [DECOMPOSED, COMPOSED]]) {
  const form = stored === COMPOSED ? 'composed' : 'decomposed';

  test(`a bone, clip and morph with ${form} accents are found by the other form`, async () => {
    const gltf = addSkin(addMorph(mesh(), stored, [0, 0, 3]), { name: stored });
    gltf.clip({ name: stored, node: 1, values: [0, 2, 0, 0, 2, 0] });
    const pose = { bones: { [typed]: { translation: [1, 0, 0] } } };
    const folder = withPose(gltf, JSON.stringify(pose));
    folder.run([...POSE, '--clip', typed, '--morph', `${typed}=1`]);
    assertClose(worldTriangles(await folder.load('out.glb')), [1, 2, 3, 2, 2, 3, 1, 3, 3]);
  });

  test(`an image with ${form} accents is found by the other form, in any case`, async () => {
    const gltf = addTexture(mesh(), { uri: encodeURI(`MAPS/${typed.toUpperCase()}.PNG`) });
    const model = await assertIsTriangle({ 'in.gltf': gltf, [`maps/${stored}.png`]: png() });
    assert.deepEqual(imageBytes(model, 0), png());
  });
}

test('a glob takes a letter with its accent as one, which is not the bare letter', () => {
  const gltf = mesh();
  gltf.json.nodes[0].name = 'de\u03011';
  const folder = new Folder({ 'in.glb': gltf });
  for (const [node, status] of [['d\u00e9*', 0], ['d?1', 0], ['de*', 1]]) {
    folder.write('bodies.json', JSON.stringify({ bodies: [{ node }] }));
    folder.run(['simulate', 'in.glb', 'out.glb', '--bodies', 'bodies.json', '--to', '0.1'],
      { status });
  }
});

test('another letter case does not lead a buffer out of the folder', () => {
  const { binary, json } = mesh();
  json.buffers = [{ uri: '../DATA.bin', byteLength: binary.length }];
  const folder = new Folder({ 'model/in.gltf': JSON.stringify(json), 'data.bin': binary });
  assert.match(folder.run(['info', 'model/in.gltf'], { status: 1 }).stderr, /lies outside/);
});
