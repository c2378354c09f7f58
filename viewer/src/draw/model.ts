import { Box3, type BufferGeometry, Group, type Material, Matrix4, Vector3 } from 'three';
import { groupBy, itemAt } from '../lists';
import type { Client, Options } from '../server/client';
import type { Bone, Frame, Part, Scene } from '../server/types';
import { geometryOf } from './geometry';
import { batchesOf, instanceMatrices } from './instances';
import { Materials } from './materials';
import { Piece } from './piece';
import { Textures } from './textures';

/** Chooses a material in place of a surface's own, or null to keep that. */
export type Look = (piece: Piece) => Material | null;

export function partKey(node: number, part: number): string {
  return `${String(node)}/${String(part)}`;
}

/**
 * A scene in its current frame. Its pieces are a flat list, since the server gives matrices in the
 * world. three.js multiplies those by the camera's in 64 bits, so a distant model is steady.
 */
export class Model {
  readonly root = new Group();
  readonly pieces: Piece[];
  private readonly children: Map<number | null, number[]>;
  private readonly materials: Materials;

  private constructor(readonly scene: Scene, private frame: Frame, readonly textures: Textures) {
    this.children = groupBy(scene.nodes.keys(), (node) => itemAt(scene.nodes, node).parent);
    this.materials = new Materials(scene.materials, textures);
    const geometries = new Map<Part, BufferGeometry>();
    this.pieces = this.descendants(scene.roots).flatMap((node) => this.piecesOf(node, geometries));
    this.root.matrixAutoUpdate = false;
    for (const { object } of this.pieces) {
      this.root.add(object);
    }
    this.setFrame(frame);
    this.setLook(null);
  }

  static async load(client: Client, options: Options = {}): Promise<Model> {
    const scene = await client.packet('scene', options);
    const textures = new Textures();
    await textures.load(client, scene, options);
    return new Model(scene, await client.packet('frame', options), textures);
  }

  nameOf(node: number): string {
    const { name, geometry } = itemAt(this.scene.nodes, node);
    return name || this.scene.geometries[geometry ?? -1]?.name || `Node ${String(node)}`;
  }

  childrenOf(node: number): number[] {
    return this.children.get(node) ?? [];
  }

  /** The nodes, and all below them. */
  descendants(nodes: number[]): number[] {
    const found = new Set(nodes);
    // A set's iterator also visits what is added on the way.
    for (const node of found) {
      this.childrenOf(node).forEach((child) => found.add(child));
    }
    return [...found];
  }

  piecesBelow(node: number): Piece[] {
    const nodes = new Set(this.descendants([node]));
    return this.pieces.filter((piece) => nodes.has(piece.node));
  }

  isSkinned({ node }: Piece): boolean {
    return itemAt(this.scene.nodes, node).skin !== null;
  }

  matrixOf(node: number): Matrix4 {
    return new Matrix4().fromArray(this.frame.matrices, 16 * node);
  }

  setFrame(frame: Frame): void {
    this.frame = frame;
    const deformed = new Map(frame.parts.map((part) => [partKey(part.node, part.part), part]));
    for (const piece of this.pieces) {
      const { node, partIndex } = piece.source;
      const wasDeformable = piece.isDeformable;
      piece.object.visible = frame.visible[node] === 1;
      piece.pose(this.matrixOf(node), deformed.get(partKey(node, partIndex)));
      if (piece.isDeformable !== wasDeformable) {
        piece.object.material = this.materials.forPart(piece.part, piece.geometry);
      }
    }
  }

  setLook(look: Look | null): void {
    for (const piece of this.pieces) {
      const chosen = piece.isSurface ? look?.(piece) : null;
      piece.object.material = chosen ?? this.materials.forPart(piece.part, piece.geometry);
    }
  }

  /** A box round the visible meshes or, if there are none, round the bones. */
  extent(): Box3 {
    const meshes = this.bounds(this.pieces);
    const headOf = ({ node }: Bone): Vector3 => new Vector3().applyMatrix4(this.matrixOf(node));
    return meshes.isEmpty() ? new Box3().setFromPoints(this.scene.bones.map(headOf)) : meshes;
  }

  /** A box round those of the pieces that are visible. */
  bounds(pieces: Piece[]): Box3 {
    const bounds = new Box3();
    for (const piece of pieces.filter(({ object }) => object.visible)) {
      const { geometry } = piece;
      if (!geometry.boundingBox) {
        geometry.computeBoundingBox();
      }
      for (const matrix of piece.worldMatrices()) {
        bounds.union((geometry.boundingBox ?? new Box3()).clone().applyMatrix4(matrix));
      }
    }
    return bounds;
  }

  dispose(): void {
    this.root.removeFromParent();
    this.materials.dispose();
    for (const piece of this.pieces) {
      piece.dispose();
    }
  }

  private piecesOf(node: number, geometries: Map<Part, BufferGeometry>): Piece[] {
    const { geometry: index, instances, skin } = itemAt(this.scene.nodes, node);
    const parts = index === null ? [] : itemAt(this.scene.geometries, index).parts;
    return parts.flatMap((part, partIndex) => {
      const geometry = geometries.get(part) ?? geometryOf(part);
      geometries.set(part, geometry);
      const shared = { node, partIndex, part, geometry };
      const toOrigin = new Matrix4().makeTranslation(new Vector3(...part.origin));
      if (!instances || skin !== null) {
        return new Piece({ ...shared, placement: toOrigin });
      }
      const placements = instanceMatrices(instances).map((matrix) => matrix.multiply(toOrigin));
      if (part.mode !== 'triangles') {
        return placements.map((placement) => new Piece({ ...shared, placement }));
      }
      return batchesOf(placements).map(({ placement, matrices }) => (
        new Piece({ ...shared, placement, instances: matrices })
      ));
    });
  }
}
