// How the static site in MESHWRIGHT_SITE keeps one document with no server.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { launch } from '../support/browser.mjs';
import { Folder } from '../support/run.mjs';
import { SITE, serveSite } from '../support/site.mjs';

/* global window */

const TETRAHEDRON = 'v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n';
const FALL = 'simulate?seconds=1&ground=0';
const ENDLESS = 'simulate?seconds=100000&ground=0';

const [script] = buildSync({
  entryPoints: [fileURLToPath(new URL('calls-page.mjs', import.meta.url))],
  bundle: true, format: 'esm', external: ['./embedded.js'], write: false,
}).outputFiles;
const site = new Folder({
  'index.html': '<link rel="icon" href="data:,"><script type="module" src="page.js"></script>',
  'page.js': script.text,
  'embedded.js': fs.readFileSync(path.join(SITE, 'engine.js')),
});
const browser = await launch();
after(() => browser.close());

class Tab {
  /** In a new profile, with a model open. `prepare` runs in each page before the site does. */
  static async first(context, prepare = () => undefined) {
    const profile = await browser.newContext();
    context.after(() => profile.close());
    await profile.addInitScript(prepare);
    const tab = await Tab.#visit(profile, (await serveSite(context, site.root)).address.href);
    await tab.post('open?name=rock.obj', TETRAHEDRON);
    return tab;
  }

  static async #visit(profile, address) {
    const page = await profile.newPage();
    await page.goto(address);
    return Object.assign(new Tab(), { page });
  }

  another() {
    return Tab.#visit(this.page.context(), this.page.url());
  }

  call(...given) {
    return this.page.evaluate((words) => window.call(...words), given);
  }

  async post(address, body) {
    const reply = await this.call('POST', address, body);
    assert.equal(reply.code, 200, reply.message);
    return reply;
  }

  async summary() {
    const { name, undo, redo, unsaved, time } = await this.call('GET', 'state');
    return { name, undo, redo, unsaved, time };
  }

  async untilJob(route) {
    while ((await this.call('GET', 'progress')).route !== route) {
      await sleep(20);
    }
  }

  /** Starts a job that outlasts the test. Its reply is lost if the tab goes. */
  async startEndlessJob() {
    const reply = this.call('POST', ENDLESS).catch(() => null);
    await this.untilJob('simulate');
    return { reply };
  }

  storedRoutes() {
    return this.page.evaluate(async () => {
      const done = (request) => new Promise((resolve) => {
        request.onsuccess = () => resolve(request.result);
      });
      const [{ name }] = await window.indexedDB.databases();
      const database = await done(window.indexedDB.open(name));
      const entries = await done(database.transaction('calls').objectStore('calls').getAll());
      return entries.map(({ call }) => call.route);
    });
  }

  async alerts() {
    return (await this.page.getByRole('alert').allTextContents()).join();
  }
}

const OPENED = { name: 'rock.obj', undo: null, redo: null, unsaved: false, time: 0 };
const FALLEN = { ...OPENED, undo: 'simulate', unsaved: true };

test('a reload keeps the model, the pose and the history, from few entries', async (context) => {
  const tab = await Tab.first(context);
  await tab.post(FALL);
  for (const time of [0.1, 0.2, 0.5]) {
    await tab.post(`pose?time=${time}`);
  }
  assert.equal((await tab.call('POST', 'open?name=broken.glb', 'glTF')).code, 422);
  assert.deepEqual(await tab.storedRoutes(), ['open', 'simulate', 'pose']);
  await tab.page.reload();
  assert.deepEqual(await tab.summary(), { ...FALLEN, time: 0.5 });
  assert.equal((await tab.post('undo')).redo, 'simulate');
  await tab.post('open?name=other.obj', TETRAHEDRON);
  assert.deepEqual(await tab.storedRoutes(), ['open']);
});

test('tabs that edit at once end with one document', async (context) => {
  const one = await Tab.first(context);
  const other = await one.another();
  const mark = (tab, label) => tab.post(`settings?label=${label}`, JSON.stringify({ label }));
  await Promise.all([...'abc'].flatMap((label) => [mark(one, label), mark(other, `${label}2`)]));
  const labels = [];
  for (let i = 0; i < 6; i++) {
    const { undo } = await one.summary();
    assert.deepEqual(await other.summary(), await one.summary());
    labels.push(undo);
    await [one, other][i % 2].post('undo');
  }
  assert.deepEqual(labels.sort(), ['a', 'a2', 'b', 'b2', 'c', 'c2']);

  const { document } = await one.call('GET', 'state');
  await other.post('open?name=other.obj', TETRAHEDRON);
  assert.equal((await one.call('POST', `${FALL}&document=${document}`)).code, 409);
  assert.deepEqual(await one.summary(), { ...OPENED, name: 'other.obj' });
});

test('a job is seen and cancelled from any tab, and outlives its own', async (context) => {
  const one = await Tab.first(context);
  const { reply } = await one.startEndlessJob();
  const other = await one.another();
  await other.untilJob('simulate');
  await other.post('cancel');
  assert.equal((await reply).status, 'cancelled');

  await one.startEndlessJob();
  await one.page.close();
  await other.page.reload();
  await other.untilJob('simulate');
  await other.post('cancel');
  assert.deepEqual(await other.summary(), OPENED);
  assert.deepEqual(await other.storedRoutes(), ['open']);
});

test('a job that keeps ending with its tab is given up', async (context) => {
  const tab = await Tab.first(context);
  await tab.startEndlessJob();
  for (let start = 2; start <= 3; start++) {
    await tab.page.reload();
    await tab.untilJob('simulate');
  }
  await tab.page.reload();
  assert.deepEqual(await tab.summary(), OPENED);
});

test('a restoration can be skipped, and is there at the next visit', async (context) => {
  // While asked to, holds back the first call of a restoration.
  const tab = await Tab.first(context, () => {
    const { prototype } = window.Worker;
    const { postMessage } = prototype;
    prototype.postMessage = function post(message, transfer) {
      window.release = () => postMessage.call(this, message, transfer);
      if (window.location.hash !== '#held' || message.operation?.route !== 'open') {
        window.release();
      } else {
        window.isHeld = true;
      }
    };
  });
  await tab.post(FALL);
  const address = tab.page.url();
  await tab.page.goto(`${address}?again#held`);
  await tab.page.waitForFunction(() => window.isHeld);
  await tab.page.getByRole('button', { name: 'Go on without it' }).click();
  await tab.page.evaluate(() => window.release());
  assert.deepEqual(await tab.summary(), OPENED);
  assert.match(await tab.alerts(), /not restored in full/);
  await tab.page.goto(address);
  assert.deepEqual(await tab.summary(), FALLEN);
});

test('an engine that stops loses only the call in hand', async (context) => {
  const tab = await Tab.first(context);
  await tab.post(FALL);
  const { reply } = await tab.startEndlessJob();
  await tab.page.evaluate(() => window.workers[0].dispatchEvent(new window.ErrorEvent('error')));
  assert.equal((await reply).status, 'crashed');
  assert.deepEqual(await tab.summary(), FALLEN);
  assert.deepEqual(await tab.storedRoutes(), ['open', 'simulate']);
});

test('when the storage is full, editing goes on and the page says so', async (context) => {
  const tab = await Tab.first(context);
  await tab.page.evaluate(() => {
    const { prototype } = window.IDBObjectStore;
    const { add } = prototype;
    prototype.add = () => {
      prototype.add = add;
      throw new window.DOMException('no room', 'QuotaExceededError');
    };
  });
  await tab.post(FALL);
  assert.deepEqual(await tab.summary(), FALLEN);
  assert.match(await tab.alerts(), /will not survive a reload.*no room/);

  await tab.post('open?name=other.obj', TETRAHEDRON);
  assert.equal(await tab.alerts(), '');
  await tab.page.reload();
  assert.equal((await tab.summary()).name, 'other.obj');
});

test('without locks, as over plain HTTP, a tab works alone', async (context) => {
  const tab = await Tab.first(context, () => delete window.Navigator.prototype.locks);
  await tab.post(FALL);
  assert.deepEqual(await tab.summary(), FALLEN);
  assert.match(await tab.alerts(), /not served over HTTPS/);
});
