// Our MikkTSpace against the reference code, which npm's `mikktspace` wraps.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import test from 'node:test';
import { Gltf } from './support/builder.mjs';
import { readAccessor } from './support/reader.mjs';
import { assertClose, transform } from './support/run.mjs';
import { seeded } from './support/samples.mjs';

const { generateTangents } = createRequire(import.meta.url)('mikktspace');

const SIZE = 12;

/** A bumpy sheet with leaning normals. `mapping` gives the UV of a column and a row. */
function sheet(mapping) {
  const random = seeded(5);
  const shake = (amount) => amount * (2 * random() - 1);
  const vertices = [];
  const indices = [];
  for (let row = 0; row <= SIZE; row++) {
    for (let column = 0; column <= SIZE; column++) {
      const lean = [shake(0.4), shake(0.4), 1];
      const at = vertices.push({
        position: [column + shake(0.3), row + shake(0.3), shake(0.4)],
        normal: lean.map((value) => value / Math.hypot(...lean)),
        uv: mapping(column, row, shake),
      }) - 1;
      if (row < SIZE && column < SIZE) {
        indices.push(at, at + 1, at + SIZE + 2, at, at + SIZE + 2, at + SIZE + 1);
      }
    }
  }
  return { vertices, indices };
}

/** Each part is `vertices` and `indices`. The UVs go in this set, after ones of zeros. */
function build(parts, set) {
  const gltf = new Gltf();
  const primitives = parts.map(({ vertices, indices }) => {
    const accessor = (type, read) => gltf.accessor(type, vertices.flatMap(read));
    const attributes = {
      POSITION: accessor('VEC3', ({ position }) => position),
      NORMAL: accessor('VEC3', ({ normal }) => normal),
    };
    for (let i = 0; i <= set; i++) {
      attributes[`TEXCOORD_${i}`] = accessor('VEC2', ({ uv }) => (i === set ? uv : [0, 0]));
    }
    return { attributes, indices: gltf.accessor('SCALAR', Uint16Array.from(indices)) };
  });
  gltf.add('scenes', { nodes: [] });
  gltf.addRoot({ mesh: gltf.add('meshes', { primitives }) });
  return gltf;
}

function corners(model, name) {
  return model.json.meshes[0].primitives.flatMap(({ attributes, indices }) => {
    const values = readAccessor(model, attributes[name]);
    return indices === undefined ? values : readAccessor(model, indices).map(([i]) => values[i]);
  });
}

async function compare(parts, set = 0) {
  const input = build(parts, set);
  const output = await transform('mesh', input, '--tangents', String(set));
  const names = ['POSITION', 'NORMAL', `TEXCOORD_${set}`];
  names.forEach((name) => assert.deepEqual(corners(output, name), corners(input, name)));
  const arrays = names.map((name) => Float32Array.from(corners(input, name).flat()));

  // The reference has v rising up the image, and glTF has it rising down.
  const expected = [...generateTangents(...arrays)].map((x, i) => (i % 4 === 3 ? -x : x));
  assertClose(corners(output, 'TANGENT'), expected, 2e-4);
  return output;
}

const shaken = (column, row, shake) => [column + shake(0.2), shake(0.2) - row];

test('a plain mapping agrees with the reference, and splits nothing', async () => {
  const { json } = await compare([sheet(shaken)]);
  const { TANGENT } = json.meshes[0].primitives[0].attributes;
  assert.equal(json.accessors[TANGENT].count, (SIZE + 1) ** 2);
});

test('mirrored islands in the second set agree', async () => {
  await compare([sheet((column, row) => [Math.abs(column - 5), Math.abs(row - 7)])], 1);
});

test('random UVs agree', async () => {
  await compare([sheet((column, row, shake) => [shake(1), shake(1)])]);
});

test('a strip with no area in the UVs takes its neighbours\' tangents', async () => {
  await compare([sheet((column, row) => [column > 4 ? column - 1 : column, -row])]);
});

test('loose triangles and separate parts are one surface', async () => {
  const { vertices, indices } = sheet(shaken);
  const loose = indices.slice(300).map((i) => vertices[i]);
  await compare([
    { vertices, indices: indices.slice(0, 300) },
    { vertices: loose, indices: [...loose.keys()] },
  ]);
});
