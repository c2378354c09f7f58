// Builds FBX 7 scenes from objects, properties and connections, and runs the program on them.
import { encodeAscii, encodeBinary, int32, objectName, record } from './fbx-encode.mjs';
import { worldTriangles } from './geometry.mjs';
import { Folder, assertClose } from './run.mjs';
import { TRIANGLE } from './samples.mjs';

const TICKS_IN_A_SECOND = 46186158000;
const ROOT = { id: 0n };

const KEY_FLAGS = { constant: 0x2, linear: 0x4, cubic: 0x408 };

/** The settings of 3ds Max and of most CAD programs. */
export const Z_UP = { UpAxis: int32(2), FrontAxis: int32(1), FrontAxisSign: int32(-1) };

function ticks(seconds) {
  return BigInt(Math.round(seconds * TICKS_IN_A_SECOND));
}

export function doubles(name, values) {
  return record(name, [Float64Array.from(values)]);
}

export function integers(name, values) {
  return record(name, [Int32Array.from(values)]);
}

function propertyType(value) {
  if (Array.isArray(value)) {
    return 'Vector3D';
  }
  return { number: 'double', string: 'KString', bigint: 'KTime' }[typeof value] ?? 'int';
}

/** The value of a property that the user added. */
export function userValue(type, values, flags = 'A+U') {
  return { row: [type, '', flags, ...values] };
}

function propertyList(properties) {
  const row = (value) => value.row ?? [propertyType(value), '', 'A', ...[value].flat()];
  const rows = Object.entries(properties)
    .map(([name, value]) => record('P', [name, ...row(value)]));
  return record('Properties70', [], rows);
}

/** A layer element, such as `layer('UV', 'ByVertice', 'Direct', [doubles('UV', ...)])`. */
export function layer(kind, mapping, reference, data, index = 0) {
  return record(`LayerElement${kind}`, [int32(index)], [
    record('MappingInformationType', [mapping]),
    record('ReferenceInformationType', [reference]),
    ...data,
  ]);
}

function layerLists(elements) {
  const indices = new Set(elements.map(({ values }) => values[0].int32));
  return [...indices].map((index) => {
    const members = elements.filter(({ values }) => values[0].int32 === index);
    return record('Layer', [int32(index)], members.map(({ name }) => record('LayerElement', [], [
      record('Type', [name]),
      record('TypedIndex', [int32(index)]),
    ])));
  });
}

/** A polygon's last corner is stored complemented. */
function cornerList(faces) {
  return faces.flatMap((face) => [...face.slice(0, -1), ~face.at(-1)]);
}

function curveRecords({ times, values, kind = 'linear', slopes = [0, 0] }) {
  return [
    record('KeyTime', [BigInt64Array.from(times, ticks)]),
    record('KeyValueFloat', [Float32Array.from(values)]),
    integers('KeyAttrFlags', [KEY_FLAGS[kind]]),
    record('KeyAttrDataFloat', [Float32Array.of(...slopes, 0, 0)]),
    integers('KeyAttrRefCount', [times.length]),
  ];
}

/** A scene that is in metres and Y up, as glTF is, unless `settings` say otherwise. */
export class Fbx {
  objects = [];
  connections = [];
  templates = [];
  application = 'Tests';

  constructor(settings = {}) {
    this.settings = { UnitScaleFactor: 100, ...settings };
  }

  add(type, name, subtype, { kind = type, properties = {}, children = [] } = {}) {
    const id = BigInt(1000 + this.objects.length);
    const values = [id, objectName(kind, name), subtype];
    const object = { id, ...record(type, values, [propertyList(properties), ...children]) };
    this.objects.push(object);
    return object;
  }

  /** Links to an object, or to one of its properties, and returns `source`. */
  connect(source, target, property = undefined) {
    const ends = [source.id, target.id];
    this.connections.push(record('C', property ? ['OP', ...ends, property] : ['OO', ...ends]));
    return source;
  }

  template(type, className, properties) {
    const template = record('PropertyTemplate', [className], [propertyList(properties)]);
    this.templates.push(record('ObjectType', [type], [template]));
  }

  /** InheritType 1 is the plain product of matrices. */
  model(name, properties = {}, { parent = ROOT, subtype = 'Null' } = {}) {
    const all = { InheritType: int32(1), ...properties };
    return this.connect(this.add('Model', name, subtype, { properties: all }), parent);
  }

  bone(name, properties = {}, parent = ROOT) {
    return this.model(name, properties, { parent, subtype: 'LimbNode' });
  }

  geometry(points = TRIANGLE, faces = [[0, 1, 2]], layers = []) {
    const children = [
      doubles('Vertices', points),
      integers('PolygonVertexIndex', cornerList(faces)),
      ...layers,
      ...layerLists(layers),
    ];
    return this.add('Geometry', 'geometry', 'Mesh', { children });
  }

  /** A model that shows `geometry`, which is a triangle by default. */
  mesh(name, properties = {}, { geometry = this.geometry(), parent } = {}) {
    const model = this.model(name, properties, { parent, subtype: 'Mesh' });
    this.connect(geometry, model);
    return model;
  }

  /** Makes a model a "Light" or a "Camera". */
  attribute(model, subtype, properties) {
    return this.connect(this.add('NodeAttribute', '', subtype, { properties }), model);
  }

  material(model, name, properties = {}) {
    const children = [record('ShadingModel', ['phong'])];
    return this.connect(this.add('Material', name, '', { properties, children }), model);
  }

  /** A texture, which is embedded if it has `content`. */
  texture(material, { relative, absolute = relative, content, input = 'DiffuseColor' }) {
    const relativeName = record('RelativeFilename', [relative]);
    const texture = this.add('Texture', 'texture', '', {
      children: [record('FileName', [absolute]), relativeName],
    });
    const embedded = content ? [record('Content', [content])] : [];
    const children = [record('Filename', [absolute]), relativeName, ...embedded];
    this.connect(this.add('Video', 'video', 'Clip', { children }), texture);
    return this.connect(texture, material, input);
  }

  /** Each cluster has `bone`, `points`, `weights`, and the matrices `meshToBone` and `boneAt`. */
  skin(geometry, clusters, records = []) {
    const skin = this.add('Deformer', 'skin', 'Skin', { children: records });
    this.connect(skin, geometry);
    for (const { bone, points, weights, meshToBone, boneAt } of clusters) {
      const children = [
        integers('Indexes', points), doubles('Weights', weights),
        doubles('Transform', meshToBone), doubles('TransformLink', boneAt),
      ];
      const cluster = this.add('Deformer', '', 'Cluster', { kind: 'SubDeformer', children });
      this.connect(bone, this.connect(cluster, skin));
    }
  }

  /** A channel at `percent`. Each shape has `points`, `offsets`, and the percent it is `fullAt`. */
  blendShape(geometry, name, percent, shapes) {
    const deformer = this.connect(this.add('Deformer', 'morphs', 'BlendShape'), geometry);
    const fullWeights = doubles('FullWeights', shapes.map(({ fullAt = 100 }) => fullAt));
    const channel = this.add('Deformer', name, 'BlendShapeChannel', {
      kind: 'SubDeformer',
      properties: { DeformPercent: percent },
      children: [record('DeformPercent', [percent]), fullWeights],
    });
    for (const { points, offsets } of shapes) {
      const children = [integers('Indexes', points), doubles('Vertices', offsets)];
      this.connect(this.add('Geometry', name, 'Shape', { children }), channel);
    }
    return this.connect(channel, deformer);
  }

  /** Adds a take from `start` to `stop` seconds, and returns its one layer. */
  take(name, start = 0, stop = 1) {
    const properties = { LocalStart: ticks(start), LocalStop: ticks(stop) };
    const stack = this.add('AnimationStack', name, '', { kind: 'AnimStack', properties });
    return this.addLayer(stack, {});
  }

  addLayer(stack, properties) {
    const added = this.add('AnimationLayer', 'layer', '', { kind: 'AnimLayer', properties });
    return { ...this.connect(added, stack), stack };
  }

  /**
   * `curves` maps components, such as X, to `times` and `values`, with a `kind` of key and the
   * `slopes` at the start and the end of each span.
   */
  animate(take, object, property, curves) {
    const node = this.add('AnimationCurveNode', property, '', { kind: 'AnimCurveNode' });
    this.connect(node, take);
    this.connect(node, object, property);
    for (const [component, keys] of Object.entries(curves)) {
      const children = curveRecords(keys);
      const curve = this.add('AnimationCurve', '', '', { kind: 'AnimCurve', children });
      this.connect(curve, node, `d|${component}`);
    }
  }

  #records(version) {
    const maker = propertyList({ 'Original|ApplicationName': this.application });
    const header = [record('FBXVersion', [int32(version)]), record('SceneInfo', [], [maker])];
    if (this.creator !== undefined) {
      header.push(record('Creator', [this.creator]));
    }
    return [
      record('FBXHeaderExtension', [], header),
      record('GlobalSettings', [], [propertyList(this.settings)]),
      record('Definitions', [], this.templates),
      record('Objects', [], this.objects),
      record('Connections', [], this.connections),
    ];
  }

  toAscii(version = 7400) {
    return encodeAscii(this.#records(version), version);
  }

  toBinary({ version = 7400, ...options } = {}) {
    return encodeBinary(this.#records(version), { version, ...options });
  }
}

function folderWith(fbx, files) {
  return new Folder({ 'in.fbx': fbx instanceof Fbx ? fbx.toBinary() : fbx, ...files });
}

/** Converts an Fbx, or a file's contents, and returns the valid GLB with its warnings. */
export async function convertFbx(fbx, { files = {}, options = [] } = {}) {
  const folder = folderWith(fbx, files);
  folder.run(['convert', 'in.fbx', 'out.glb', '--report', 'report.json', ...options]);
  const { warnings } = folder.json('report.json');
  return { ...(await folder.load('out.glb')), warnings, folder };
}

/** What the `model` command writes, which is Z up. */
export function modelOfFbx(fbx) {
  const folder = folderWith(fbx, {});
  folder.run(['model', 'in.fbx', 'out.json']);
  return folder.json('out.json');
}

/** The triangles of a converted file at one moment of a clip. */
export async function trianglesAt({ folder }, seconds, clip = '0') {
  folder.run(['pose', 'out.glb', 'posed.glb', '--clip', clip, '--time', String(seconds)]);
  return worldTriangles(await folder.load('posed.glb'));
}

export function triples(values) {
  return Array.from({ length: values.length / 3 }, (_, i) => values.slice(3 * i, 3 * i + 3));
}

/** Compares corners in their cyclic order, since any of them may come first. */
export function assertTriangle(actual, expected, tolerance = 1e-5) {
  const distances = actual.map((corner) => Math.hypot(...corner.map((v, i) => v - expected[0][i])));
  const first = distances.indexOf(Math.min(...distances));
  assertClose([...actual.slice(first), ...actual.slice(0, first)], expected, tolerance);
}

/** The default triangle, moved. */
export function triangleAt(x, y, z) {
  return [[x, y, z], [x + 1, y, z], [x, y + 1, z]];
}
