// Where a decoded document puts its vertices in the stored pose, worked out in doubles.
import { elements } from './decode.mjs';
import { applyMatrix } from './geometry.mjs';

const sum = (points) => points.reduce((total, point) => total.map((x, k) => x + point[k]));
const scaled = (point, factor) => point.map((x) => x * factor);

function morphed(node, primitive) {
  const weights = node.getWeights().length > 0 ? node.getWeights() : node.getMesh().getWeights();
  const shifts = primitive.listTargets().flatMap((target, k) => {
    const accessor = target.getAttribute('POSITION');
    return accessor && weights[k] ? [elements(accessor).map((p) => scaled(p, weights[k]))] : [];
  });
  return elements(primitive.getAttribute('POSITION'))
    .map((point, i) => sum([point, ...shifts.map((shift) => shift[i])]));
}

function skinned(skin, primitive, points) {
  const binds = skin.getInverseBindMatrices() && elements(skin.getInverseBindMatrices());
  const worlds = skin.listJoints().map((joint) => joint.getWorldMatrix());
  const sets = (prefix) => primitive.listSemantics().filter((key) => key.startsWith(prefix)).sort()
    .map((key) => elements(primitive.getAttribute(key)));
  const [joints, weights] = [sets('JOINTS_'), sets('WEIGHTS_')];
  return points.map((point, i) => {
    const shares = weights.flatMap((set) => set[i]);
    const total = shares.reduce((a, b) => a + b);
    return sum(joints.flatMap((set) => set[i]).map((joint, k) => scaled(
      applyMatrix(worlds[joint], binds ? applyMatrix(binds[joint], point) : point),
      shares[k] / total)));
  });
}

function instanceMatrices(node) {
  const crowd = node.getExtension('EXT_mesh_gpu_instancing');
  const read = (name, i, usual) => crowd?.getAttribute(name)?.getElement(i, []) ?? usual;
  return Array.from({ length: crowd?.listAttributes()[0].getCount() ?? 1 }, (_, i) => {
    const [x, y, z, w] = read('ROTATION', i, [0, 0, 0, 1]);
    const axes = [
      [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)],
      [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)],
      [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)],
    ];
    const scale = read('SCALE', i, [1, 1, 1]);
    return [...axes.flatMap((axis, k) => [...scaled(axis, scale[k]), 0]),
      ...read('TRANSLATION', i, [0, 0, 0]), 1];
  });
}

function placed(node, primitive) {
  const local = morphed(node, primitive);
  if (node.getSkin() && primitive.getAttribute('JOINTS_0')) {
    return skinned(node.getSkin(), primitive, local);
  }
  const world = node.getWorldMatrix();
  return instanceMatrices(node).flatMap((matrix) =>
    local.map((point) => applyMatrix(world, applyMatrix(matrix, point))));
}

/** The vertices of every node, in whatever scene. */
export function worldPoints(root) {
  return root.listNodes().flatMap((node) => (node.getMesh()?.listPrimitives() ?? [])
    .filter((primitive) => primitive.getAttribute('POSITION'))
    .flatMap((primitive) => placed(node, primitive)));
}

/** The points of `from` that have none of `to` within `reach`. */
export function strays(from, to, reach) {
  const sorted = to.map((point) => ({ point, key: point[0] + point[1] / 3 + point[2] / 7 }))
    .sort((a, b) => a.key - b.key);
  return from.filter(([x, y, z]) => {
    const key = x + y / 3 + z / 7;
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = sorted[middle].key < key - 2 * reach ? [middle + 1, high] : [low, middle];
    }
    for (; sorted[low]?.key <= key + 2 * reach; low++) {
      const { point } = sorted[low];
      if (Math.hypot(point[0] - x, point[1] - y, point[2] - z) <= reach) {
        return false;
      }
    }
    return true;
  });
}
