// What a viewer would draw of a glTF file's stored pose, in doubles.
import { readAccessor } from './reader.mjs';

const add = (a, b) => a.map((value, i) => value + b[i]);
const scaled = (vector, factor) => vector.map((value) => value * factor);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

function cross(a, b) {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

export function applyMatrix(m, [x, y, z]) {
  return [0, 1, 2].map((row) => m[row] * x + m[4 + row] * y + m[8 + row] * z + m[12 + row]);
}

/** Not of unit length: it is twice the triangle's area. */
export function faceNormal([a, b, c]) {
  return cross(add(b, scaled(a, -1)), add(c, scaled(a, -1)));
}

function applyNode(node, point) {
  const { matrix, translation = [0, 0, 0], rotation = [0, 0, 0, 1], scale = [1, 1, 1] } = node;
  if (matrix) {
    return applyMatrix(matrix, point);
  }
  const unit = scaled(rotation, 1 / Math.hypot(...rotation));
  const sized = point.map((value, i) => value * scale[i]);
  const twist = scaled(cross(unit, sized), 2);
  return add(add(sized, add(scaled(twist, unit[3]), cross(unit, twist))), translation);
}

function toWorld({ nodes }, index, point) {
  const parent = nodes.findIndex((node) => node.children?.includes(index));
  const moved = applyNode(nodes[index], point);
  return parent < 0 ? moved : toWorld({ nodes }, parent, moved);
}

function isMirrored(json, index) {
  const [origin, ...axes] = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
    .map((point) => toWorld(json, index, point));
  return dot(faceNormal([origin, axes[0], axes[1]]), add(axes[2], scaled(origin, -1))) < 0;
}

function morphedPoints(model, node, primitive) {
  const weights = node.weights ?? model.json.meshes[node.mesh].weights ?? [];
  let points = readAccessor(model, primitive.attributes.POSITION);
  primitive.targets?.forEach((target, k) => {
    if (target.POSITION !== undefined && weights[k]) {
      const offsets = readAccessor(model, target.POSITION);
      points = points.map((point, i) => add(point, scaled(offsets[i], weights[k])));
    }
  });
  return points;
}

function readInfluences(model, attributes, count) {
  const influences = Array.from({ length: count }, () => []);
  for (let set = 0; `JOINTS_${set}` in attributes; set++) {
    const joints = readAccessor(model, attributes[`JOINTS_${set}`]);
    readAccessor(model, attributes[`WEIGHTS_${set}`]).forEach((weights, i) => {
      influences[i].push(...weights.map((weight, k) => ({ weight, joint: joints[i][k] })));
    });
  }
  return influences.map((list) => list.filter(({ weight }) => weight !== 0));
}

function skinnedPoints(model, skin, attributes, points) {
  const binds = 'inverseBindMatrices' in skin && readAccessor(model, skin.inverseBindMatrices);
  return readInfluences(model, attributes, points.length).map((influences, i) => {
    const total = influences.reduce((sum, { weight }) => sum + weight, 0);
    const shares = influences.map(({ joint, weight }) => {
      const bound = binds ? applyMatrix(binds[joint], points[i]) : points[i];
      return scaled(toWorld(model.json, skin.joints[joint], bound), weight / total);
    });
    return total > 0 ? shares.reduce(add) : points[i];
  });
}

function primitiveTriangles(model, index, primitive) {
  const node = model.json.nodes[index];
  const local = morphedPoints(model, node, primitive);
  const points = node.skin !== undefined && 'JOINTS_0' in primitive.attributes
    ? skinnedPoints(model, model.json.skins[node.skin], primitive.attributes, local)
    : local.map((point) => toWorld(model.json, index, point));
  const corners = primitive.indices === undefined
    ? points
    : readAccessor(model, primitive.indices).map(([vertex]) => points[vertex]);
  const order = isMirrored(model.json, index) ? [0, 2, 1] : [0, 1, 2];
  return Array.from({ length: corners.length / 3 }, (_, i) => order.map((k) => corners[3 * i + k]));
}

/** The default scene's triangle lists in world space, counter-clockwise as seen from the front. */
export function worldTriangles(model) {
  const { nodes, meshes, scenes, scene = 0 } = model.json;
  const visit = (index) => [
    ...(meshes?.[nodes[index].mesh]?.primitives ?? [])
      .flatMap((primitive) => primitiveTriangles(model, index, primitive)),
    ...[...new Set(nodes[index].children)].flatMap(visit),
  ];
  return [...new Set(scenes[scene].nodes)].flatMap(visit);
}
