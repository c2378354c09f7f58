import type { CallOptions } from '../../../bindings/npm/src/types';

interface Job {
  route: string;
  stage: string;
  done: number;
}

type Message = { job: Job | null } | 'ask' | 'cancel';

/** The job that is running, in this tab or another. Any tab can watch it and cancel it. */
export class Jobs {
  private own: Job | null = null;
  private foreign: Job | null = null;
  private canceller: AbortController | undefined;
  private readonly channel: BroadcastChannel;

  constructor(name: string) {
    this.channel = new BroadcastChannel(`meshwright ${name}`);
    this.channel.onmessage = ({ data }: MessageEvent<Message>) => {
      if (data === 'cancel') {
        this.canceller?.abort();
      } else if (data !== 'ask') {
        this.foreign = data.job;
      } else if (this.own) {
        this.post({ job: this.own });
      }
    };
    addEventListener('pagehide', () => { this.publish(null); });
    this.post('ask');
  }

  get current(): Job | null {
    return this.own ?? this.foreign;
  }

  cancel(): void {
    if (this.own) {
      this.canceller?.abort();
    } else {
      this.post('cancel');
    }
  }

  /** A call counts as a job from when it first reports progress. */
  async run(route: string, task: (watch: CallOptions) => Promise<Response>): Promise<Response> {
    this.canceller = new AbortController();
    try {
      return await task({
        signal: this.canceller.signal,
        onProgress: (progress) => { this.publish({ route, ...progress }); },
      });
    } finally {
      this.canceller = undefined;
      this.publish(null);
    }
  }

  /** For when no other tab can be running one. A tab that crashed did not say so. */
  forgetForeign(): void {
    this.foreign = null;
  }

  private publish(job: Job | null): void {
    if (job !== this.own) {
      this.own = job;
      this.post({ job });
    }
  }

  private post(message: Message): void {
    this.channel.postMessage(message);
  }
}
