import { messageOf } from '../../../bindings/npm/src/error';
import type { Call, Transport } from '../server/transport';
import { type EditorCall, failure, jsonResponse } from './calls';
import type { Jobs } from './jobs';
import type { Replica } from './replica';
import type { SharedDocument } from './shared-document';

/** How long `progress` waits for the other tabs' latest edits, before it answers without them. */
const FOLLOW_MILLISECONDS = 50;

/** A body is copied, since a file on disk may change before it is read again. */
async function toEditorCall({ route, options, body }: Call): Promise<EditorCall> {
  const bytes = body === undefined ? undefined : await new Response(body).arrayBuffer();
  return { route, options, body: bytes && new Blob([bytes]) };
}

/** Does the server's part: it takes calls one at a time, and answers two routes at once. */
export class WorkerTransport implements Transport {
  private queue: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  /** With no `shared`, the document is this tab's alone. */
  constructor(
    private readonly replica: Replica,
    private readonly jobs: Jobs,
    private readonly shared: SharedDocument | undefined,
  ) {}

  async send(call: Call): Promise<Response> {
    if (call.route === 'progress') {
      return this.progress();
    }
    if (call.route === 'cancel') {
      this.jobs.cancel();
      return jsonResponse({});
    }
    return this.inTurn(async () => this.answer(call.method, await toEditorCall(call)))
      .catch((error: unknown) => failure('io', messageOf(error)));
  }

  private async answer(method: Call['method'], call: EditorCall): Promise<Response> {
    if (method === 'POST' && this.shared) {
      return this.shared.change(call);
    }
    await this.shared?.follow();
    return this.jobs.run(call.route, (watch) => (
      method === 'POST' ? this.replica.change(call, watch) : this.replica.read(call, watch)));
  }

  private async progress(): Promise<Response> {
    if (this.waiting === 0) {
      await Promise.race([
        // The page's next call meets the same failure, and shows it.
        this.inTurn(async () => this.shared?.follow()).catch(() => undefined),
        new Promise((resolve) => setTimeout(resolve, FOLLOW_MILLISECONDS)),
      ]);
    }
    const job = this.jobs.current ?? { route: null, stage: null, done: 0 };
    return jsonResponse({ ...job, ...this.replica.revision });
  }

  private inTurn<Result>(task: () => Promise<Result>): Promise<Result> {
    this.waiting++;
    const result = this.queue.then(task).finally(() => { this.waiting--; });
    this.queue = result.catch(() => undefined);
    return result;
  }
}
