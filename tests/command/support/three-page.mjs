// Runs in a browser: three.js's WebGL picture of a model, under the lights of docs/render.md.
/* global atob */
import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

const LAMPS = [[[-6, 6, 7], 0.74], [[12, 0, 5], 0.14], [[2, 3, -6], 0.35]];
const [SKY, GROUND] = [0.52, 0.12];

function surroundings() {
  const [width, height] = [64, 32];
  const data = new Float32Array(4 * width * height).fill(GROUND).fill(SKY, 2 * width * height);
  const texture = new THREE.DataTexture(data, width, height, THREE.RGBAFormat, THREE.FloatType);
  texture.mapping = THREE.EquirectangularReflectionMapping;
  texture.needsUpdate = true;
  return texture;
}

/** For a camera at the origin. */
function studio() {
  const scene = new THREE.Scene();
  scene.environment = surroundings();
  for (const [direction, strength] of LAMPS) {
    const lamp = new THREE.DirectionalLight(0xffffff, Math.PI * strength);
    lamp.position.fromArray(direction);
    scene.add(lamp);
  }
  return scene;
}

/** From the `camera` of a report. */
function reportedCamera(view, aspect) {
  const half = view.parallel_height / 2;
  const camera = view.parallel
    ? new THREE.OrthographicCamera(-half * aspect, half * aspect, half, -half, 0.1, 200)
    : new THREE.PerspectiveCamera(view.vertical_fov_degrees, aspect, 1, 200);
  camera.position.fromArray(view.eye);
  camera.quaternion.fromArray(view.orientation);
  return camera;
}

/** Gives a PNG as a data URI for each view, which is a reported camera or null for the file's. */
globalThis.drawInThree = async ({ glb, width, height, views }) => {
  const bytes = Uint8Array.from(atob(glb), (character) => character.charCodeAt(0));
  const model = await new GLTFLoader().parseAsync(bytes.buffer, '');
  const scene = studio().add(model.scene);
  scene.traverse(({ material }) => {
    if (material?.isMeshBasicMaterial) {
      material.toneMapped = false;
    }
  });
  const renderer = new THREE.WebGLRenderer({ antialias: true, alpha: true });
  renderer.toneMapping = THREE.NeutralToneMapping;
  renderer.setSize(width, height);
  return views.map((view) => {
    // The lights go with the camera, so it stays and the model moves.
    const camera = view ? reportedCamera(view, width / height) : model.cameras[0].clone();
    camera.updateMatrix();
    const { position, quaternion, scale } = model.scene;
    camera.matrix.invert().decompose(position, quaternion, scale);
    camera.position.set(0, 0, 0);
    camera.quaternion.identity();
    renderer.render(scene, camera);
    return renderer.domElement.toDataURL();
  });
};
