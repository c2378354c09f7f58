// The Host over node:fs, with the system's own paths.
import type * as Fs from 'node:fs';
import { createRequire } from 'node:module';
import type { Access, Host } from './host.js';

// An import would also load the streams and promises of node:fs, in every worker.
const fs = createRequire(import.meta.url)('node:fs') as typeof Fs;

const isWindows = process.platform === 'win32';
const { O_RDONLY, O_WRONLY, O_CREAT, O_EXCL, O_NONBLOCK } = fs.constants;
const flags: Record<Access, number> = {
  read: O_RDONLY,
  readWithoutWaiting: isWindows ? O_RDONLY : O_RDONLY | O_NONBLOCK,
  write: O_WRONLY,
  create: O_WRONLY | O_CREAT | O_EXCL,
};
const statOptions = { bigint: true, throwIfNoEntry: false } as const;

/** Node takes sizes as 31 bits. */
const mostBytes = 1 << 30;

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

/** Another process may have made a pipe non-blocking. On Windows, its end is an error. */
function transfer(call: () => number): number {
  for (;;) {
    try {
      return call();
    } catch (error) {
      if (errorCode(error) === 'EOF') return 0;
      if (errorCode(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

export const nodeHost: Host = {
  isWindows,
  processId: process.pid,
  stat: (path) => fs.statSync(path, statOptions),
  lstat: (path) => fs.lstatSync(path, statOptions),
  fstat: (file) => fs.fstatSync(file, { bigint: true }),
  resolve(path) {
    const resolved = fs.realpathSync.native(path);
    return isWindows ? resolved.replaceAll('\\', '/') : resolved;
  },
  list: (folder) => fs.readdirSync(folder, { withFileTypes: true }),
  open: (path, access) => fs.openSync(path, flags[access]),
  close: fs.closeSync,
  read: (file, bytes) =>
    transfer(() => fs.readSync(file, bytes, 0, Math.min(bytes.length, mostBytes), null)),
  write: (file, bytes) =>
    transfer(() => fs.writeSync(file, bytes, 0, Math.min(bytes.length, mostBytes))),
  setMode: fs.fchmodSync,
  rename: fs.renameSync,
  remove: fs.unlinkSync,
  makeFolder: fs.mkdirSync,
};
