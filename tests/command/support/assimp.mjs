// Debian's assimp as a reader that is not ours.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readModel } from './reader.mjs';

/** Has assimp turn a file of a Folder into a GLB, and reads that. */
export function readWithAssimp(folder, name) {
  const result = spawnSync('assimp', ['export', name, 'assimp.glb', '-fglb2'],
    { cwd: folder.root, encoding: 'utf8' });
  assert.ifError(result.error);
  assert.equal(result.status, 0, result.stdout);
  return readModel(folder.path('assimp.glb'));
}
