// Runs in a browser: a page that shows models with three.js's KTX2Loader.
/* global atob */
import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { KTX2Loader } from 'three/addons/loaders/KTX2Loader.js';

const renderer = new THREE.WebGLRenderer({ alpha: true });
const loader = new GLTFLoader();

/** `files` maps the names of the transcoder's files to data URIs. */
globalThis.setTranscoder = (files) => {
  const manager = new THREE.LoadingManager().setURLModifier((url) => files[url.split('/').pop()]);
  loader.setKTX2Loader(new KTX2Loader(manager).setTranscoderPath('basis/').detectSupport(renderer));
};

/** Gives the model from the front, as a PNG in a data URI. */
globalThis.draw = async ({ glb, side }) => {
  const bytes = Uint8Array.from(atob(glb), (character) => character.charCodeAt(0));
  const { scene } = await loader.parseAsync(bytes.buffer, '');
  const { center, radius } = new THREE.Box3().setFromObject(scene)
    .getBoundingSphere(new THREE.Sphere());
  const half = 0.7 * radius;
  const camera = new THREE.OrthographicCamera(-half, half, half, -half, -radius, radius);
  camera.position.copy(center);
  const lamp = new THREE.DirectionalLight(0xffffff, 2);
  lamp.position.set(-1, 1, 1);
  renderer.setSize(side, side);
  renderer.render(new THREE.Scene().add(scene, lamp, new THREE.AmbientLight(0xffffff, 2)), camera);
  return renderer.domElement.toDataURL();
};
