import { Signal } from '../signal';
import type { Client } from './client';
import type { Progress } from './types';

const IDLE_MILLISECONDS = 500;
const BUSY_MILLISECONDS = 200;

const JOBS: Record<string, string | undefined> = {
  open: 'Opening',
  step: 'Editing',
  rig: 'Computing weights',
  simulate: 'Simulating',
  optimize: 'Optimising',
  save: 'Saving',
};

/** Asks the editor again and again what it is doing, which it answers even during a job. */
export class Watcher {
  readonly polled = new Signal<[Progress]>();
  /** A job that this page did not ask for: another tab's, or one from before a reload. */
  otherJob: string | null = null;

  constructor(private readonly client: Client) {
    document.addEventListener('visibilitychange', () => void this.poll());
    void this.watch();
  }

  private async watch(): Promise<void> {
    const isBusy = await this.poll();
    setTimeout(() => void this.watch(), isBusy ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
  }

  private async poll(): Promise<boolean> {
    const { client } = this;
    const postedBefore = client.posting;
    // A lost server has its own notice.
    const progress = document.hidden ? null : await client.json('progress').catch(() => null);
    const route = progress?.route ?? '';
    const isOwn = route === postedBefore || route === client.posting;
    this.otherJob = isOwn ? null : JOBS[route] ?? null;
    if (progress) {
      this.polled.emit(progress);
    }
    return route !== '';
  }
}
