// Runs in a browser: loads a GLB as any three.js page would, and says what is in it.
/* global atob */
import { AnimationMixer, Vector3 } from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);

function describeMaterial({ name, color, metalness, roughness, opacity, map }) {
  const mapSize = map ? [map.image.width, map.image.height] : null;
  return { name, color: color.getHexString(), metalness, roughness, opacity, mapSize };
}

globalThis.describeModel = async ({ glb, clip, time }) => {
  const bytes = Uint8Array.from(atob(glb), (character) => character.charCodeAt(0));
  const { scene, animations } = await loader.parseAsync(bytes.buffer, '');
  if (time !== undefined) {
    const mixer = new AnimationMixer(scene);
    mixer.clipAction(clip ? animations.find(({ name }) => name === clip) : animations[0]).play();
    mixer.setTime(time);
  }
  scene.updateMatrixWorld(true);
  const clips = animations.map(({ name }) => name);
  const found = { points: [], places: {}, materials: [], clips };
  scene.traverse((object) => {
    if (object.userData.name) {
      found.places[object.userData.name] = object.getWorldPosition(new Vector3()).toArray();
    }
    if (object.isMesh) {
      found.materials.push(describeMaterial(object.material));
      for (let i = 0; i < object.geometry.attributes.position.count; i++) {
        const point = object.getVertexPosition(i, new Vector3());
        found.points.push(object.localToWorld(point).toArray());
      }
    }
  });
  return found;
};
