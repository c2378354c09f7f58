// This is compiled and never run. A line that expects an error fails the test if it has none.
import { MeshwrightError, Scene, load, type SimplifyOptions, type Status } from 'meshwright';

export async function convert(input: Blob, signal: AbortSignal): Promise<Blob> {
  using scene: Scene = await load(input, { name: 'a.fbx', up: 'z', signal });
  const options: SimplifyOptions = { signal, onProgress: ({ done }) => done.toFixed(2) };
  await scene.simplify('50%', options);
  await scene.addClips(new Uint8Array());
  await scene.addClips({ 'walk.gltf': input, 'walk.bin': input });
  const positions: Float32Array = await scene.getArray(0, 'POSITION');
  const indices: Uint32Array = await scene.getArray(0, 'triangles');
  await scene.addMesh({ POSITION: positions, indices }, { name: 'again' });
  return new Blob([(await scene.save({ optimize: true, compress: 'meshopt' })).bytes]);
}

export async function misuse(scene: Scene): Promise<void> {
  // @ts-expect-error no such codec
  await scene.save({ compress: 'zip' });
  // @ts-expect-error no such option
  await scene.simplify(100, { maxEror: 1 });
  // @ts-expect-error no such attribute
  await scene.getArray(0, 'POSITIONS');
  // @ts-expect-error a mesh needs positions
  await scene.addMesh({ indices: new Uint32Array() });
}

export function statusOf(error: unknown): Status | undefined {
  return error instanceof MeshwrightError ? error.status : undefined;
}
