// Works the viewer's page as a user would: by its labels, the pointer and the keyboard.
import assert from 'node:assert/strict';
import { after } from 'node:test';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { launch } from './browser.mjs';
import { readPngPixels } from './images.mjs';
import { Folder } from './run.mjs';
import { mesh } from './samples.mjs';
import { Server } from './server.mjs';
import { SITE, serveSite } from './site.mjs';

/* global DataTransfer, File, document, requestAnimationFrame */

/** For a loaded machine and a sanitized server. Nothing waits this long if all is well. */
const PATIENCE_MILLISECONDS = Number(process.env.MESHWRIGHT_PATIENCE ?? 120_000);
/** Every pixel is drawn in software, so the window is small. */
const WINDOW = { width: 960, height: 560 };

/** The options of a test that has no meaning on the static site. */
export const SERVER_ONLY = { skip: SITE !== undefined };

export const between = (a, b, share = 0.5) => (
  { x: a.x + share * (b.x - a.x), y: a.y + share * (b.y - a.y) });

/**
 * One browser, server and page for all the tests of a file, since starting them is most of the
 * cost. Gives `open(context, model)`, which shows a Gltf in Inspect. A test must leave no faults.
 */
export function sharedViewer({ draws = true, ...options } = {}) {
  const endings = [];
  const lifetime = { after: (ending) => endings.unshift(ending) };
  let viewer;
  after(async () => {
    for (const ending of endings) {
      await ending();
    }
  });
  return async (context, model) => {
    if (viewer) {
      await viewer.startAfresh();
    } else {
      const browser = await launch({ draws });
      lifetime.after(() => browser.close());
      viewer = await ViewerPage.start(lifetime, browser, options);
    }
    context.after(() => assert.deepEqual(viewer.faults.splice(0), []));
    viewer.folder = new Folder({ 'in.glb': model });
    await viewer.openFiles(viewer.folder.path('in.glb'));
    return viewer;
  };
}

export class ViewerPage {
  /** What the console complained of, and requests to anywhere but the server. */
  faults = [];
  #plainPage;

  /** On a `server`, on `meshwright view` with a triangle, or on the static site with no model. */
  static async start(context, browser, { server, ...options } = {}) {
    const viewer = new ViewerPage();
    viewer.folder = new Folder({ 'first.glb': mesh() });
    viewer.server = server ?? (SITE
      ? await serveSite(context)
      : await Server.start(context, viewer.folder, ['first.glb', '--no-open']));
    viewer.size = options.viewport ?? WINDOW;
    const profile = await browser.newContext({ viewport: viewer.size, ...options });
    context.after(() => profile.close());
    await viewer.#visit(profile);
    return viewer;
  }

  /** A second tab on the same document, which is closed when the test ends. */
  async newTab(context) {
    const tab = Object.assign(new ViewerPage(), this);
    await tab.#visit(this.page.context());
    context.after(() => tab.page.close());
    return tab;
  }

  async #visit(profile) {
    this.page = await profile.newPage();
    this.page.setDefaultTimeout(PATIENCE_MILLISECONDS);
    this.page.on('dialog', (dialog) => dialog.accept());
    this.page.on('pageerror', (error) => this.faults.push(error.stack));
    this.page.on('console', (message) => {
      if (message.type() === 'error') {
        this.faults.push(message.text());
      }
    });
    this.page.on('request', (request) => {
      if (new URL(request.url()).origin !== this.server.address.origin) {
        this.faults.push(`a request to ${request.url()}`);
      }
    });
    await this.page.goto(this.server.address.href);
    await this.idle();
  }

  async reload() {
    await this.page.reload();
    await this.idle();
  }

  /** Clears away what the last test left on the page. */
  async startAfresh() {
    await this.page.setViewportSize(this.size);
    await this.page.evaluate(() => {
      document.querySelector('dialog[open]')?.close();
      document.querySelector('.progress:not([hidden]) button')?.click();
      document.querySelector('nav button').click();
      document.activeElement.blur();
    });
    await this.idle();
  }

  /** Chooses files by their paths as Open does, and gives up any unsaved work. */
  async openFiles(...paths) {
    await this.page.getByLabel('Files to open').setInputFiles(paths);
    await this.idle();
    if (await this.role('button', 'Discard and open').count() > 0) {
      await this.click('Discard and open');
    }
  }

  /** Takes the faults that a test has caused on purpose. */
  forgive(pattern) {
    this.faults.push(...this.faults.splice(0).filter((fault) => !pattern.test(fault)));
  }

  /** Until the server has answered everything, and the page has drawn it. */
  async idle() {
    await this.page.waitForSelector('main[aria-busy=false]');
    await this.page.evaluate(() => new Promise((resolve) => requestAnimationFrame(resolve)));
  }

  role(role, name) {
    return this.page.getByRole(role, { name, exact: typeof name === 'string' });
  }

  async click(name, role = 'button') {
    await this.role(role, name).click();
    await this.idle();
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
    }
    await this.idle();
  }

  async clickAt({ x, y }) {
    await this.page.mouse.click(x, y);
    await this.idle();
  }

  async drag(from, to, steps = 4) {
    const { mouse } = this.page;
    await mouse.move(from.x, from.y);
    await mouse.down();
    await mouse.move(to.x, to.y, { steps });
    await mouse.up();
    await this.idle();
  }

  /** The page's pixel that is so far across and down the canvas, from 0 to 1. */
  async inCanvas(across, down) {
    const { x, y, width, height } = await this.page.locator('canvas').boundingBox();
    return { x: x + across * width, y: y + down * height };
  }

  /** The pixels of a bone's head and tail. */
  async bone(name) {
    const corner = await this.inCanvas(0, 0);
    const [tail, head] = await this.page.locator(`.bone[data-name="${name}"] circle`)
      .evaluateAll((dots) => dots.map(({ cx, cy }) => [cx.baseVal.value, cy.baseVal.value]));
    const inPage = ([x, y]) => ({ x: corner.x + x, y: corner.y + y });
    return { head: inPage(head), tail: inPage(tail) };
  }

  async drop(name, bytes) {
    const dataTransfer = await this.page.evaluateHandle(([fileName, values]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(values)], fileName));
      return transfer;
    }, [name, [...bytes]]);
    await this.page.dispatchEvent('canvas', 'drop', { dataTransfer });
    await this.idle();
  }

  /** Drops a folder as the desktop does, which no script in a page can imitate. */
  async dropFolder(path) {
    const protocol = await this.page.context().newCDPSession(this.page);
    const data = { items: [], files: [path], dragOperationsMask: 1 };
    // The first move shows the drop target, the second enters it, and the third is over it.
    for (const type of ['dragEnter', 'dragOver', 'dragOver', 'dragOver', 'drop']) {
      await protocol.send('Input.dispatchDragEvent', { type, x: 300, y: 300, data });
    }
    await protocol.detach();
  }

  /** Clicks a button that downloads, and gives the file's name in the folder. */
  async download(button) {
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.click(button)]);
    await download.saveAs(this.folder.path(`saved/${download.suggestedFilename()}`));
    return `saved/${download.suggestedFilename()}`;
  }

  /** Saves as GLB, and gives the valid file's contents. */
  async save() {
    await this.click('Save');
    const name = await this.download('Download');
    // The dialog stays if it has warnings to show.
    if (await this.role('dialog').count() > 0) {
      await this.click('Close');
    }
    return { ...(await this.folder.load(name)), bytes: this.folder.read(name) };
  }

  /**
   * What a plain three.js page finds in a GLB, as stored or at a `time` of a `clip` (the first):
   * the `points` of its meshes and the `places` of its named nodes in the world, each mesh's
   * `materials`, and the names of its `clips`.
   */
  async inThree(bytes, { clip, time } = {}) {
    if (!this.#plainPage) {
      const entry = fileURLToPath(new URL('plain-three-page.mjs', import.meta.url));
      const [script] = buildSync({ entryPoints: [entry], bundle: true, write: false }).outputFiles;
      this.#plainPage = await this.page.context().browser().newPage();
      await this.#plainPage.addScriptTag({ content: script.text });
    }
    return this.#plainPage.evaluate((given) => globalThis.describeModel(given),
      { glb: bytes.toString('base64'), clip, time });
  }

  /** The value beside a name in one of the panel's sections. */
  figure(section, name) {
    return this.role('region', section).locator(`dt:text-is("${name}") + dd`).textContent();
  }

  /** The red, green and blue that are shown at a pixel of the page. */
  async colorAt({ x, y }) {
    const png = await this.page.screenshot({ clip: { x, y, width: 1, height: 1 } });
    return readPngPixels(png)[0][0];
  }

  /** Whether the browser would ask before leaving. */
  asksBeforeLeaving() {
    return this.page.evaluate(() => {
      const { Event, dispatchEvent } = document.defaultView;
      return !dispatchEvent(new Event('beforeunload', { cancelable: true }));
    });
  }
}
