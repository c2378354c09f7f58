import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SHOW, assertRefused, collada, convertCollada, geometry } from './support/collada.mjs';
import { assertTriangle } from './support/fbx.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { SPELLINGS } from './support/plain.mjs';
import { Folder } from './support/run.mjs';

const POINTS = [[0.5, 0, 0], [1.25, 0, 0], [0, 1, -2.5]];
const FILE = collada({
  asset: '<unit meter="1.0"/>',
  geometries: geometry('mesh', { points: POINTS }),
  scene: `<node name="café &amp; bar">${SHOW}</node>`,
});

const WAYS = {
  ...Object.fromEntries(
    ['a byte-order mark', 'UTF-16', 'CRLF', 'CR', 'blank lines'].map((way) => [
      way,
      SPELLINGS[way],
    ]),
  ),
  'Latin-1': (text) => Buffer.from(text.replace('utf-8', 'ISO-8859-1'), 'latin1'),
  'padding at both ends': (text) => `\n \n${text}\0\0`,
  'decimal commas': (text) =>
    text.replace(/<asset>.*/s, (rest) => rest.replace(/(\d)\.(\d)/g, '$1,$2')),
  'a namespace prefix': (text) =>
    text.replace(/<(\/?)(\w)/g, '<$1c:$2').replace('xmlns', 'xmlns:c'),
  'comments and CDATA': (text) => text.replace('0 1 2', '0 <!-- 7 --><![CDATA[1]]> 2'),
  'a DOCTYPE that is never opened': (text) =>
    text.replace('<COLLADA', '<!DOCTYPE COLLADA SYSTEM "none.dtd">$&'),
};

for (const [way, respell] of Object.entries(WAYS)) {
  test(`a file with ${way} reads the same`, async () => {
    const model = await convertCollada(respell(FILE));
    assertTriangle(worldTriangles(model)[0], POINTS);
    assert.equal(model.json.nodes[0].name, 'café & bar');
  });
}

test('Collada is known by its content', () => {
  const folder = new Folder({ 'model.xml': SPELLINGS['UTF-16'](FILE) });
  folder.run(['convert', 'model.xml', 'out.gltf']);
  assert.equal(folder.json('out.gltf').meshes.length, 1);
});

test('entities are refused, whether inside the file or outside', () => {
  for (const doctype of [
    '[<!ENTITY a "0"><!ENTITY e "&a;&a;">]',
    '[<!ENTITY e SYSTEM "part.txt">]',
    'SYSTEM "part.dtd"',
  ]) {
    assertRefused(
      FILE.replace('<COLLADA', `<!DOCTYPE COLLADA ${doctype}>$&`).replace('<p>0', '<p>&e;'),
      /line \d+: entities/,
    );
  }
});

const DAMAGE = [
  [/<\/p>.*/s, '', /line 8: the file is cut short: it ends inside <p>/],
  ['</p>', '</q>', /line 8: the XML is damaged .*mismatched tag/],
  ['1.25', '\n\n1.2x', /line 7: "1.2x" in <float_array> is not a number/],
  ['1.25 0 0', '1.25,0,0', /line 5: .*comma/],
  ['1.25', '-1.#IND', /line 5: .*not finite/],
  ['0 1 2', '0 1 3', /line 8: corner 2 is at point 3, and the mesh has 3/],
  ['0 1 2', '0 1', /line 8: <triangles> has 2 corners/],
  ['"#mesh-points"', '"#gone"', /line 7: there is no <source> of numbers called "#gone"/],
  [SHOW, '<rotate>0 1 0</rotate>', /line 10: <rotate> needs 4 numbers, and has 3/],
  [/(<\/?)COLLADA/g, '$1svg', /line 2: this XML is <svg>/],
  [/^/, 'PK\x03\x04', /zip ends without its directory/],
];

for (const [part, damaged, message] of DAMAGE) {
  test(`damage is refused with ${message}`, () =>
    assertRefused(FILE.replace(part, damaged), message));
}
