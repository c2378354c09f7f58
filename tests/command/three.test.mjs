// three.js must show an optimised model where its formulas put it, and as far off as was reported.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { AnimationMixer, Vector3 } from 'three';
import { dataUri } from './support/builder.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { IDENTITY, addTexture, mesh, png, sheet, translation } from './support/samples.mjs';
import { loadInThree } from './support/three.mjs';

const EXTENSIONS = {
  none: undefined,
  quantize: 'KHR_mesh_quantization',
  meshopt: 'EXT_meshopt_compression',
  draco: 'KHR_draco_mesh_compression',
  'meshopt-khr': 'KHR_meshopt_compression',
};
const [TOLERANCE, MOTION_TOLERANCE] = [0.0005, 0.002];

/** What is lost to floats, and to three.js's shortcut for short arcs. */
const NOISE = 1e-5;

const range = (count) => [...Array(count).keys()];
const vector = (x, y, z) => new Vector3(x, y, z);
const flat = (vectors) => vectors.flatMap((v) => v.toArray());

// The clip has keys at 30 a second, with straight lines between them.
const [RATE, SECONDS] = [30, 2];
const KEY_TIMES = range(RATE * SECONDS + 1).map((key) => key / RATE);
const KEYS_AND_MIDDLES = range(2 * RATE * SECONDS + 1).map((half) => half / (2 * RATE));

function keyed(formula) {
  return (time) => {
    const key = Math.floor(time * RATE);
    const share = time * RATE - key;
    return (1 - share) * formula(key / RATE) + share * formula((key + 1) / RATE);
  };
}

const bend = keyed((time) => 0.9 * Math.sin(Math.PI * time));
const MORPHS = {
  bulge: {
    weight: keyed((time) => Math.sin(1.5 * time) ** 2),
    shift: (p) => vector(p.x, 0, p.z).multiplyScalar(0.4 * Math.sin(p.y * Math.PI / 2)),
  },
  ripple: {
    weight: keyed((time) => time * time / 4),
    shift: (p) => vector(0.1 * Math.sin(5 * p.y), 0, 0.2 * p.x * p.y),
  },
};

const ELBOW = vector(0, 1, 0);

function turnWithElbow(point, time) {
  return point.clone().sub(ELBOW).applyAxisAngle(vector(0, 0, 1), bend(time)).add(ELBOW);
}

// The arm is a six-sided tube. Each side has its own normal and its own patch of UVs, and the UVs
// tell which vertex is which, however they are reordered.
const [SIDES, SIDE_COLUMNS, RINGS] = [6, 9, 49];
const COLUMNS = SIDES * SIDE_COLUMNS;

function outwards(side) {
  const angle = 0.2 + 2 * Math.PI * side / SIDES;
  return vector(Math.sin(angle), 0, Math.cos(angle));
}

const ARM = range(RINGS * COLUMNS).map((index) => {
  const [ring, column] = [Math.floor(index / COLUMNS), index % COLUMNS];
  const side = Math.floor(column / SIDE_COLUMNS);
  const across = (column % SIDE_COLUMNS) / (SIDE_COLUMNS - 1);
  const y = 2 * ring / (RINGS - 1);
  return {
    rest: outwards(side).lerp(outwards(side + 1), across).multiplyScalar(0.3).setY(y),
    normal: outwards(side + 0.5),
    uv: [column / (COLUMNS - 1), ring / (RINGS - 1)],
    elbowWeight: Math.min(Math.max((y - 0.6) / 0.77, 0), 1),
    startsQuad: across < 1 && ring + 1 < RINGS,
  };
});

const quad = (i) => [i, i + 1, i + COLUMNS, i + 1, i + COLUMNS + 1, i + COLUMNS];
const ARM_CORNERS = ARM.flatMap(({ startsQuad }, i) => (startsQuad ? quad(i) : []));

function armPlace(index, start, time) {
  const point = start.clone();
  for (const { weight, shift } of Object.values(MORPHS)) {
    point.addScaledVector(shift(ARM[index].rest), weight(time));
  }
  return point.lerp(turnWithElbow(point, time), ARM[index].elbowWeight);
}

const FLAG = { ...sheet(12), scale: 0.04, translation: [0.4, 0.7, 0.1] };
const WIRE = range(40).map((i) => vector(0.6 * Math.cos(i / 3), i / 20, 0.6 * Math.sin(i / 3)));
const SPARKS = range(50).map((i) => vector(Math.sin(7 * i), 2 + Math.cos(3 * i) / 4, i / 99));

/** Where each vertex is in the world as stored, and where one that starts at `start` goes. */
const PARTS = {
  arm: { rest: ARM.map(({ rest }) => rest), place: armPlace },
  flag: {
    rest: range(FLAG.positions.length / 3).map((i) => vector().fromArray(FLAG.positions, 3 * i)
      .multiplyScalar(FLAG.scale).add(vector(...FLAG.translation)).add(ELBOW)),
    place: (_, start, time) => turnWithElbow(start, time),
  },
  wire: { rest: WIRE, place: (_, start) => start },
  sparks: { rest: SPARKS, place: (_, start) => start },
};

function buildArm() {
  const gltf = mesh(flat(PARTS.arm.rest), ARM_CORNERS);
  addTexture(gltf, { uri: dataUri(png(256, 256), 'image/png') });
  gltf.json.materials[0].name = 'sleeve';
  gltf.attribute('NORMAL', 'VEC3', flat(ARM.map(({ normal }) => normal)));
  gltf.attribute('TEXCOORD_0', 'VEC2', ARM.flatMap(({ uv }) => uv));
  gltf.attribute('JOINTS_0', 'VEC4', Uint8Array.from(ARM.flatMap(() => [0, 1, 0, 0])));
  gltf.attribute('WEIGHTS_0', 'VEC4', ARM.flatMap(({ elbowWeight: w }) => [1 - w, w, 0, 0]));
  gltf.primitive.targets = Object.values(MORPHS)
    .map(({ shift }) => ({ POSITION: gltf.accessor('VEC3', flat(PARTS.arm.rest.map(shift))) }));
  gltf.json.meshes[0].extras = { targetNames: Object.keys(MORPHS) };

  gltf.addRoot({ name: 'shoulder', children: [2] });
  gltf.add('nodes', { name: 'elbow', translation: ELBOW.toArray() });
  const inverseBindMatrices = gltf.accessor('MAT4', [...IDENTITY, ...translation(0, -1, 0)]);
  const skin = gltf.add('skins', { joints: [1, 2], inverseBindMatrices });
  Object.assign(gltf.json.nodes[0], { name: 'arm', skin });
  return gltf;
}

function addClip(gltf) {
  const turn = (time) => [0, 0, Math.sin(bend(time) / 2), Math.cos(bend(time) / 2)];
  const weights = (time) => Object.values(MORPHS).map(({ weight }) => weight(time));
  const { samplers, channels } = gltf.clip({
    name: 'wave', node: 2, path: 'rotation', times: KEY_TIMES, values: KEY_TIMES.flatMap(turn),
  });
  const output = gltf.accessor('SCALAR', KEY_TIMES.flatMap(weights));
  samplers.push({ input: samplers[0].input, output });
  channels.push({ sampler: 1, target: { node: 0, path: 'weights' } });
}

function buildModel() {
  const gltf = buildArm();
  const addMesh = (positions, members) => gltf.add('meshes', {
    primitives: [{ attributes: { POSITION: gltf.accessor('VEC3', positions) }, ...members }],
  });
  const cloth = addMesh(FLAG.positions, {
    indices: gltf.accessor('SCALAR', Uint16Array.from(FLAG.indices)),
    material: gltf.add('materials', { name: 'cloth', doubleSided: true }),
  });
  gltf.json.nodes[2].children = [gltf.add('nodes', {
    name: 'flag', mesh: cloth, translation: FLAG.translation, scale: Array(3).fill(FLAG.scale),
  })];
  gltf.addRoot({ name: 'wire', mesh: addMesh(flat(WIRE), { mode: 3 }) });
  gltf.addRoot({ name: 'sparks', mesh: addMesh(flat(SPARKS), { mode: 0 }) });
  addClip(gltf);
  return gltf;
}

/** What a node draws: itself, or a child that was added to carry its geometry. */
function drawnBy(scene, name) {
  const node = scene.getObjectByName(name);
  return [node, ...node.children].find((object) => object.geometry !== undefined);
}

function worldPositions(object) {
  const { position } = object.geometry.attributes;
  return range(position.count).map((i) => (object.isMesh
    ? object.getVertexPosition(i, vector())
    : vector().fromBufferAttribute(position, i)).applyMatrix4(object.matrixWorld));
}

/** For each vertex of the object, the number that it had in the part. */
function identify(object, part) {
  const { uv } = object.geometry.attributes;
  return worldPositions(object).map((point, i) => {
    if (part === PARTS.arm) {
      const ring = Math.round(uv.getY(i) * (RINGS - 1));
      return ring * COLUMNS + Math.round(uv.getX(i) * (COLUMNS - 1));
    }
    const distances = part.rest.map((rest) => rest.distanceTo(point));
    return distances.indexOf(Math.min(...distances));
  });
}

async function optimize(compression) {
  const folder = new Folder({ 'in.glb': buildModel() });
  folder.run([
    'optimize', 'in.glb', 'out.glb', '--compress', compression, '--report', 'report.json',
    '--tolerance', `${TOLERANCE}`, '--motion-tolerance', `${MOTION_TOLERANCE}`,
  ]);
  const { scene, animations, parser } = await loadInThree(folder.read('out.glb'));
  scene.updateMatrixWorld(true);
  const shown = Object.entries(PARTS).map(([name, part]) => {
    const object = drawnBy(scene, name);
    return { ...part, object, numbers: identify(object, part), stored: worldPositions(object) };
  });
  return { scene, animations, shown, json: parser.json, report: folder.json('report.json') };
}

function largest(shown, errorsOf) {
  return Math.max(...shown.flatMap(errorsOf));
}

/** Over the whole clip, with each vertex starting where three.js has it as stored. */
function motionError({ scene, animations, shown }) {
  const mixer = new AnimationMixer(scene);
  const action = mixer.clipAction(animations.find(({ name }) => name === 'wave')).play();
  action.paused = true;
  return Math.max(...KEYS_AND_MIDDLES.map((time) => {
    action.time = time;
    mixer.update(0);
    scene.updateMatrixWorld(true);
    return largest(shown, ({ object, numbers, stored, place }) => worldPositions(object)
      .map((point, i) => point.distanceTo(place(numbers[i], stored[i], time))));
  }));
}

/** Each triangle as text, starting from its lowest corner. */
function trianglesOf(corners) {
  return range(corners.length / 3).map((i) => {
    const triangle = corners.slice(3 * i, 3 * i + 3);
    const first = triangle.indexOf(Math.min(...triangle));
    return [...triangle.slice(first), ...triangle.slice(0, first)].join();
  }).sort();
}

for (const [compression, extension] of Object.entries(EXTENSIONS)) {
  const model = await optimize(compression);
  const { scene, animations, shown, json, report } = model;
  const [arm, flag, wire, sparks] = shown;

  describe(`three.js, with --compress ${compression}`, () => {
    test('is made to use that decoder', () => {
      assert.ok(extension ? json.extensionsRequired.includes(extension) : !json.extensionsRequired);
    });

    test('finds nodes, materials, clips and morph targets by name', () => {
      assert.equal(scene.getObjectByName('flag').parent.name, 'elbow');
      assert.equal(scene.getObjectByName('elbow').parent.name, 'shoulder');
      assert.deepEqual(arm.object.skeleton.bones.map(({ name }) => name), ['shoulder', 'elbow']);
      assert.deepEqual([arm, flag].map(({ object }) => object.material.name), ['sleeve', 'cloth']);
      assert.deepEqual(arm.object.morphTargetDictionary, { bulge: 0, ripple: 1 });
      assert.deepEqual(animations.map(({ name, duration }) => [name, duration]), [['wave', 2]]);
    });

    test('draws every vertex and triangle', () => {
      assert.ok(wire.object.isLine && sparks.object.isPoints);
      for (const { rest, numbers } of shown) {
        assert.deepEqual([...new Set(numbers)].sort((a, b) => a - b), range(rest.length));
      }
      for (const [{ object, numbers }, corners] of [[arm, ARM_CORNERS], [flag, FLAG.indices]]) {
        const drawn = Array.from(object.geometry.index.array, (vertex) => numbers[vertex]);
        assert.deepEqual(trianglesOf(drawn), trianglesOf(corners));
      }
    });

    test('has the stored pose within the tolerance, as reported', () => {
      const error = largest(shown, ({ rest, numbers, stored }) => stored
        .map((point, i) => point.distanceTo(rest[numbers[i]])));
      assert.ok(error <= (extension ? TOLERANCE : 0) + NOISE, `it is off by ${error}`);
      assertClose(report.position_error, error, 1e-6);
    });

    test('keeps hard edges, with normals as far off as reported', () => {
      const { normal } = arm.object.geometry.attributes;
      const error = Math.max(...arm.numbers
        .map((number, i) => vector().fromBufferAttribute(normal, i).angleTo(ARM[number].normal)));
      assert.ok(error < 0.03, `they are off by ${error} radians`);
      assertClose(report.normal_error_degrees * Math.PI / 180, error, NOISE);
    });

    test('plays the clip within the motion tolerance, as reported', () => {
      const error = motionError(model);
      assert.ok(error <= MOTION_TOLERANCE + NOISE, `it strays by ${error}`);
      assertClose(report.motion_error, error, NOISE);
    });
  });
}
