// Hands threads to workers through shared memory. Messages would not do: a thread that is deep in
// the engine cannot answer one. Each worker has a slot, and runs one thread after another.

const [noWorker, idle, claimed, running] = [0, 1, 2, 3];

/** A thread, its stack, its function and that function's argument. */
export type ThreadStart = [thread: number, stack: number, run: number, data: number];

const slotWords = 5;
const slotCount = 512;

export function createSlots(): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4 * slotWords * slotCount));
}

function claim(slots: Int32Array, state: number): number | undefined {
  for (let slot = 0; slot < slots.length; slot += slotWords) {
    if (Atomics.compareExchange(slots, slot, state, claimed) === state) return slot;
  }
  return undefined;
}

/** Takes a slot for a worker that is about to be started. */
export const claimEmpty = (slots: Int32Array): number | undefined => claim(slots, noWorker);
export const claimIdle = (slots: Int32Array): number | undefined => claim(slots, idle);

export function release(slots: Int32Array, slot: number): void {
  Atomics.store(slots, slot, idle);
}

export function assign(slots: Int32Array, slot: number, start: ThreadStart): void {
  slots.set(start, slot + 1);
  Atomics.store(slots, slot, running);
  Atomics.notify(slots, slot);
}

export function awaitThread(slots: Int32Array, slot: number): ThreadStart {
  for (let state; (state = Atomics.load(slots, slot)) !== running;) {
    Atomics.wait(slots, slot, state);
  }
  return [...slots.subarray(slot + 1, slot + slotWords)] as ThreadStart;
}
