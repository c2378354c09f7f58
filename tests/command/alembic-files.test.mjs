import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { LISTED, archiveGroups, encodeArchive, encodeOgawa } from './support/alembic-encode.mjs';
import {
  CLOCKWISE, OPS, array, convertCache, leftEdges, link, mesh, polygons, pose, shifted, slider,
  xform,
} from './support/alembic.mjs';
import { refusal } from './support/plain.mjs';
import { Folder } from './support/run.mjs';

const refused = (contents) => refusal('in.abc', contents);

test('a file is known as Alembic by its content, and names its writer', () => {
  const folder = new Folder({ 'in.dat': encodeArchive([mesh()]) });
  const { format, generator, counts } = JSON.parse(folder.run(['info', 'in.dat', '--json']).stdout);
  assert.deepEqual([format, generator, counts.triangles], ['abc', 'Tests', 1]);
});

test('HDF5 is refused by name, with how to save it again', () => {
  const message = refused(Buffer.from('\x89HDF\r\n\x1a\n'.padEnd(100, '\0'), 'latin1'));
  assert.match(message, /in\.abc: byte 0: this is HDF5.*export it again as Ogawa/);
});

test('long names, long metadata and wide counts are read', async () => {
  const name = `naïve ${'n'.repeat(300)}`;
  const metadata = { note: 'm'.repeat(70000) };
  const shape = mesh({ P: array('f32', 3, [shifted(4)], { metadata }) }, { name });
  Object.assign(shape.metadata, metadata);
  const model = await convertCache([shape]);
  assert.deepEqual(leftEdges(model), [4]);
  assert.equal(model.json.nodes[0].name, name);
});

for (const pod of ['bool', 'u8', 'i8', 'u16', 'i16', 'u32', 'i32', 'u64', 'i64', 'f32', 'f64']) {
  test(`array and scalar samples of ${pod} are read`, async () => {
    const place = slider('place', [1], { children: [mesh({ P: array(pod, 3, [CLOCKWISE]) })] });
    place.properties['.xform'].members['.vals'].pod = pod;
    assert.deepEqual(leftEdges(await convertCache([place])), [1]);
  });
}

test('strings of both widths are passed over, with a warning', async () => {
  const members = { a: array('string', 1, [[65, 0]]), b: array('wide', 1, [[0x1f600, 0]]) };
  const model = await convertCache([mesh({ '.arbGeomParams': { members } })]);
  assert.deepEqual(leftEdges(model), [0]);
  assert.match(model.stderr, /"a" of "shape" has no place in glTF \(and 1 more/);
});

test('a file that is unfinished, newer or cut short is refused with the byte', () => {
  const file = encodeArchive([slider('place', [0, 1])]);
  assert.match(refused(Buffer.from(file).fill(0, 5, 6)), /byte 5: .* did not finish/);
  assert.match(refused(Buffer.from(file).fill(2, 7, 8)), /byte 6: this is Ogawa version 2/);
  for (const size of [6, 15, 16, 30, 100, file.length >> 1, file.length - 1]) {
    assert.match(refused(file.subarray(0, size)), /in\.abc: byte \d+: /);
  }
});

test('a size past the end of the file is refused at its own byte', () => {
  const file = encodeArchive([mesh()]);
  file.writeBigUInt64LE(1n << 60n, 16);
  assert.match(refused(file), /byte 16: a group of size \d+ runs past the end/);
});

test('a corner that is no point is refused at its own byte', () => {
  const file = encodeArchive([mesh(polygons([CLOCKWISE, [[0, 1, 0x7654321]]]))]);
  const at = file.indexOf(Buffer.from([0x21, 0x43, 0x65, 0x07]));
  assert.match(refused(file), new RegExp(`byte ${at}: corner 2 of "shape" is not one of its 3`));
});

const moving = (more) => mesh({ P: array('f32', 3, [0, 1, 2].map(shifted), more) });

for (const [cause, objects, samplings] of [
  ['needs more than the 3 corners', [mesh({ '.faceCounts': array('i32', 1, [[4]]) })]],
  ['needs more than the 3 corners', [mesh({ '.faceCounts': array('i32', 1, [[-3]]) })]],
  ['fewer samples than it claims', [moving({ claimed: 4e9 })]],
  ['sampling that does not exist', [moving({ sampling: 1 })]],
  ['more samples than times', [moving({ sampling: 1 })], [{ period: LISTED, times: [0, 1] }]],
  ['do not rise', [moving({ sampling: 1 })], [{ period: LISTED, times: [0, 2, 1] }]],
  ['are too large', [moving({ sampling: 1 })], [{ period: 1e200, times: [0] }]],
  ['is unknown or lacks its values', [xform('place', [OPS.matrix], [[1, 2, 3]])]],
  ['is unknown or lacks its values', [xform('place', [0x70], [[1, 2, 3]])]],
  ['is of no object', [link('copy', '/nothing')]],
  ['leads round a loop', [link('a', '/b'), link('b', '/a')]],
  ['leads round a loop', [slider('a', [0], { children: [link('b', '/a')] })]],
]) {
  test(`damage is refused with the byte: ${cause}`, () => {
    assert.match(refused(encodeArchive(objects, samplings)), new RegExp(`byte \\d+: .*${cause}`));
  });
}

test('a group that contains itself is refused', () => {
  const root = archiveGroups([{ name: 'a' }]);
  const top = root[2];
  top[1] = top;
  assert.match(refused(encodeOgawa(root)), /byte \d+: .* loop or multiply/);
});

test('groups that double at each of 60 levels are refused', () => {
  const root = archiveGroups([{ name: 'a' }, { name: 'b' }]);
  for (let level = 0; level < 60; level++) {
    root[2] = [[], root[2], root[2], root[2].at(-1)];
  }
  assert.match(refused(encodeOgawa(root)), /byte \d+: .* loop or multiply/);
});

test('instances that double at each of 60 levels are refused', () => {
  const levels = Array.from({ length: 60 }, (_, i) => (
    { name: `${i}`, children: ['a', 'b'].map((name) => link(name, `/${i + 1}`)) }));
  assert.match(refused(encodeArchive([...levels, mesh({}, { name: '60' })])), /instances multiply/);
});

test('properties that nest too deeply are refused', () => {
  let members = {};
  for (let level = 0; level < 300; level++) {
    members = { inner: { members } };
  }
  assert.match(refused(encodeArchive([mesh(members)])), /byte \d+: properties nest deeper/);
});

test('a pose or a part reads no other samples, so damage to those goes unnoticed', async () => {
  const places = [10, 11, 12, 13, 14, 15];
  const file = encodeArchive([mesh({ P: array('f32', 3, places.map(shifted)) })]);
  for (const x of [10, 11, 14, 15]) {
    const sizeAt = file.indexOf(Buffer.from(Float32Array.from(shifted(x)).buffer)) - 24;
    file.writeBigUInt64LE(1n << 50n, sizeAt);
  }
  assert.match(refused(file), /runs past the end/);
  const folder = new Folder({ 'in.abc': file });
  assert.deepEqual(leftEdges(await pose(folder, 'in.abc', 2.5)), [12.5]);
  folder.run(['convert', 'in.abc', 'out.glb', '--from', '2', '--to', '3']);
  assert.deepEqual(leftEdges(await folder.load('out.glb')), [12]);
});

test('a cache may be larger than the limit for other files', async () => {
  const folder = new Folder({ 'in.abc': encodeArchive([slider('place', [0, 4])]) });
  fs.truncateSync(folder.path('in.abc'), 17 * 2 ** 30); // a hole, which takes no room
  assert.deepEqual(leftEdges(await pose(folder, 'in.abc', 1)), [4]);
});
