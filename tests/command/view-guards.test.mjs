// What the server of `view` refuses.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { textured } from './support/library.mjs';
import { Folder } from './support/run.mjs';
import { cube } from './support/samples.mjs';
import { Server } from './support/server.mjs';

async function start(context, files = {}) {
  const folder = new Folder({ 'in.glb': cube(), ...files });
  return [await Server.start(context, folder, ['in.glb', '--no-open']), folder];
}

test('the page and every route need the token', async (context) => {
  const [server] = await start(context);
  const wrong = `${server.token.slice(0, -1)}${server.token.endsWith('0') ? '1' : '0'}`;
  for (const [method, path] of [['GET', '/'], ['GET', '/api/state'], ['GET', '/api/progress'],
    ['POST', '/api/save'], ['POST', '/api/cancel'], ['OPTIONS', '/api/open'], ['GET', '/none']]) {
    for (const query of ['', '?token', '?token=', `?token=${wrong}`, `?token=${server.token}0`]) {
      const { status, bytes } = await server.send(method, path + query);
      assert.deepEqual([status, JSON.parse(bytes).status], [403, 'denied'], path + query);
    }
  }
  const page = await server.send('GET', `/?token=${server.token}`);
  assert.match(page.bytes.toString(), /^<!doctype html>/i);
  assert.equal(page.headers['content-security-policy'], "frame-ancestors 'none'");
});

test('another origin or host is refused, token and all', async (context) => {
  const [server] = await start(context);
  const { host, port, origin } = server.address;
  const statusWith = async (headers) => (
    await server.send('POST', `/api/commit?token=${server.token}`, { headers })).status;
  for (const headers of [{ Origin: 'http://example.test' }, { Origin: 'null' },
    { Origin: `https://${host}` }, { Origin: `${origin}.example.test` },
    { Origin: 'http://127.0.0.1:1' }, { Host: `example.test:${port}` }, { Host: '127.0.0.1' },
    { Host: `example.test:${port}`, Origin: `http://example.test:${port}` }]) {
    assert.equal(await statusWith(headers), 403, JSON.stringify(headers));
  }
  assert.equal(await statusWith({ Origin: origin }), 200);
  assert.equal(await statusWith({ Host: `localhost:${port}` }), 200);
});

const WITH_PROC = { skip: process.platform !== 'linux' };
test('it listens on loopback alone, with a new token each time', WITH_PROC, async (context) => {
  const [[server], [other]] = await Promise.all([start(context), start(context)]);
  assert.match(server.token, /^[0-9a-f]{32}$/);
  assert.notEqual(server.token, other.token);
  const port = Number(server.address.port).toString(16).toUpperCase().padStart(4, '0');
  const listening = fs.readFileSync('/proc/net/tcp', 'utf8').split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, local, , state]) => local?.endsWith(`:${port}`) && state === '0A');
  assert.deepEqual(listening.map(([, local]) => local), [`0100007F:${port}`]);
});

test('no file is served by its path', async (context) => {
  const [server, folder] = await start(context);
  for (const path of ['/in.glb', '/api/../in.glb', '/%2e%2e/in.glb', folder.path('in.glb')]) {
    assert.equal((await server.send('GET', `${path}?token=${server.token}`)).status, 404, path);
  }
});

test('a body that is too large is refused before it is sent', async (context) => {
  const [server] = await start(context);
  for (const [route, length] of [['open', 2 ** 31 + 1], ['rig', 2 ** 24 + 1], ['undo', 1]]) {
    const { status } = await server.send('POST', `/api/${route}?token=${server.token}`,
      { headers: { 'Content-Length': length } });
    assert.equal(status, 413, route);
  }
  await assert.rejects(server.send('POST', `/api/undo?token=${server.token}`,
    { headers: { 'Transfer-Encoding': 'chunked' }, body: 'x' }));
  assert.equal((await server.get('state')).name, 'in.glb');
});

test('an uploaded model cannot refer to files on disk', async (context) => {
  const [server, folder] = await start(context, textured(''));
  folder.run(['convert', 'box.obj', 'box.gltf']);
  for (const name of ['box.gltf', folder.path('box.gltf')]) {
    const { status, bytes } = await server.call('POST', `open?name=${name}`,
      folder.read('box.gltf'));
    assert.equal(status, 422);
    assert.match(JSON.parse(bytes).message, /box\.bin/);
  }
  const { warnings } = await server.post(`open?name=${folder.path('box.obj')}`,
    folder.read('box.obj'));
  assert.match(warnings[0].message, /box\.mtl/);
  assert.deepEqual((await server.get('scene')).materials.flatMap(({ slots }) => slots), []);
});

test('wrong options are named, and change nothing', async (context) => {
  const [server] = await start(context);
  const before = await server.get('state');
  for (const [method, route, cause, body] of [
    ['POST', 'pose?clip=0', /"clip"/], ['POST', 'pose?time=nan', /"time"/],
    ['POST', 'drag?bone=0', /"eye"/], ['POST', 'morph?weight=1', /name/],
    ['GET', 'weights?bone=9', /"bone"/],
    ['GET', 'image?index=0', /"index"/], ['GET', 'frame?of=optimized', /not been optimised/],
    ['POST', 'save?format=fbx', /"format"/], ['POST', 'optimize?compress=zip', /"compress"/],
    ['POST', 'simulate', /three doubles/, 'abc'],
    ['POST', 'simulate', /number 7/, Buffer.from(Float64Array.of(7, 0, 0).buffer)],
  ]) {
    const { status, bytes } = await server.call(method, route, body);
    assert.equal(status, 400, route);
    assert.match(JSON.parse(bytes).message, cause);
  }
  assert.deepEqual(await server.get('state'), before);
});

test('a bad file, or a port that is taken, ends the command', async (context) => {
  const [server, folder] = await start(context, { 'bad.glb': Buffer.from('glTF') });
  assert.match(folder.run(['view', 'bad.glb', '--no-open'], { status: 1 }).stderr, /bad\.glb/);
  const words = ['view', 'in.glb', '--no-open', '--port'];
  assert.match(folder.run([...words, server.address.port], { status: 1 }).stderr, /in use/);
  folder.run([...words, '65536'], { status: 2 });
});

test('the browser is given the address', async (context) => {
  const folder = new Folder({ 'in.glb': cube(), browser: '#!/bin/sh\necho "$1" >a && mv a got\n' });
  fs.chmodSync(folder.path('browser'), 0o755);
  const server = await Server.start(context, folder, ['in.glb'],
    { BROWSER: folder.path('browser') });
  for (let tries = 0; tries < 1000 && !folder.list().includes('got'); tries++) {
    await sleep(10);
  }
  assert.equal(folder.read('got').toString(), `${server.address}\n`);
});
