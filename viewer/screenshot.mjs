// Remakes docs/images/view.webp, with a model that it builds and the program rigs.
// Usage, once scripts/test has run: MESHWRIGHT_PROGRAM=build/meshwright node viewer/screenshot.mjs
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Line3, MathUtils, MeshBasicMaterial, Vector3 } from 'three';
import { MarchingCubes } from 'three/addons/objects/MarchingCubes.js';
import { launch } from '../tests/command/support/browser.mjs';
import { ViewerPage, between } from '../tests/command/support/page.mjs';
import { Folder } from '../tests/command/support/run.mjs';
import { mesh } from '../tests/command/support/samples.mjs';

const PICTURE = fileURLToPath(new URL('../docs/images/view.webp', import.meta.url));
const CELLS = 128;
const BLEND = 0.022;

/** Bones through points, each of which is x, y, z and the body's radius there. */
function limb(name, parent, points) {
  return points.slice(1).map((tail, i) => ({
    name: `${name}_${i + 1}`,
    parent: i > 0 ? `${name}_${i}` : parent,
    head: points[i].slice(0, 3),
    tail: tail.slice(0, 3),
    radii: [points[i][3], tail[3]],
  }));
}

function leg(name, parent, x, z) {
  return limb(name, parent,
    [[x, -0.12, 0.8 * z, 0.075], [x - 0.03, -0.29, z, 0.045], [x, -0.45, z, 0.05]]);
}

const HIP = [0.2, -0.08, 0, 0.14];
const CHEST = [-0.2, -0.05, 0, 0.13];
const BONES = [
  ...limb('spine', null, [HIP, [0, -0.06, 0, 0.175], CHEST]),
  ...limb('neck', 'spine_2',
    [CHEST, [-0.38, 0.08, 0, 0.065], [-0.46, 0.26, 0, 0.045], [-0.5, 0.44, 0, 0.038]]),
  ...limb('head', 'neck_3', [[-0.53, 0.48, 0, 0.058], [-0.66, 0.46, 0, 0.038]]),
  ...limb('tail', 'spine_1',
    [HIP, [0.44, -0.13, 0, 0.06], [0.66, -0.11, 0.02, 0.032], [0.86, 0.02, 0.06, 0.012]]),
  ...leg('front_left', 'spine_2', -0.18, 0.125),
  ...leg('front_right', 'spine_2', -0.2, -0.125),
  ...leg('hind_left', 'spine_1', 0.2, 0.125),
  ...leg('hind_right', 'spine_1', 0.18, -0.125),
];

/** The skin of the bones' cones, melted together, as loose triangles. */
function dinosaur() {
  const cones = BONES.map(({ head, tail, radii }) => (
    { axis: new Line3(new Vector3(...head), new Vector3(...tail)), radii }));
  const cubes = new MarchingCubes(CELLS, new MeshBasicMaterial(), false, false, 100_000);
  const [point, nearest] = [new Vector3(), new Vector3()];
  cubes.field.forEach((_, i) => {
    point.set(i % CELLS, Math.floor(i / CELLS) % CELLS, Math.floor(i / CELLS ** 2));
    point.multiplyScalar(2 / CELLS).subScalar(1);
    let nearness = 0;
    for (const { axis, radii } of cones) {
      const share = axis.closestPointToPointParameter(point, true);
      const distance = axis.at(share, nearest).distanceTo(point) - MathUtils.lerp(...radii, share);
      nearness += Math.exp(-distance / BLEND);
    }
    cubes.field[i] = BLEND * Math.log(nearness);
  });
  cubes.isolation = 0;
  cubes.update();
  const { index, attributes, drawRange } = cubes.geometry;
  const corners = [...index.array.subarray(0, drawRange.count)];
  const positionOf = (vertex) => [...point.fromBufferAttribute(attributes.position, vertex)];
  return mesh(corners.flatMap(positionOf));
}

test('the picture is remade', async (context) => {
  const bones = JSON.stringify({ bones: BONES }, ['bones', 'name', 'parent', 'head', 'tail']);
  const folder = new Folder({ 'loose.glb': dinosaur(), 'bones.json': bones });
  folder.run(['mesh', 'loose.glb', 'skin.glb', '--weld', '0.0001', '--normals', 'smooth']);
  folder.run(['rig', 'skin.glb', 'dinosaur.glb', '--skeleton', 'bones.json', '--sharpness', '2']);

  const browser = await launch();
  const viewer = await ViewerPage.start(context, browser,
    { viewport: { width: 1280, height: 720 }, deviceScaleFactor: 1.5 });
  context.after(() => browser.close());
  await viewer.openFiles(folder.path('dinosaur.glb'));
  const sky = await viewer.inCanvas(0.8, 0.1);
  await viewer.drag(sky, { x: sky.x + 135, y: sky.y - 8 });
  await viewer.press('3');
  await viewer.click('neck_2', 'treeitem');
  const { head, tail } = await viewer.bone('neck_2');
  const { x, y } = between(head, tail, -0.5);
  await viewer.page.mouse.move(x, y);
  await viewer.page.screenshot({ path: folder.path('view.png') });
  execFileSync('cwebp', ['-quiet', '-q', '92', folder.path('view.png'), '-o', PICTURE]);
});
