// The examples of docs/npm.md run: those that use `document` in Chromium, and the others in Node.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { launch } from '../../../tests/command/support/browser.mjs';
import { png } from '../../../tests/command/support/samples.mjs';
import { validate } from '../../../tests/command/support/validate.mjs';
import { bundleWithEsbuild, newFolder, serve, sheetFbx } from './support.mjs';

const manual = fs.readFileSync(new URL('../../../docs/npm.md', import.meta.url), 'utf8');
const examples = [...manual.matchAll(/^```js\n(.*?)^```/gms)].map((match) => match[1]);

const FILES = {
  'knight.fbx': sheetFbx(20),
  'chair.obj': 'mtllib chair.mtl\nusemtl wood\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n',
  'chair.mtl': 'newmtl wood\nKd 1 1 1\n',
  'oak.png': png(),
};

async function runInPage(t, folder) {
  const html = '<input type="file" multiple><progress></progress><a>Download</a>' +
    '<script type="module" src="main.mjs"></script>';
  const browser = await launch();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(await serve(await bundleWithEsbuild(path.join(folder, 'example.mjs'), html)));
  await page.setInputFiles('input', path.join(folder, 'knight.fbx'));
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('a[href]')]);
  await download.saveAs(path.join(folder, download.suggestedFilename()));
}

test('the manual has examples', () => assert.ok(examples.length > 0));

examples.forEach((example, index) => {
  test(`example ${index + 1} runs, and writes a valid model`, async (t) => {
    const folder = newFolder({ ...FILES, 'example.mjs': example });
    if (example.includes('document.')) {
      await runInPage(t, folder);
    } else {
      execFileSync(process.execPath, ['example.mjs'], { cwd: folder, timeout: 60_000 });
    }
    const models = fs.readdirSync(folder).filter((name) => name.endsWith('.glb'));
    assert.equal(models.length, 1);
    assert.deepEqual(await validate(path.join(folder, models[0])), []);
  });
});
