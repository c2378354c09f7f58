// Decodes GPU formats with the browser's WebGL.
/* global OffscreenCanvas, atob, btoa */
import { transcode } from './basis.mjs';

/** Each format's WebGL extension, and its name there. ETC2 reads ETC1's blocks too. */
export const GPU_FORMATS = {
  bc1: ['WEBGL_compressed_texture_s3tc', 'COMPRESSED_RGB_S3TC_DXT1_EXT'],
  bc7: ['EXT_texture_compression_bptc', 'COMPRESSED_RGBA_BPTC_UNORM_EXT'],
  etc1: ['WEBGL_compressed_texture_etc', 'COMPRESSED_RGB8_ETC2'],
  astc: ['WEBGL_compressed_texture_astc', 'COMPRESSED_RGBA_ASTC_4x4_KHR'],
};

/** Runs in the page. Blocks and pixels travel as base64. */
function decodeBlocks({ format: [extension, name], width, height, blocks }) {
  if (!globalThis.gl) {
    const gl = globalThis.gl = new OffscreenCanvas(1, 1).getContext('webgl2',
      { antialias: false, depth: false, premultipliedAlpha: false });
    const program = gl.createProgram();
    for (const [type, source] of [
      [gl.VERTEX_SHADER, `void main() {
        gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }`],
      [gl.FRAGMENT_SHADER, `uniform highp sampler2D map; out highp vec4 color; void main() {
        color = texelFetch(map, ivec2(gl_FragCoord.xy), 0); }`],
    ]) {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, `#version 300 es\n${source}`);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
  }
  const { gl } = globalThis;
  Object.assign(gl.canvas, { width, height });
  gl.viewport(0, 0, width, height);
  gl.compressedTexImage2D(gl.TEXTURE_2D, 0, gl.getExtension(extension)[name], width, height, 0,
    Uint8Array.from(atob(blocks), (character) => character.charCodeAt(0)));
  gl.drawArrays(gl.TRIANGLES, 0, 3);
  const pixels = new Uint8Array(4 * width * height);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  let text = '';
  for (let at = 0; at < pixels.length; at += 4096) {
    text += String.fromCharCode.apply(null, pixels.subarray(at, at + 4096));
  }
  return btoa(text);
}

/** The picture that a GPU shows for a KTX2 file's first level, in one of the formats. */
export async function showOnGpu(page, file, format) {
  const [{ width, height, data }] = transcode(file, format).levels;
  const job = { format: GPU_FORMATS[format], width, height, blocks: data.toString('base64') };
  return { width, height, data: Buffer.from(await page.evaluate(decodeBlocks, job), 'base64') };
}
