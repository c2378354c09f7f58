// Makes runs on one folder take turns. Node has no flock, so the lock is a name that only one
// process can hold, and that the system frees however the process ends.
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from './node-host.js';

const macosExclusiveLock = 0x20; // O_EXLOCK

async function take(name: string): Promise<void> {
  if (process.platform === 'darwin') {
    const { O_CREAT, O_NONBLOCK } = fs.constants;
    fs.openSync(path.join(os.tmpdir(), `${name}.lock`), O_CREAT | O_NONBLOCK | macosExclusiveLock);
    return;
  }
  // A named pipe, or one of Linux's abstract sockets. Nothing is served on it.
  const address = process.platform === 'win32' ? `\\\\.\\pipe\\${name}` : `\0${name}`;
  await new Promise<void>((resolve, reject) => {
    net
      .createServer((peer) => peer.destroy())
      .on('error', reject)
      .listen(address, resolve)
      .unref();
  });
}

/** Holds the folder until the process ends. Where there are no locks, nobody waits. */
export async function lockFolder(folder: string, isInterrupted: () => boolean): Promise<void> {
  while (!isInterrupted()) {
    try {
      const { dev, ino } = fs.statSync(folder, { bigint: true });
      await take(`meshwright-${dev.toString(16)}-${ino.toString(16)}`);
      return;
    } catch (error) {
      if (errorCode(error) !== 'EADDRINUSE' && errorCode(error) !== 'EAGAIN') return;
    }
    await sleep(25);
  }
}
