// The page of `view` in a browser: looking at models, opening others, and failures.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { box, scene } from './support/bodies.mjs';
import { dataUri } from './support/builder.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { SERVER_ONLY, sharedViewer } from './support/page.mjs';
import { paint, toPng } from './support/pictures.mjs';
import { readAttribute } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';
import { addMorph, cube, mesh, sheet } from './support/samples.mjs';

const open = sharedViewer();

const [RED, BLUE] = [[200, 30, 30], [30, 30, 200]];

/** A square that faces +Z, with a texture that is red above and blue below. */
function flag() {
  const gltf = mesh([0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0], [0, 1, 2, 0, 2, 3]);
  const picture = toPng(paint(8, 8, (x, y) => [...(y < 4 ? RED : BLUE), 255]));
  const source = gltf.add('images', { uri: dataUri(picture, 'image/png') });
  const baseColorTexture = { index: gltf.add('textures', { source }) };
  gltf.attribute('TEXCOORD_0', 'VEC2', [0, 1, 1, 1, 1, 0, 0, 0]);
  gltf.primitive.material = gltf.add('materials', {
    pbrMetallicRoughness: { baseColorTexture, metallicFactor: 0 },
  });
  return gltf;
}

test('a textured model is lit and upright, and looks the same 10,000 km away', async (context) => {
  const viewer = await open(context, flag());
  const colors = async () => {
    await viewer.press('z');
    const high = await viewer.colorAt(await viewer.inCanvas(0.5, 0.4));
    return [high, await viewer.colorAt(await viewer.inCanvas(0.5, 0.6))];
  };
  const near = await colors();
  assertClose(near, [RED, BLUE], 60);

  const distant = flag();
  distant.json.nodes[0].translation = [1e7 + 0.3, 1e7 + 0.4, -1e7];
  await viewer.drop('far.glb', distant.toGlb());
  assert.equal(await viewer.page.title(), 'far.glb – Meshwright');
  assertClose(await colors(), near, 1);
});

test('wireframe, edges and normals are drawn and taken away again', async (context) => {
  const viewer = await open(context, cube());
  const clip = { ...(await viewer.inCanvas(0.3, 0.15)), width: 300, height: 300 };
  const plain = await viewer.page.screenshot({ clip });
  for (const aid of ['Wireframe', 'Sharp edges', 'Normals']) {
    await viewer.click(aid);
    assert.ok(!plain.equals(await viewer.page.screenshot({ clip })), aid);
    await viewer.click(aid);
  }
  assert.ok(plain.equals(await viewer.page.screenshot({ clip })));
});

test('a scrubbed clip and a morph target are frozen into the saved file', async (context) => {
  const gltf = addMorph(cube(), 'rise', [0, 2, 0]);
  gltf.clip({ name: 'slide', times: [0, 2], values: [0, 0, 0, 8, 0, 0] });
  const viewer = await open(context, gltf);
  assert.equal(await viewer.figure('Model', 'Triangles'), '12');
  assert.equal(await viewer.figure('Model', 'Size'), '1 × 1 × 1 m');

  await viewer.press('Space');
  await viewer.role('button', 'Pause').waitFor();
  await viewer.role('slider', 'Time').fill('0.5');
  await viewer.role('button', 'Play').waitFor();
  await viewer.role('slider', 'rise').fill('0.25');
  await viewer.click('Save');
  await viewer.role('checkbox', /Freeze/).check();
  await viewer.role('radio', '.gltf').check();
  const saved = await viewer.folder.load(await viewer.download('Download'));
  assert.equal(saved.json.animations, undefined);
  assertClose(saved.json.nodes[0].translation, [2, 0, 0]);
  assertClose(Math.min(...readAttribute(saved, 'POSITION').map(([, y]) => y)), 0.5);
});

test('names are text, and a long outline has only the rows in sight', async (context) => {
  const markup = '<img src=x onerror="document.title=1"><b>bold</b>';
  const crates = Array.from({ length: 500 }, (_, i) => box(`crate${i}`, [i % 25, 0, i / 25]));
  const gltf = addMorph(scene(box(markup, [0, 0, 0]), ...crates), markup, [0, 1, 0]);
  gltf.clip({ name: markup, values: [0, 0, 0, 1, 0, 0] });
  const viewer = await open(context, cube());
  await viewer.drop('<i>.glb', gltf.toGlb());
  await viewer.click(markup, 'treeitem');
  assert.equal(await viewer.figure('Selection', 'Name'), markup);
  assert.equal(await viewer.role('slider', markup).count(), 1);
  assert.equal(await viewer.role('option', markup).count(), 1);
  assert.equal(await viewer.page.locator('img, b, i').count(), 0);
  assert.equal(await viewer.page.title(), '<i>.glb – Meshwright');

  assert.ok(await viewer.role('treeitem').count() < 40);
  await viewer.press('End', 'ArrowUp');
  assert.equal(await viewer.figure('Selection', 'Name'), 'crate498');
  await viewer.role('searchbox').fill('crate12');
  assert.equal(await viewer.role('treeitem').count(), 11);
});

test('optimising compares the two models, and downloads the small one', async (context) => {
  const { positions, indices } = sheet(21);
  const viewer = await open(context, mesh(positions, indices));
  await viewer.click('Optimise');
  await viewer.role('combobox', 'Codec').selectOption('None');
  await viewer.role('spinbutton', 'Triangles').fill('200');
  await viewer.click('Optimise and compare');
  const [left, right] = await viewer.page.locator('.side').allTextContents();
  const saved = await viewer.download('Download optimised');
  const triangles = worldTriangles(await viewer.folder.load(saved)).length;
  const kilobytes = (name) => Number((viewer.folder.read(name).length / 1000).toPrecision(3));
  assert.ok(triangles > 150 && triangles <= 200, `${triangles} triangles`);
  assert.equal(left, `Before${kilobytes('in.glb')} kB · 800 triangles`);
  assert.equal(right, `After${kilobytes(saved)} kB · ${triangles} triangles`);
  // 441 positions of 12 bytes, and 2,400 indices of 2.
  const geometry = viewer.role('row', /Geometry/).getByRole('cell');
  assert.equal(await geometry.first().textContent(), '10.1 kB');

  const background = await viewer.colorAt(await viewer.inCanvas(0.25, 0.1));
  for (const across of [0.25, 0.75]) {
    const [red] = await viewer.colorAt(await viewer.inCanvas(across, 0.5));
    assert.ok(red > background[0] + 30, `a model at ${across}`);
  }
});

test('a bad file is told of, and the model stays', async (context) => {
  const viewer = await open(context, cube());
  await viewer.drop('cut.glb', cube().toGlb().subarray(0, 100));
  assert.match(await viewer.role('alert').textContent(), /could not be opened.*cut\.glb/);
  assert.equal(await viewer.figure('Model', 'Triangles'), '12');
  await viewer.click('Dismiss');
  assert.equal(await viewer.role('alert').count(), 0);
  viewer.forgive(/status of 422/);
});

// The last test, since it stops the server that they share.
test('a stopped server is told of', SERVER_ONLY, async (context) => {
  const viewer = await open(context, cube());
  await viewer.server.stop();
  assert.match(await viewer.role('alert').textContent(), /The server has stopped/);
  await viewer.page.close();
  viewer.forgive(/net::ERR_/);
});
