// Zips and 3MF packages, by PKWARE's APPNOTE and the 3MF Core specification.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { crc32 } from './samples.mjs';

const ALL_ONES = 0xffffffff;

/** Little-endian numbers, each given as its size and its value. */
function record(...fields) {
  return Buffer.concat(fields.map(([size, value]) => {
    const bytes = Buffer.alloc(8);
    bytes.writeBigUInt64LE(BigInt(value));
    return bytes.subarray(0, size);
  }));
}

/**
 * `files` maps names to contents. `claims` maps names to what their headers should say instead:
 * `size`, `crc`, `flags`, `method`, `offset`, `packed` bytes, or the `name` as bytes.
 */
export function zip(files, { stored = false, zip64 = false, claims = {} } = {}) {
  const [members, directory] = [[], []];
  let end = 0;
  for (const [key, contents] of Object.entries(files)) {
    const data = Buffer.from(contents);
    const { name, packed, size, crc, flags, method, offset } = {
      name: Buffer.from(key), packed: stored ? data : deflateRawSync(data), size: data.length,
      crc: crc32(data), flags: 0, method: stored ? 0 : 8, offset: end, ...claims[key],
    };
    const wide = record([2, 1], [2, 24], [8, size], [8, packed.length], [8, offset]);
    const extra = zip64 ? wide : Buffer.alloc(0);
    const narrow = (value) => [4, zip64 ? ALL_ONES : value];
    const shared = record([2, 45], [2, flags], [2, method], [4, 0x210000], [4, crc],
      narrow(packed.length), narrow(size), [2, name.length], [2, extra.length]);
    members.push(Buffer.concat([record([4, 0x04034b50]), shared, name, extra, packed]));
    directory.push(Buffer.concat([record([4, 0x02014b50], [2, 45]), shared,
      record([2, 0], [4, 0], [4, 0], narrow(offset)), name, extra]));
    end += members.at(-1).length;
  }
  const list = Buffer.concat(directory);
  const count = [2, directory.length];
  return Buffer.concat([...members, list,
    record([4, 0x06054b50], [4, 0], count, count, [4, list.length], [4, end], [2, 0])]);
}

/** The members of a zip whose local headers have their sizes. */
export function unzip(bytes) {
  const files = {};
  for (let at = 0; bytes.readUInt32LE(at) === 0x04034b50;) {
    const nameEnd = at + 30 + bytes.readUInt16LE(at + 26);
    const start = nameEnd + bytes.readUInt16LE(at + 28);
    const packed = bytes.subarray(start, start + bytes.readUInt32LE(at + 18));
    const name = bytes.toString('utf8', at + 30, nameEnd);
    files[name] = bytes[at + 8] === 8 ? inflateRawSync(packed) : packed;
    at = start + packed.length;
  }
  return files;
}

const SCHEMAS = 'http://schemas.microsoft.com/3dmanufacturing';

export const model = (resources, items = '<item objectid="1"/>', attributes = 'unit="meter"') => (
  `<?xml version="1.0" encoding="UTF-8"?>
<model ${attributes} xmlns="${SCHEMAS}/core/2015/02" xmlns:m="${SCHEMAS}/material/2015/02"
 xmlns:p="${SCHEMAS}/production/2015/06">
<resources>${resources}</resources>
<build>${items}</build></model>`);

/** An object with the same triangle once for each of `triangles`, which are its attributes. */
export const object = (id, attributes = '', triangles = ['']) => (
  `<object id="${id}" ${attributes}><mesh><vertices>
<vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/><vertex x="0" y="2" z="3"/></vertices>
<triangles>${triangles.map((more) => `<triangle v1="0" v2="1" v3="2" ${more}/>`).join('')}
</triangles></mesh></object>`);

export const assembly = (id, ...components) => `<object id="${id}"><components>${
  components.map((attributes) => `<component ${attributes}/>`).join('')}</components></object>`;

export const parts = (main, others = {}, path = '3D/3dmodel.model') => ({
  '[Content_Types].xml': '<Types/>',
  '_rels/.rels': `<Relationships><Relationship Target="/${path}" Id="a"
 Type="${SCHEMAS}/2013/01/3dmodel"/></Relationships>`,
  [decodeURIComponent(path)]: main,
  ...others,
});

export const UV_GROUP = (id, texture) => `<m:texture2dgroup id="${id}" texid="${texture}">
<m:tex2coord u="0" v="0"/><m:tex2coord u="1" v="0"/><m:tex2coord u="0" v="0.75"/>
</m:texture2dgroup>`;

/** The parts of a package with a little of everything. */
export const everyPart = (image) => parts(model(`
<m:pbmetallicdisplayproperties id="9"><m:pbmetallic metallicness="1" roughness="0.5"/>
</m:pbmetallicdisplayproperties>
<basematerials id="2" displaypropertiesid="9"><base name="red" displaycolor="#FF000080"/>
</basematerials>
<m:colorgroup id="3"><m:color color="#00FF00"/><m:color color="#0000FF80"/></m:colorgroup>
<m:texture2d id="4" path="/3D/a.png" tilestyleu="mirror" filter="nearest"/>${UV_GROUP(5, 4)}
<m:multiproperties id="6" pids="2 3 5" blendmethods="mix multiply"><m:multi pindices="0 1 0"/>
<m:multi pindices="0 1 1"/></m:multiproperties>
<m:compositematerials id="7" matid="2" matindices="0 0"><m:composite values="0.5 0.5"/>
</m:compositematerials>
${object(8, 'pid="2" pindex="0"', ['', ...[3, 5, 6].map((id) => `pid="${id}" p1="0" p2="1" p3="0"`),
    'pid="7" p1="0"'])}
${assembly(1, 'objectid="8" transform="1 1 0 0 1 0 0 0 1 4 5 6"',
    'objectid="1" p:path="/3D/b.model"')}`), {
  '3D/a.png': image,
  '3D/b.model': model(object(1), ''),
  'Metadata/model_settings.config': `<config><object id="1"><metadata key="name" value="all"/>
<part id="8" subtype="normal_part"/></object></config>`,
});
