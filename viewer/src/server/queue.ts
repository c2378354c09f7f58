import { Signal } from '../signal';

export type Task = () => Promise<void> | void;

interface Entry {
  kind: string | null;
  task: Task;
}

/**
 * Runs tasks one after another. Requests that overlap may reach the server in any order, and a
 * commit that overtook its stroke would split it.
 */
export class Queue {
  readonly failed = new Signal<[unknown]>();
  readonly busyChanged = new Signal<[boolean]>();
  private readonly waiting: Entry[] = [];
  private isRunning = false;

  add(task: Task): void {
    this.push({ kind: null, task });
  }

  /**
   * Replaces a waiting task of the same kind, so that a fast pointer builds no backlog.
   * It never jumps ahead of a task from `add`.
   */
  addNewest(kind: string, task: Task): void {
    const afterBarrier = this.waiting.map((entry) => entry.kind).lastIndexOf(null) + 1;
    const older = this.waiting.slice(afterBarrier).find((entry) => entry.kind === kind);
    if (older) {
      older.task = task;
    } else {
      this.push({ kind, task });
    }
  }

  private push(entry: Entry): void {
    this.waiting.push(entry);
    if (!this.isRunning) {
      void this.drain();
    }
  }

  private async drain(): Promise<void> {
    this.isRunning = true;
    this.busyChanged.emit(true);
    for (let entry = this.waiting.shift(); entry; entry = this.waiting.shift()) {
      try {
        await entry.task();
      } catch (error) {
        this.failed.emit(error);
      }
    }
    this.isRunning = false;
    this.busyChanged.emit(false);
  }
}
