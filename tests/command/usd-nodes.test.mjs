import assert from 'node:assert/strict';
import { test } from 'node:test';
import { drawn, leftEdges, pose } from './support/alembic.mjs';
import { refusal } from './support/plain.mjs';
import { readAccessor } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';
import { CORNERS, convertStage, ops, stage, triangle } from './support/usd.mjs';

const names = (model) => model.json.nodes.map((node) => node.name);
const at = (x) => ops(['double3', 'translate', `(${x}, 0, 0)`]);
const posed = (model, time) => pose(model.folder, 'out.glb', time);
const duration = ({ json }) =>
  Math.max(...json.animations[0].samplers.map(({ input }) => json.accessors[input].max[0]));

test('Z up and the unit are applied, with no extra node', async () => {
  const placed = ops(['double3', 'translate', '(1, 2, 3)'], ['float', 'rotateZ', 90],
    ['float3', 'scale', '(2, 3, 4)']);
  const model = await convertStage(triangle('T', placed), { upAxis: 'Z', metersPerUnit: 0.5 });
  assert.deepEqual(names(model), ['T']);
  assertClose(drawn(model), [[[0.5, 1.5, -1], [0.5, 1.5, -2], [-1, 1.5, -1]]]);
});

test('a stage that states no unit is in centimetres', async () => {
  const model = await convertStage(triangle('T'), { metersPerUnit: undefined });
  assertClose(drawn(model), [CORNERS.map((point) => point.map((v) => v / 100))], 1e-9);
});

test('each op moves points as specified', async () => {
  const cases = [
    [[['float3', 'rotateXYZ', '(90, 90, 0)']], [[0, 0, 0], [0, 0, -1], [1, 0, 0]]],
    [[['float3', 'rotateZYX', '(90, 90, 0)']], [[0, 0, 0], [0, 1, 0], [0, 0, 1]]],
    [[['quatd', 'orient', '(0.5, 0.5, 0.5, 0.5)']], [[0, 0, 0], [0, 1, 0], [0, 0, 1]]],
    [[['half', 'translateY', 2], ['double', 'scaleX', 3]], [[0, 2, 0], [3, 2, 0], [0, 3, 0]]],
    [[['float3', 'translate:pivot', '(1, 0, 0)'], ['float', 'rotateZ', 180],
      '!invert!xformOp:translate:pivot'], [[2, 0, 0], [1, 0, 0], [2, -1, 0]]],
    [[['matrix4d', 'transform', '((1,0,0,0), (2,1,0,0), (0,0,1,0), (0,0,5,1))']],
      [[0, 0, 5], [1, 0, 5], [2, 1, 5]]],
    [[['float3', 'scale', '(2, 1, 1)'], ['float', 'rotateZ', 45]],
      [[0, 0, 0], [Math.SQRT2, Math.SQRT1_2, 0], [-Math.SQRT2, Math.SQRT1_2, 0]]],
  ];
  const model = await convertStage(
    cases.map(([stack], i) => triangle(`T${i}`, ops(...stack))).join(''));
  assertClose(drawn(model), cases.map(([, corners]) => corners));
  assert.deepEqual(names(model).filter((name) => name.endsWith('_shear')),
    ['T5_shear', 'T6_shear']);
});

test('a reset drops the parents, and a Scope has no transform', async () => {
  const free = triangle('Free', ops('!resetXformStack!', ['double', 'translateX', 1]));
  const model = await convertStage(
    `def Xform "Top" { ${at(10)} ${free} def Scope "S" { ${at(100)} ${triangle('Held')} } }`);
  assertClose(leftEdges(model), [1, 10]);
});

test('an op that is listed and missing is a warning', async () => {
  const model = await convertStage(
    triangle('T', ops('xformOp:translate', ['float', 'translateX', 2])));
  assertClose(leftEdges(model), [2]);
  assert.match(model.stderr, /\/T: the op "xformOp:translate"/);
});

test('only defined, visible prims that are meant for rendering are drawn', async () => {
  const model = await convertStage(`
    class Xform "Class" { ${triangle('A')} }
    over "Over" { ${triangle('B')} }
    def Xform "Off" (active = false) { ${triangle('C')} }
    def Xform "Hidden" { token visibility = "invisible"\n ${triangle('D')} }
    def Scope "Proxies" {
      uniform token purpose = "proxy"
      ${triangle('E')} ${triangle('F', 'uniform token purpose = "render"')}
    }
    def Scope "Looks" { def Material "M" {} }
    def Volume "Smoke" { ${triangle('G')} }`);
  assert.deepEqual(names(model), ['Proxies', 'F', 'Smoke', 'G']);
  for (const warning of [/\/Hidden is never visible/, /\/E: its purpose is proxy/, /type Volume/]) {
    assert.match(model.stderr, warning);
  }
});

test('display names and user properties are kept', async () => {
  const { json } = await convertStage(`def Xform "Door_001" (displayName = "Door \\"1\\"") {
    custom bool userProperties:locked = 1
    custom double3 userProperties:hinge = (1, 2, 3)
    custom string userProperties:key = "brass"
    custom string userProperties:blender:data_name = "Door"
  }`);
  assert.deepEqual(json.nodes,
    [{ name: 'Door "1"', extras: { hinge: [1, 2, 3], key: 'brass', locked: true } }]);
});

test('the clip covers the stated range, and holds samples past their ends', async () => {
  const moving = triangle('T', ops(['double', 'translateX', { 0: 0, 20: 20 }]));
  const range = { startTimeCode: 10, endTimeCode: 40, timeCodesPerSecond: 10 };
  const model = await convertStage(moving, range);
  assertClose([leftEdges(model), duration(model)], [10, 3]);
  assertClose(leftEdges(await posed(model, 0.5)), [15]);
  assertClose(leftEdges(await posed(model, 2)), [20]);

  const part = await convertStage(moving, range, '--from', '0.2', '--to', '0.7');
  assertClose([leftEdges(part), duration(part)], [12, 0.5]);
  assert.doesNotMatch(part.stderr, /warning/);
});

test('one frame with samples for motion blur has no clip', async () => {
  const model = await convertStage(
    triangle('T', ops(['double', 'translateX', { 0.75: 0, 1.25: 4 }])),
    { startTimeCode: 1, endTimeCode: 1 });
  assert.equal(model.json.animations, undefined);
  assertClose(leftEdges(model), [2]);
});

test('two samples can turn by over a revolution, about a pivot', async () => {
  const model = await convertStage(triangle('T',
    ops(['float', 'rotateZ', { 0: 0, 40: 400 }], ['float', 'translateX', 2])),
  { timeCodesPerSecond: 24 });
  for (const frame of [7, 31]) {
    const angle = frame * Math.PI / 18;
    assertClose(drawn(await posed(model, frame / 24))[0][1],
      [3 * Math.cos(angle), 3 * Math.sin(angle), 0], 1e-5);
  }
});

test('a scale that passes through 0 keeps its rotation, and needs two keys', async () => {
  const model = await convertStage(triangle('T',
    ops(['float', 'rotateZ', 90], ['float3', 'scale', { 0: '(0, 2, 1)', 4: '(4, -2, 1)' }])));
  const [{ input }, ...others] = model.json.animations[0].samplers;
  assert.deepEqual([readAccessor(model, input).flat(), others], [[0, 4], []]);
  assertClose(drawn(await posed(model, 1)), [[[0, 0, 0], [0, 1, 0], [-1, 0, 0]]]);
});

test('visibility steps, and an invisible ancestor hides all below it', async () => {
  const shown = (samples) => `token visibility.timeSamples = { ${samples} }\n`;
  const model = await convertStage(`def Xform "Top" {
    ${shown('0: "inherited", 3: "invisible"')}
    ${triangle('Early', at(1))}
    ${triangle('Late', at(2) + shown('0: "invisible", 1: "inherited"'))}
  }\n${triangle('Always')}`, { timeCodesPerSecond: 10 });
  assert.equal(model.json.extensionsUsed, undefined);
  for (const [time, edges] of [[0.09, [0, 1]], [0.1, [0, 1, 2]], [0.3, [0]]]) {
    assertClose(leftEdges(await posed(model, time)), edges);
  }
});

test('a spin that would take countless keys is refused', () => {
  const spinning = triangle('T', ops(['double', 'rotateZ', { 0: 0, 1e9: 1e14 }]));
  assert.match(refusal('in.usda', stage(spinning)), /in\.usda: \/T: .* the limit of 262144 keys/);
});

test('an animated stack of too many ops is refused', () => {
  const stack = ops(['double', 'rotateZ', { 0: 0, 1: 1 }], ...Array(64).fill('xformOp:rotateZ'));
  assert.match(refusal('in.usda', stage(triangle('T', stack))), /\/T: .* 65 ops, .* limit of 64/);
});

test('a shear that changes is right at frames between its samples', async () => {
  const model = await convertStage(triangle('T', ops(['float3', 'scale', '(2, 1, 1)'],
    ['float', 'rotateZ', 45], ['float3', 'scale:own', { 0: '(1, 1, 1)', 8: '(1, 5, 1)' }])),
  { timeCodesPerSecond: 24 });
  assertClose(drawn(await posed(model, 2 / 24))[0][2], [-2 * Math.SQRT2, Math.SQRT2, 0], 1e-5);
});

test('a fast swing follows its arc between frames', async () => {
  const model = await convertStage(triangle('T',
    ops(['float', 'rotateZ', { 0: 0, 4: 240 }], ['float', 'translateX', 2])),
  { timeCodesPerSecond: 24 });
  for (const frame of [0.5, 2.3]) {
    const angle = frame * Math.PI / 3;
    assertClose(drawn(await posed(model, frame / 24))[0][0],
      [2 * Math.cos(angle), 2 * Math.sin(angle), 0], 0.006);
  }
});

test('a matrix whose scale changes sign does not spin', async () => {
  const scaled = (y) => `((1,0,0,0), (0,${y},0,0), (0,0,1,0), (0,0,0,1))`;
  const model = await convertStage(
    triangle('T', ops(['matrix4d', 'transform', { 0: scaled(3), 1: scaled(-1), 2: scaled(-2) }])),
    { timeCodesPerSecond: 24 });
  assertClose(drawn(await posed(model, 0.5 / 24)), [CORNERS], 1e-5);
  assert.deepEqual(model.json.animations[0].channels.map(({ target }) => target.path), ['scale']);
});

test('angles that wrap round from one frame to the next take the short way', async () => {
  const model = await convertStage(triangle('T', ops(['float', 'rotateZ', { 0: 170, 1: -170 }])),
    { timeCodesPerSecond: 24 });
  assertClose(drawn(await posed(model, 0.5 / 24))[0][1], [-1, 0, 0], 1e-5);
});
