// Stops a worker that is busy, and so reads no messages. It polls shared memory where there is
// any. Elsewhere it polls a blob URL, which the page revokes.

/** What the worker polls. */
export type CancelToken = Int32Array | string;

export interface Canceller {
  token: CancelToken;
  /** Also frees the token, so every call ends with it. */
  cancel: () => void;
}

/** A poll of a URL is a round trip to the browser's main process. */
const POLL_MILLISECONDS = 50;

export function createCanceller(sharesMemory: boolean): Canceller {
  if (sharesMemory) {
    const flag = new Int32Array(new SharedArrayBuffer(4));
    return { token: flag, cancel: () => Atomics.store(flag, 0, 1) };
  }
  const url = URL.createObjectURL(new Blob());
  return { token: url, cancel: () => { URL.revokeObjectURL(url); } };
}

function canRead(url: string): boolean {
  const request = new XMLHttpRequest();
  try {
    request.open('GET', url, false);
    request.send();
    return true;
  } catch {
    return false;
  }
}

let readsBlobs: boolean | undefined;

/** A Content Security Policy may forbid the poll, which must not pass for a cancellation. */
function isRevoked(url: string): boolean {
  if (readsBlobs === undefined) {
    const probe = URL.createObjectURL(new Blob());
    readsBlobs = canRead(probe);
    URL.revokeObjectURL(probe);
  }
  return readsBlobs && !canRead(url);
}

/** In the worker: a function that tells whether the call is cancelled. */
export function watch(token: CancelToken | undefined): () => boolean {
  if (typeof token !== 'string') {
    return () => token !== undefined && Atomics.load(token, 0) !== 0;
  }
  let cancelled = false;
  let nextPoll = performance.now() + POLL_MILLISECONDS;
  return () => {
    if (!cancelled && performance.now() >= nextPoll) {
      cancelled = isRevoked(token);
      nextPoll = performance.now() + POLL_MILLISECONDS;
    }
    return cancelled;
  };
}
