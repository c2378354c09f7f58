// three.js's own loaders and decoders, with stand-ins for what they want of a browser.
import { resolveObjectURL } from 'node:buffer';
import fs from 'node:fs/promises';
import vm from 'node:vm';
import { Texture } from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

/** Runs a worker's script on this thread, in a scope of its own. */
globalThis.Worker = class {
  #scope = vm.createContext({
    console, Float32Array, Int8Array, Int16Array, Uint8Array, Uint16Array, Uint32Array,
    postMessage: (data) => this.onmessage({ data }),
  });

  #started;

  constructor(url) {
    this.#started = resolveObjectURL(url).text().then((script) => {
      vm.runInContext(`var self = globalThis;\n${script}`, this.#scope);
    });
  }

  postMessage(data) {
    this.#started.then(() => this.#scope.onmessage({ data }));
  }
};

/** The decoder's files have `file:` URLs, which Node's fetch refuses. */
class LocalDracoLoader extends DRACOLoader {
  _loadLibrary(url, responseType) {
    return fs.readFile(new URL(url), responseType === 'text' ? 'utf8' : undefined);
  }
}

/** Node decodes no images. */
const blankTextures = { name: 'blank', loadTexture: async () => new Texture() };

const loader = new GLTFLoader()
  .register(() => blankTextures)
  .setMeshoptDecoder(MeshoptDecoder)
  .setDRACOLoader(new LocalDracoLoader().setWorkerLimit(1));

export function loadInThree(glb) {
  return loader.parseAsync(Uint8Array.from(glb).buffer, '');
}
