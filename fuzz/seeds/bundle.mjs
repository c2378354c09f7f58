/** One input of a model and the files beside it, as harness.c takes it apart. */
export function bundle(model, files = {}) {
  const others = Object.entries(files).flatMap(([name, bytes]) => [`\n--file ${name}\n`, bytes]);
  return Buffer.concat([model, ...others].map((part) => Buffer.from(part)));
}

/** With the buffer apart from the JSON, a mutation of either leaves the other whole. */
export const bundleGltf = (gltf, files = {}) => (
  bundle(gltf.toGltf('data.bin'), { 'data.bin': gltf.binary, ...files }));
