// Starts `meshwright view`, and calls its routes.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { createInterface } from 'node:readline';
import { INTERRUPTED, environment, program } from './run.mjs';

const TYPES = { u8: Uint8Array, u32: Uint32Array, f32: Float32Array, f64: Float64Array };

/** The JSON of a packet, with plain lists in place of its arrays. */
function unpack(bytes) {
  const length = bytes.readUInt32LE(0);
  const { buffer } = Uint8Array.from(bytes.subarray(Math.ceil((4 + length) / 8) * 8));
  return JSON.parse(bytes.subarray(4, 4 + length), (_, value) => (
    value?.type in TYPES ? [...new TYPES[value.type](buffer, value.at, value.count)] : value));
}

/** A request's packet, with files by their names. */
export function pack(json, files = {}) {
  const contents = Object.values(files).map((file) => Buffer.from(file));
  let at = 0;
  const list = Object.keys(files).map((name, i) => {
    const bytes = { type: 'u8', at, count: contents[i].length };
    at += bytes.count;
    return { name, bytes };
  });
  const text = Buffer.from(JSON.stringify({ ...json, files: list }));
  const head = Buffer.alloc(Math.ceil((4 + text.length) / 8) * 8, ' ');
  head.writeUInt32LE(text.length);
  text.copy(head, 4);
  return Buffer.concat([head, ...contents]);
}

export class Server {
  /** It is stopped when the test ends, and must then have nothing to complain of. */
  static async start(context, folder, words, env = {}) {
    const server = new Server();
    const child = spawn(program, ['view', ...words], { cwd: folder.root, env: environment(env) });
    let complaints = '';
    child.stderr.on('data', (text) => { complaints += text; });
    const ended = once(child, 'close');
    server.stop = () => child.kill('SIGINT') && ended;
    context.after(async () => {
      server.stop();
      assert.deepEqual(await ended, INTERRUPTED, complaints);
    });
    const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), ended]);
    server.address = new URL(line ?? assert.fail(complaints));
    server.token = server.address.searchParams.get('token');
    return server;
  }

  /** With just these headers, and the path as it is written. */
  async send(method, path, { headers = {}, body } = {}) {
    const { hostname, port } = this.address;
    const request = http.request({ hostname, port, method, path, headers, agent: false });
    const [response] = await once(request.end(body), 'response');
    request.on('error', () => {});
    const bytes = Buffer.concat(await response.toArray());
    return { status: response.statusCode, headers: response.headers, bytes };
  }

  call(method, route, body) {
    return this.send(method, `/api/${route}`,
      { headers: { 'X-Meshwright-Token': this.token }, body });
  }

  /** The JSON or the packet of a call that must succeed. */
  async read(method, route, body) {
    const { status, headers, bytes } = await this.call(method, route, body);
    assert.equal(status, 200, `${route}: ${bytes.subarray(0, 600)}`);
    return headers['content-type'] === 'application/json' ? JSON.parse(bytes) : unpack(bytes);
  }

  get(route) {
    return this.read('GET', route);
  }

  post(route, body) {
    return this.read('POST', route, body);
  }
}
