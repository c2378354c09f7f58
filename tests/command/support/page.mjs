// Works the viewer's page as a user would: by its labels, the pointer and the keyboard.
import assert from 'node:assert/strict';
import { readPngPixels } from './images.mjs';
import { Folder } from './run.mjs';
import { Server } from './server.mjs';

/* global DataTransfer, File, document, requestAnimationFrame */

/** For a loaded machine and a sanitized server. Nothing waits this long if all is well. */
const PATIENCE_MILLISECONDS = 120_000;

export const between = (a, b, share = 0.5) => (
  { x: a.x + share * (b.x - a.x), y: a.y + share * (b.y - a.y) });

export class ViewerPage {
  /** What the console complained of, and requests to anywhere but the server. */
  faults = [];

  /** Serves a Gltf, or a file by its path. When the test ends, there must be no faults. */
  static async open(context, browser, model, options = {}) {
    const viewer = new ViewerPage();
    const isPath = typeof model === 'string';
    viewer.folder = new Folder(isPath ? {} : { 'in.glb': model });
    viewer.page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
    context.after(() => viewer.page.close());
    viewer.server = await Server.start(context, viewer.folder,
      [isPath ? model : 'in.glb', '--no-open']);
    context.after(() => assert.deepEqual(viewer.faults, []));
    viewer.#watch();
    viewer.page.setDefaultTimeout(PATIENCE_MILLISECONDS);
    await viewer.page.goto(viewer.server.address.href);
    await viewer.idle();
    return viewer;
  }

  #watch() {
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
  }

  /** Takes the faults that a test has caused on purpose. */
  forgive(pattern) {
    this.faults = this.faults.filter((fault) => !pattern.test(fault));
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
    return { ...(await this.folder.load(name)), bytes: this.folder.read(name) };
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
