import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Fbx, convertFbx, doubles, integers, layer } from './support/fbx.mjs';
import { faceNormal, worldTriangles } from './support/geometry.mjs';
import { readAccessor } from './support/reader.mjs';
import { assertClose, assertSameColors } from './support/run.mjs';

// Two triangles hinged on the X axis: the first faces +Z, and the second +Y.
const HINGE_POINTS = [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1];
const HINGE_FACES = [[0, 1, 2], [1, 0, 3]];

function convertMesh(points, faces, layers = [], materials = []) {
  const fbx = new Fbx();
  const model = fbx.mesh('mesh', {}, { geometry: fbx.geometry(points, faces, layers) });
  materials.forEach((name) => fbx.material(model, name));
  return convertFbx(fbx);
}

function cornerValues(model, primitive, attribute) {
  const values = readAccessor(model, primitive.attributes[attribute]);
  return primitive.indices === undefined
    ? values
    : readAccessor(model, primitive.indices).map(([vertex]) => values[vertex]);
}

/** An attribute at each of the hinge's six corners, in the order that the FBX has them. */
function hingeCorners(model, attribute) {
  const [primitive] = model.json.meshes[0].primitives;
  const values = cornerValues(model, primitive, attribute);
  const points = cornerValues(model, primitive, 'POSITION')
    .map(([x, y, z]) => Math.round(x + 2 * y + 3 * z));
  return HINGE_FACES.flatMap((face) => {
    const start = 3 * Math.floor(points.indexOf(face[2]) / 3);
    return face.map((point) => values[points.indexOf(point, start)]);
  });
}

test('a concave polygon is covered once, whichever corner comes first', async () => {
  // A square of side 3 with a notch of 1 by 2.
  const outline = [[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]];
  const points = outline.flatMap(([x, y]) => [x, y, 0]);
  for (const first of [0, 2, 4]) {
    const face = outline.map((_, i) => (first + i) % outline.length);
    const triangles = worldTriangles(await convertMesh(points, [face]));
    const areas = triangles.map((triangle) => faceNormal(triangle)[2] / 2);
    assert.ok(areas.every((area) => area >= 0), `signed areas ${areas}`);
    assertClose(areas.reduce((sum, area) => sum + area), 7);
  }
});

const DIRECTIONS = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0.6, 0.8, 0], [0, 0.6, 0.8], [0.8, 0, 0.6]];

/** For each mapping, which of a layer's entries each of the hinge's corners takes. */
const MAPPINGS = {
  ByPolygonVertex: [0, 1, 2, 3, 4, 5],
  ByVertice: HINGE_FACES.flat(),
  ByPolygon: [0, 0, 0, 1, 1, 1],
  AllSame: [0, 0, 0, 0, 0, 0],
};

async function cornerNormals(element) {
  return hingeCorners(await convertMesh(HINGE_POINTS, HINGE_FACES, [element]), 'NORMAL');
}

for (const [mapping, entries] of Object.entries(MAPPINGS)) {
  const count = Math.max(...entries) + 1;

  test(`normals mapped ${mapping}, direct`, async () => {
    const data = [doubles('Normals', DIRECTIONS.slice(0, count).flat())];
    const normals = await cornerNormals(layer('Normal', mapping, 'Direct', data));
    assertClose(normals, entries.map((entry) => DIRECTIONS[entry]));
  });

  test(`normals mapped ${mapping}, indexed`, async () => {
    const indices = [4, 2, 5, 0, 2, 1].slice(0, count);
    const data = [doubles('Normals', DIRECTIONS.flat()), integers('NormalsIndex', indices)];
    const normals = await cornerNormals(layer('Normal', mapping, 'IndexToDirect', data));
    assertClose(normals, entries.map((entry) => DIRECTIONS[indices[entry]]));
  });
}

test('two UV sets keep their order, with V turned downward', async () => {
  const sets = [[0, 0, 1, 0, 1, 1, 0, 1], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.9]];
  const layers = sets.map((uvs, i) => layer('UV', 'ByVertice', 'Direct', [doubles('UV', uvs)], i));
  const model = await convertMesh(HINGE_POINTS, HINGE_FACES, layers);
  sets.forEach((uvs, set) => {
    const expected = HINGE_FACES.flat().map((point) => [uvs[2 * point], 1 - uvs[2 * point + 1]]);
    assertClose(hingeCorners(model, `TEXCOORD_${set}`), expected);
  });
});

test('each face takes the material that its slot names', async () => {
  const slots = layer('Material', 'ByPolygon', 'IndexToDirect', [integers('Materials', [1, 0])]);
  const model = await convertMesh(HINGE_POINTS, HINGE_FACES, [slots], ['floor', 'wall']);
  const facings = Object.fromEntries(model.json.meshes[0].primitives.map((primitive) => [
    model.json.materials[primitive.material].name,
    faceNormal(cornerValues(model, primitive, 'POSITION')),
  ]));
  assert.equal(worldTriangles(model).length, 2);
  assertClose([facings.wall, facings.floor], [[0, 0, 1], [0, 1, 0]]);
});

function normalsOfGroups(groups) {
  return cornerNormals(layer('Smoothing', 'ByPolygon', 'Direct', [integers('Smoothing', groups)]));
}

test('faces that share a smoothing group share normals along their edge', async () => {
  const between = [0, Math.SQRT1_2, Math.SQRT1_2];
  const expected = [between, between, [0, 0, 1], between, between, [0, 1, 0]];
  assertClose(await normalsOfGroups([0b011, 0b110]), expected);
});

test('faces with no smoothing group in common meet at a sharp edge', async () => {
  const expected = [[0, 0, 1], [0, 1, 0]].flatMap((normal) => [normal, normal, normal]);
  assertClose(await normalsOfGroups([0b001, 0b110]), expected);
});

test('colours by face reach each of its corners', async () => {
  const [red, blue] = [[1, 0, 0, 1], [0, 0, 1, 0.5]];
  const colors = layer('Color', 'ByPolygon', 'Direct', [doubles('Colors', [...red, ...blue])]);
  const model = await convertMesh(HINGE_POINTS, HINGE_FACES, [colors]);
  assertSameColors(hingeCorners(model, 'COLOR_0'), [red, red, red, blue, blue, blue]);
});

test('a thousand meshes that repeat some arrays keep their own shapes and marks', async () => {
  const fbx = new Fbx();
  const sizes = Array.from({ length: 1100 }, (_, i) => 1 + (i % 300));
  sizes.forEach((size, i) => {
    const geometry = fbx.geometry([0, 0, 0, size, 0, 0, 0, 1, 0]);
    fbx.mesh(`mesh${i}`, { Visibility: i === 1050 ? 0 : 1 }, { geometry });
  });
  const model = await convertFbx(fbx.toBinary({ deflate: true }));
  assertClose(worldTriangles(model).map((triangle) => faceNormal(triangle)[2]), sizes);
  assert.deepEqual(model.json.extensionsUsed, ['KHR_node_visibility']);
});

test('version 6 holds the mesh in its model, and links by name', async () => {
  const model = await convertFbx(`; FBX 6.1.0 project file
FBXHeaderExtension: {
  FBXVersion: 6100
}
Objects: {
  Model: "Model::sail", "Mesh" {
    Properties60: {
      Property: "Lcl Translation", "Lcl Translation", "A+",0,0,300
    }
    Vertices: 0,0,0,100,0,0
      ,0,200,0
    PolygonVertexIndex: 0,1,-3
  }
}
Connections: {
  Connect: "OO", "Model::sail", "Model::Scene"
}
`);
  assert.equal(model.json.nodes[0].name, 'sail');
  assertClose(worldTriangles(model), [[0, 0, 3], [1, 0, 3], [0, 2, 3]]);
});
