// Expected values follow the 3MF Core specification and its Materials and Production extensions.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dataUri } from './support/builder.mjs';
import { CAP, runAfter } from './support/faults.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { readPngPixels } from './support/images.mjs';
import { paint, toPng } from './support/pictures.mjs';
import { atCorners, convertFiles, posedScene, readBack, writeAs } from './support/plain.mjs';
import { imageBytes } from './support/reader.mjs';
import { Folder, assertClose, assertSameColors } from './support/run.mjs';
import { TRIANGLE, addTexture, cube, mesh, png } from './support/samples.mjs';
import { UV_GROUP, assembly, model, object, parts, unzip, zip } from './support/zip.mjs';

const read = (...given) => convertFiles({ 'in.3mf': zip(parts(...given)) });
const yUp = (points) => points.map(([x, y, z]) => [x, z, -y]);
const POINTS = [[0, 0, 0], [1, 0, 0], [0, 2, 3]];
const HALF = ((128 / 255 + 0.055) / 1.055) ** 2.4; // #80 as light
const CORNERS = 'p1="0" p2="1" p3="2"';
const flat = (color) => toPng(paint(2, 2, () => color));

test('each unit becomes metres, with Y up', async () => {
  const units = { micron: 1e-6, centimeter: 0.01, inch: 0.0254, foot: 0.3048, '': 0.001 };
  for (const [name, metres] of Object.entries(units)) {
    const item = '<item objectid="1" transform="1 0 0 0 1 0 0 0 1 0 0 5"/>';
    const result = await read(model(object(1), item, name && `unit="${name}"`));
    const expected = POINTS.map(([x, y, z]) => [x, y, z + 5].map((value) => value * metres));
    assertClose(worldTriangles(result), yUp(expected), 1e-6 * metres);
  }
});

test('components apply before their item, share a mesh, and may be in other parts', async () => {
  const far = 'objectid="1" p:path="/3D/far%20part.model"';
  const result = await read(
    model(assembly(1, `${far} transform="1 0 0 1 1 0 0 0 1 10 0 0"`, far),
      '<item objectid="1" transform="0 1 0 -1 0 0 0 0 1 0 0 7"/>'),
    { '3D/far part.model': model(object(1, 'name="a &amp; b"'), '') }, '3D/other.name');
  const turned = (points) => yUp(points.map(([x, y, z]) => [-y, x, z + 7]));
  assertClose(worldTriangles(result).sort((a, b) => b[0][2] - a[0][2]),
    [turned(POINTS), turned(POINTS.map(([x, y, z]) => [x + y + 10, y, z]))], 1e-5);
  assert.deepEqual(result.json.meshes.map(({ name }) => name), ['a & b']);
});

test('base materials, their mixtures and their metal become materials', async () => {
  const { json, stderr } = await read(model(`<m:pbmetallicdisplayproperties id="4">
<m:pbmetallic metallicness="1" roughness="0.25"/><m:pbmetallic/></m:pbmetallicdisplayproperties>
<basematerials id="2" displaypropertiesid="4"><base name="red" displaycolor="#FF0000"/>
<base name="glass" displaycolor="#00800033"/></basematerials>
<m:compositematerials id="3" matid="2" matindices="0 1"><m:composite values="0.3 0.1"/>
</m:compositematerials>${object(1, 'pid="2" pindex="0"', ['', 'p1="1"', 'pid="3" p1="0"'])}`));
  const looks = json.materials.map((material) => material.pbrMetallicRoughness);
  assert.deepEqual(json.materials.map(({ name, alphaMode }) => [name, alphaMode]),
    [['red', undefined], ['glass', 'BLEND'], [undefined, 'BLEND']]);
  assertClose(looks.map((look) => look.baseColorFactor),
    [[1, 0, 0, 1], [0, HALF, 0, 0.2], [0.75, HALF / 4, 0, 0.8]]);
  assert.deepEqual([looks[0].metallicFactor ?? 1, looks[0].roughnessFactor], [1, 0.25]);
  assert.equal(stderr, '');
});

test('colours and textures go only to the triangles that have them, and are opaque', async () => {
  const image = flat([9, 8, 7, 100]);
  const result = await read(model(`<m:colorgroup id="2"><m:color color="#FF0000"/>
<m:color color="#00800000"/><m:color color="#0000FF"/></m:colorgroup>
<m:texture2d id="3" path="/3D/A.png" tilestyleu="mirror" tilestylev="none"/>${UV_GROUP(4, 3)}
${object(1, '', ['', `pid="2" ${CORNERS}`, `pid="4" ${CORNERS}`])}`), { '3D/a.png': image });
  const { meshes, materials, samplers } = result.json;
  assert.deepEqual(meshes[0].primitives.map(({ attributes }) => Object.keys(attributes).sort()),
    [['POSITION'], ['COLOR_0', 'POSITION'], ['POSITION', 'TEXCOORD_0']]);
  assertSameColors(atCorners(result, 'COLOR_0', 1).map((color) => color.slice(0, 3)),
    [[1, 0, 0], [0, HALF, 0], [0, 0, 1]]);
  assertClose(atCorners(result, 'TEXCOORD_0', 2), [[0, 1], [1, 1], [0, 0.25]]);
  assert.deepEqual([samplers[0].wrapS, samplers[0].wrapT], [33648, 33071]);
  assert.ok(materials.every(({ alphaMode }) => alphaMode === undefined));
  assert.deepEqual(imageBytes(result, 0), image);
});

test('layers are blended in linear light into one image', async () => {
  const result = await read(model(`<m:colorgroup id="2"><m:color color="#0000FF"/></m:colorgroup>
<m:texture2d id="3" path="/a.png"/>${UV_GROUP(4, 3)}<m:texture2d id="5" path="/b.png"/>
${UV_GROUP(6, 5)}<m:multiproperties id="7" pids="2 4 6" blendmethods="mix multiply">
<m:multi pindices="0"/><m:multi pindices="0 1 1"/><m:multi pindices="0 2 2"/></m:multiproperties>
${object(1, '', [`pid="7" ${CORNERS}`])}`),
  { 'a.png': flat([255, 255, 0, 51]), 'b.png': flat([255, 0, 255]) });
  // A fifth of yellow over blue is (0.2, 0.2, 0.8), and magenta takes the green away.
  assert.deepEqual(readPngPixels(imageBytes(result, 0))[0][0], [124, 0, 231]);
  assert.equal(result.stderr, '');
});

test("slicers' names are kept, and their modifiers left out", async () => {
  const setting = (key, value) => `<metadata key="${key}" value="${value}"/>`;
  const bambu = await read(
    model(object(2) + object(3) + assembly(1, 'objectid="2"', 'objectid="3"')),
    { 'Metadata/model_settings.config': `<config><object id="1">${setting('name', 'boat')}
<part id="2" subtype="normal_part">${setting('name', 'hull')}</part>
<part id="3" subtype="modifier_part"/></object></config>` });
  assert.deepEqual(bambu.json.nodes.map(({ name }) => name), ['boat', 'hull']);
  const prusa = await read(model(object(1, '', ['', '', ''])),
    { 'Metadata/Slic3r_PE_model.config': `<config><object id="1">
<volume firstid="0" lastid="0">${setting('volume_type', 'ModelPart')}</volume>
<volume firstid="1" lastid="2">${setting('volume_type', 'SupportBlocker')}</volume>
</object></config>` });
  for (const result of [bambu, prusa]) {
    assert.equal(worldTriangles(result).length, 1);
    assert.match(result.stderr, /is not printed/);
  }
});

for (const [warning, ...given] of [
  [/group with the id 9 does not define/, model(object(1, 'pid="9" pindex="0"'))],
  [/painting/, model(object(1, '', ['paint_color="4"']))],
  [/<beamlattice> was left out/, model(object(1).replace('</mesh>', '<b:beamlattice/></mesh>'))],
  [/requires the extension urn:x/,
    model(object(1), undefined, 'xmlns:x="urn:x" requiredextensions="p x"')],
  [/"a.png" is missing/,
    model(`<m:texture2d id="2" path="/a.png"/>${UV_GROUP(3, 2)}${object(1, 'pid="3"')}`)],
  [/settings are damaged/, model(object(1)), { 'Metadata/model_settings.config': '<a b="&">' }],
]) {
  test(`the shape is kept, with the warning ${warning}`, async () => {
    const result = await read(...given);
    assert.equal(worldTriangles(result).length, 1);
    assert.match(result.stderr, warning);
  });
}

const chain = (count, copies) => object(count + 1) + Array.from({ length: count },
  (_, i) => assembly(i + 1, ...Array(copies).fill(`objectid="${i + 2}"`))).join('');

for (const [text, message] of [
  [model(object(1).replace('v3="2"', 'v3="3"')), /line 6: <triangle> 0 needs one of .* for v3/],
  [model(object(1).replace('y="2"', 'y="2,5"')), /line 5: <vertex> 2 needs a finite number for y/],
  [model(object(1), undefined, 'unit="mile"'), /line 2: the unit "mile"/],
  [model(object(1) + object(1)), /two resources have the id 1/],
  [model(object(2)), /the id "1" does not exist/],
  [model(object(1), ''), /the build has no items/],
  [model(object(1), '<item objectid="1" transform="1 0 0"/>'), /12 finite numbers, and has 3/],
  [model(assembly(1, 'objectid="1" p:path="/b.model"')), /"\/b.model" is not in the package/],
  [model(assembly(1, 'objectid="2"') + assembly(2, 'objectid="1"')), /form a cycle/],
  [model(chain(40, 2)), /multiply to .* nodes, and the limit/],
  [model(chain(300, 1)), /nested deeper than the limit of 256/],
  [model(object(1)).slice(0, -30), /cut short/],
]) {
  test(`refuses a model with ${message}`, () => {
    const folder = new Folder({ 'in.3mf': zip(parts(text)) });
    const { status, stderr } = runAfter(CAP, folder, ['convert', 'in.3mf', 'out.glb']);
    assert.equal(status, 1, stderr);
    assert.match(stderr, /in\.3mf\/3D\/3dmodel\.model: line \d+: /);
    assert.match(stderr, message);
  });
}

// Writing.

function written(gltf) {
  const result = writeAs('out.3mf', gltf);
  const files = unzip(result.bytes);
  const text = files['3D/3dmodel.model'].toString();
  const all = (name) => [...text.matchAll(new RegExp(`<${name} ([^>]*)>`, 'g'))].map(([, list]) => (
    Object.fromEntries([...list.matchAll(/(\w+)="([^"]*)"/g)].map((pair) => pair.slice(1)))));
  return { ...result, files, all };
}

test('points are written in millimetres with Z up, and with no collapsed triangle', () => {
  const { all, stderr } = written(mesh([0, 0, 0, 0.0182, 0, 0, 0, 1, 2], [0, 1, 2, 0, 1, 1]));
  assert.equal(all('model')[0].unit, 'millimeter');
  assertClose(all('vertex').map(({ x, y, z }) => [+x, +y, +z]),
    [[0, 0, 0], [18.2, 0, 0], [0, -2000, 1000]], 1e-5);
  assert.deepEqual(all('triangle'), [{ v1: '0', v2: '1', v3: '2' }]);
  assert.match(stderr, /has no area/);
});

test('a cube with hard edges is written as a closed solid', () => {
  const { all } = written(cube());
  const edges = all('triangle').flatMap(({ v1, v2, v3 }) => [v1 + v2, v2 + v3, v3 + v1]);
  assert.equal(all('vertex').length, 8);
  assert.equal(new Set(edges).size, 36);
  assert.ok(edges.every(([from, to]) => edges.includes(to + from)));
});

test('the stored pose is written', async () => {
  const { folder } = written(posedScene());
  assertClose(worldTriangles(await readBack(folder, 'out.3mf')),
    worldTriangles(await folder.load('in.glb')), 1e-5);
});

test('a material is written with its name as text, and tints vertex colours', () => {
  const gltf = mesh();
  gltf.primitive.material = gltf.add('materials', {
    name: '<"é&\x01', alphaMode: 'BLEND',
    pbrMetallicRoughness: { baseColorFactor: [1, HALF, 0, 0.2] },
  });
  assert.deepEqual(written(gltf).all('base'),
    [{ name: '&lt;&quot;é&amp;?', displaycolor: '#FF800033' }]);
  gltf.attribute('COLOR_0', 'VEC3', [1, 1, 1, 0, 1, 1, 1, 1, 0]);
  const { all } = written(gltf);
  const colors = all('m:color').map(({ color }) => color);
  assert.deepEqual(['p1', 'p2', 'p3'].map((corner) => colors[all('triangle')[0][corner]]),
    ['#FF8000', '#008000', '#FF8000']);
});

test('a texture is written as it is, or tinted by its factor', () => {
  const gltf = addTexture(mesh(TRIANGLE));
  gltf.attribute('TEXCOORD_0', 'VEC2', [0, 0, 1, 0, 0, 0.25]);
  const { all, files } = written(gltf);
  const { path } = all('m:texture2d')[0];
  assert.deepEqual(files[path.slice(1)], png());
  assert.ok(files['3D/_rels/3dmodel.model.rels'].includes(`Target="${path}"`));
  assert.deepEqual(all('m:tex2coord').map(({ u, v }) => [+u, +v]), [[0, 1], [1, 1], [0, 0.75]]);
  gltf.json.images[0].uri = dataUri(flat([255, 255, 9]), 'image/png');
  gltf.json.materials[0].pbrMetallicRoughness.baseColorFactor = [HALF, 0, 1, 1];
  assert.deepEqual(readPngPixels(written(gltf).files[path.slice(1)])[0][0], [128, 0, 9]);
});
