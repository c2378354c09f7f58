// A model's nodes and bones, as the sidebar lists them.
import type { Model } from '../draw/model';
import { itemAt } from '../lists';
import type { Session } from '../session';
import type { IconName } from '../ui/icons';
import type { TreeItem, TreeSource } from '../ui/tree';

function symbolOf({ scene }: Model, node: number, joints: Set<number>): IconName {
  const info = scene.info.nodes[node];
  if (itemAt(scene.nodes, node).geometry !== null) {
    return 'mesh';
  }
  if (joints.has(node)) {
    return 'bone';
  }
  if (info?.camera !== undefined) {
    return 'camera';
  }
  return info?.light === undefined ? 'node' : 'light';
}

function nodeItems(model: Model): TreeItem[] {
  const { nodes, roots, bones } = model.scene;
  const joints = new Set(bones.map(({ node }) => node));
  const tops = new Set(roots);
  return model.descendants(roots).map((id) => ({
    id,
    key: itemAt(nodes, id).id,
    parent: tops.has(id) ? null : itemAt(nodes, id).parent,
    name: model.nameOf(id),
    symbol: symbolOf(model, id, joints),
  }));
}

function boneItems(model: Model): TreeItem[] {
  return model.scene.bones.map(({ node, parent }) => ({
    id: node,
    key: itemAt(model.scene.nodes, node).id,
    parent,
    name: model.nameOf(node),
    symbol: 'bone',
  }));
}

const KINDS = {
  nodes: { title: 'Outline', emptyText: 'This file has no nodes.', itemsOf: nodeItems },
  bones: { title: 'Bones', emptyText: 'This model has no bones yet.', itemsOf: boneItems },
};

/** Gives the tree of the session's model, which is built when it is first wanted. */
export function lazyTree(
  session: Session,
  kind: keyof typeof KINDS,
  badge?: TreeSource['badge'],
): () => TreeSource {
  const { title, emptyText, itemsOf } = KINDS[kind];
  let source: TreeSource | null = null;
  session.modelChanged.on(() => { source = null; });
  return () => source ??= {
    title,
    emptyText,
    badge,
    items: itemsOf(session.model),
    isHidden: (node) => session.model.isHidden(node),
    selected: () => session.selected,
    select: (node) => { session.select(node); },
  };
}

export function selectedBone({ model, selected }: Session): number | null {
  return model.scene.bones.some(({ node }) => node === selected) ? selected : null;
}
