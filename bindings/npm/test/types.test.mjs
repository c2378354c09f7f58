// The declarations compile for a consumer, and are checked themselves.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { consumer } from './support.mjs';

const typeRoots = [fileURLToPath(new URL('../node_modules/@types', import.meta.url))];

const PROJECTS = {
  'Node, without the DOM': { module: 'nodenext', lib: ['es2022'], types: ['node'], typeRoots },
  'a bundler, without Node': {
    module: 'esnext', moduleResolution: 'bundler', lib: ['es2022', 'dom'], types: [],
  },
};

for (const [name, settings] of Object.entries(PROJECTS)) {
  test(`the types compile for ${name}`, () => {
    const { options } = ts.convertCompilerOptionsFromJson(
      { ...settings, target: 'es2022', strict: true, exactOptionalPropertyTypes: true }, consumer);
    const program = ts.createProgram([path.join(consumer, 'typed.mts')], options);
    const errors = program.getSourceFiles()
      .filter(({ fileName }) => fileName.startsWith(consumer))
      .flatMap((file) => program.getSemanticDiagnostics(file))
      .map(({ file, messageText }) => (
        `${file.fileName}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`));
    assert.deepEqual(errors, []);
  });
}
