// The page of `view` in a browser: looking at models, painting, opening others, and failures.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { box, scene, turn } from './support/bodies.mjs';
import { dataUri } from './support/builder.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { SERVER_ONLY, between, sharedViewer } from './support/page.mjs';
import { paint, toPng } from './support/pictures.mjs';
import { readAttribute } from './support/reader.mjs';
import { skinnedBar, tube, weightsOf } from './support/rigs.mjs';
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

const selectedName = (viewer) => viewer.role('textbox', 'Node name').inputValue();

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

test('a stroke is shown, saved, undone and redone, and weights are computed', async (context) => {
  const { points: rest } = tube();
  const viewer = await open(context, skinnedBar());
  await viewer.press('z', '3');
  await viewer.click('foot', 'treeitem');
  await viewer.role('slider', 'Strength').fill('1');
  await viewer.press(']', ']', ']', ']');
  const { head, tail } = await viewer.bone('knee');
  const beside = { x: head.x + 14, y: between(head, tail).y };
  const isHot = async () => {
    const [red, , blue] = await viewer.colorAt(beside);
    return red > blue;
  };
  assert.equal(await isHot(), false);

  await viewer.drag(head, tail);
  assert.equal(await viewer.page.locator('.brush polygon').count(), 1);
  assert.equal(await isHot(), true);
  const painted = weightsOf(await viewer.save());
  painted.forEach(([hip, knee, foot], i) => {
    const [x, y, z] = rest[i];
    assertClose([hip + foot, knee], [1, 0]);
    // The stroke ran up the front from 1 to 2, with a radius of about 0.31.
    assert.ok(foot === 0 || (y > 0.5 && y < 2.5 && z > -0.1), `weight at ${rest[i]}`);
    assert.ok(foot > 0.99 || !(x === 0 && z > 0 && y > 1 && y < 2), `${foot} at ${rest[i]}`);
  });

  await viewer.click('Undo');
  assert.equal(await isHot(), false);
  assertClose(weightsOf(await viewer.save()), rest.map(() => [1, 0, 0]), 0);
  await viewer.click('Redo');
  assertClose(weightsOf(await viewer.save()), painted, 0);

  await viewer.click('Compute for all bones');
  const computed = weightsOf(await viewer.save());
  assert.ok(rest.every(([, y], i) => y % 1 !== 0.5 || computed[i][Math.floor(y)] > 0.7));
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
  assert.equal(await selectedName(viewer), markup);
  assert.equal(await viewer.role('slider', markup).count(), 1);
  assert.equal(await viewer.role('option', markup).count(), 1);
  assert.equal(await viewer.page.locator('img, b, i').count(), 0);
  assert.equal(await viewer.page.title(), '<i>.glb – Meshwright');

  assert.ok(await viewer.role('treeitem').count() < 40);
  await viewer.press('End', 'ArrowUp');
  assert.equal(await selectedName(viewer), 'crate498');
  await viewer.role('searchbox').fill('crate12');
  assert.equal(await viewer.role('treeitem').count(), 11);
});

test('typing in a list finds a name, and runs no shortcut', async (context) => {
  const gltf = scene(box('anvil', [0, 0, 0]), box('wagon', [2, 0, 0]), box('wheel 2', [4, 0, 0]));
  gltf.clip({ name: 'wave', values: [0, 0, 0, 1, 0, 0] });
  const viewer = await open(context, gltf);
  const wireframe = () => viewer.role('button', 'Wireframe').getAttribute('aria-pressed');
  // Letters are one name only if they come within a second, so the page's clock stands still.
  await viewer.page.evaluate(() => {
    Object.defineProperty(globalThis.KeyboardEvent.prototype, 'timeStamp',
      { value: 0, configurable: true });
  });
  await viewer.click('anvil', 'treeitem');
  await viewer.press('w', 'a', 'Backspace', 'h', 'e', 'e', 'l', 'Space', '2');
  await viewer.page.evaluate(() => delete globalThis.KeyboardEvent.prototype.timeStamp);
  assert.equal(await selectedName(viewer), 'wheel 2');
  assert.equal(await viewer.role('treeitem').count(), 3);
  assert.equal(await viewer.role('button', 'Play').count(), 1);

  await viewer.role('combobox', 'Clip').focus();
  await viewer.press('w');
  assert.equal(await viewer.role('textbox', 'Clip name').inputValue(), 'wave');
  assert.equal(await wireframe(), 'false');
});

test('keys orbit, pan and zoom', async (context) => {
  const viewer = await open(context, skinnedBar());
  await viewer.press('z', '2');
  const { head, tail } = await viewer.bone('knee');
  const height = async () => {
    const bone = await viewer.bone('knee');
    return bone.head.y - bone.tail.y;
  };
  await viewer.press('+');
  assertClose(await height(), 1.2 * (head.y - tail.y), 0.5);
  await viewer.press('-', 'Shift+ArrowRight');
  assertClose((await viewer.bone('knee')).head.x, head.x + 24, 0.5);
  // Five steps of 0.192 radians look down on the bone, which is at the middle of the view.
  await viewer.press('Shift+ArrowLeft', ...Array(5).fill('ArrowDown'));
  assertClose(await height(), Math.cos(0.96) * (head.y - tail.y), 2);
});

test('nothing in the header overlaps on a narrow window', async (context) => {
  const viewer = await open(context, cube());
  await viewer.drop('a model with a long and descriptive name.glb', cube().toGlb());
  await viewer.click('Centre');
  for (const width of [1080, 720, 360]) {
    await viewer.page.setViewportSize({ width, height: 400 });
    const boxes = await viewer.page.locator('header :is(h1, .tag, button)')
      .evaluateAll((parts) => parts.map((part) => part.getBoundingClientRect().toJSON()));
    const overlap = (a, b) => (
      a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom);
    boxes.forEach((one, i) => {
      assert.ok(one.left >= 0 && one.right <= width && one.width > 20, `part ${i} at ${width}`);
      assert.ok(!boxes.slice(0, i).some((other) => overlap(one, other)), `part ${i} at ${width}`);
    });
  }
});

test('Position follows the clip, Size is of the vertices, and hidden nodes are marked',
  async (context) => {
    // Turned by 45°, the triangle is √2 wide and √½ high. Its turned box would be √2 high.
    const gltf = mesh([0, 0, 0, 1, 0, 0, 0, 1, 0]);
    const extensions = { KHR_node_visibility: { visible: false } };
    gltf.json.extensionsUsed = ['KHR_node_visibility'];
    gltf.json.nodes = [
      { name: 'sail', mesh: 0, rotation: turn([0, 0, 1], Math.PI / 4) },
      { name: 'ghost', extensions, children: [2] },
      { name: 'hat', mesh: 0 },
    ];
    gltf.json.scenes[0].nodes = [0, 1];
    gltf.clip({ name: 'slide', times: [0, 2], values: [0, 0, 0, 8, 0, 0] });
    const viewer = await open(context, gltf);
    await viewer.click('sail', 'treeitem');
    assert.equal(await viewer.figure('Selection', 'Size'), '1.41 × 0.707 × 0 m');
    await viewer.role('combobox', 'Clip').selectOption('slide');
    await viewer.role('slider', 'Time').fill('0.5');
    await viewer.idle();
    assert.equal(await viewer.figure('Selection', 'Position'), '2, 0, 0');

    const marked = viewer.page.locator('[role=treeitem]:has([title=Hidden]:visible)');
    assert.deepEqual(await marked.allTextContents(), ['ghost', 'hat']);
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

test('a compressed model has its stored size as Before, and the codec has a reason',
  async (context) => {
    const { positions, indices } = sheet(41);
    const viewer = await open(context, mesh(positions, indices));
    viewer.folder.run(['optimize', 'in.glb', 'small.glb', '--compress', 'meshopt']);
    await viewer.openFiles(viewer.folder.path('small.glb'));
    await viewer.click('Optimise');
    await viewer.click('Optimise and compare');
    const text = await viewer.role('row', /Geometry/).getByRole('cell').first().textContent();
    const bytes = parseFloat(text) * (text.endsWith('kB') ? 1000 : 1);
    assert.ok(bytes < viewer.folder.read('small.glb').length, text);
    assert.match(await viewer.page.locator('.reasons').textContent(), /download/);
  });

test('a morph moved after optimising is in the download, with KTX2', async (context) => {
  const viewer = await open(context, addMorph(flag(), 'rise', [0, 2, 0]));
  await viewer.click('Optimise');
  await viewer.role('combobox', 'Images').selectOption('ktx2');
  await viewer.click('Optimise and compare');
  const { json } = await viewer.folder.load(await viewer.download('Download optimised'));
  assert.equal(json.images[0].mimeType, 'image/ktx2');

  await viewer.role('combobox', 'Images').selectOption('keep');
  await viewer.click('Optimise and compare');
  await viewer.click('Inspect');
  await viewer.role('slider', 'rise').fill('0.5');
  await viewer.click('Optimise');
  const saved = viewer.folder.read(await viewer.download('Download optimised'));
  const heights = (await viewer.inThree(saved)).points.map(([, y]) => y);
  assertClose([Math.min(...heights), Math.max(...heights)], [1, 2], 1e-3);
});

test('the warnings of a save are in its dialog, and not in Inspect', async (context) => {
  const viewer = await open(context, flag());
  await viewer.click('Save');
  await viewer.role('radio', '.stl').check();
  await viewer.download('Download');
  assert.match(await viewer.role('dialog').getByRole('list').textContent(), /material|UV/i);
  await viewer.click('Close');
  assert.equal(await viewer.role('list', 'Warnings').count(), 0);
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
