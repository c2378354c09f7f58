// Reads compressed glTF with glTF-Transform and the codecs' own decoders.
import assert from 'node:assert/strict';
import { Logger, NodeIO } from '@gltf-transform/core';
import { ALL_EXTENSIONS } from '@gltf-transform/extensions';
import draco from 'draco3dgltf';
import { MeshoptDecoder } from 'meshoptimizer';
import { applyMatrix } from './geometry.mjs';
import { transform } from './run.mjs';

export const CODECS = ['quantize', 'meshopt', 'draco'];

await MeshoptDecoder.ready;
const io = new NodeIO()
  .setLogger(new Logger(Logger.Verbosity.SILENT))
  .registerExtensions(ALL_EXTENSIONS)
  .registerDependencies({
    'draco3d.decoder': await draco.createDecoderModule(),
    'meshopt.decoder': MeshoptDecoder,
  });

export async function decode(file) {
  return (await io.read(file)).getRoot();
}

/** As `transform`, with the decoded document as `root`, and the report. */
export async function compress(command, gltf, codec, ...options) {
  const result = await transform(command, gltf, '--compress', codec, '--report', 'report.json',
    ...options);
  return { ...result, root: await decode(result.file), report: result.folder.json('report.json') };
}

export function elements(accessor) {
  return Array.from({ length: accessor.getCount() }, (_, i) => accessor.getElement(i, []));
}

/** The node that shows the mesh of the node with this name: itself, or its carrier. */
export function shower(root, name) {
  const node = root.listNodes().find((each) => each.getName() === name);
  assert.ok(node, `there is a node named ${name}`);
  return node.getMesh() ? node : node.listChildren().find((child) => child.getName() === '');
}

/** A part's vertices: each has its attributes by name, and `world` and `targets` in the world. */
export function vertices(root, name, part = 0) {
  const node = shower(root, name);
  const primitive = node.getMesh().listPrimitives()[part];
  const columns = primitive.listSemantics().map((key) =>
    [key, elements(primitive.getAttribute(key))]);
  const shifts = primitive.listTargets().map((target) => elements(target.getAttribute('POSITION')));
  const matrix = node.getWorldMatrix();
  return elements(primitive.getAttribute('POSITION')).map((local, i) => ({
    ...Object.fromEntries(columns.map(([key, values]) => [key, values[i]])),
    world: applyMatrix(matrix, local),
    targets: shifts.map((shift) => applyMatrix(matrix, local.map((x, k) => x + shift[i][k]))),
  }));
}

export function distance(a, b) {
  return Math.hypot(...a.map((x, i) => x - b[i]));
}

export function nearest(list, point) {
  return list.reduce((best, vertex) =>
    (distance(vertex.world, point) < distance(best.world, point) ? vertex : best));
}
