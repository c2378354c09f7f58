// One document for all tabs, with no server. The same calls in the same order give the same
// document, so each tab has an editor of its own, and repeats what the others put in the journal.
import { messageOf } from '../../../bindings/npm/src/error';
import type { CallOptions } from '../../../bindings/npm/src/types';
import { Signal } from '../signal';
import { type EditorCall, isStreamed, messageIn, repeatable, startsAfresh } from './calls';
import type { Jobs } from './jobs';
import type { Entry, Journal, Tail, Unfinished } from './journal';
import type { Replica } from './replica';

/** A call that keeps ending with its tab may be what ends it, by taking all the memory. */
const MOST_STARTS = 3;

export class SharedDocument {
  /** Told why this tab's work is no longer kept, and null once it is again. */
  readonly detached = new Signal<[string | null]>();
  private isAttached = true;
  /** The key of the last entry that the replica has. */
  private position = 0;

  constructor(
    private readonly replica: Replica,
    private readonly journal: Journal,
    private readonly jobs: Jobs,
  ) {}

  /** Leaves the journal as it is, and goes on alone until a file is opened. */
  detach(reason: string): void {
    this.isAttached = false;
    this.detached.emit(reason);
  }

  /** Repeats finished calls. A cancellation detaches the tab. */
  async repeat(entries: Entry[], watch?: (index: number) => CallOptions): Promise<void> {
    for (const [index, { key, call }] of entries.entries()) {
      const response = await this.replica.change(call, watch?.(index));
      if (!response.ok) {
        this.detach(`Earlier work was not restored in full: ${await messageIn(response)}`);
        return;
      }
      this.position = key;
    }
  }

  /** Catches up. Like a server, it waits for a job that is running. */
  async follow(): Promise<void> {
    // Repeating may take long, so it is done before taking the turn from other tabs.
    while (await this.catchUp()) {
      await this.inTurn(async () => {
        const { entries, unfinished } = await this.tail();
        if (unfinished && entries.length === 0) {
          await this.resume(unfinished);
        }
      });
    }
  }

  async change(call: EditorCall): Promise<Response> {
    const response = await this.changeIfCurrent(call);
    if (response) {
      return response;
    }
    await this.follow();
    if (!this.isAttached) {
      return this.changeAlone(call);
    }
    return this.inTurn(async () => {
      const unfinished = await this.catchUp();
      if (unfinished) {
        await this.resume(unfinished);
      }
      return this.record(call);
    });
  }

  /** The usual case, which reads the journal only once. */
  private async changeIfCurrent(call: EditorCall): Promise<Response | undefined> {
    if (!this.isAttached) {
      return undefined;
    }
    return this.inTurn(async () => {
      const { entries, unfinished } = await this.tail();
      return entries.length === 0 && !unfinished ? this.record(call) : undefined;
    });
  }

  private record(call: EditorCall): Promise<Response> {
    return isStreamed(call) ? this.stream(call) : this.runWrittenAhead(call);
  }

  private inTurn<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.journal.exclusively(() => {
      this.jobs.forgetForeign();
      return task();
    });
  }

  private async tail(): Promise<Tail> {
    const tail = await this.store(() => this.journal.after(this.position));
    return tail ?? { entries: [], unfinished: undefined };
  }

  /** Gives the call that follows, if there is one that has not ended. */
  private async catchUp(): Promise<Unfinished | undefined> {
    const { entries, unfinished } = await this.tail();
    await this.repeat(entries);
    return this.isAttached ? unfinished : undefined;
  }

  /** Its tab was closed or reloaded. */
  private async resume(unfinished: Unfinished): Promise<void> {
    if (unfinished.starts >= MOST_STARTS) {
      await this.store(() => this.journal.end(IDBKeyRange.only(unfinished.key)));
    } else {
      await this.store(() => this.journal.beginAgain(unfinished));
      await this.finish(unfinished);
    }
  }

  private async runWrittenAhead(call: EditorCall): Promise<Response> {
    const key = await this.store(() => this.journal.begin(repeatable(call)));
    return key === undefined ? this.run(call) : this.finish({ key, call });
  }

  private async finish({ key, call }: Entry): Promise<Response> {
    const response = await this.run(call);
    if (response.ok) {
      this.position = key;
      const earlier = startsAfresh(call) ? IDBKeyRange.upperBound(key, true) : undefined;
      await this.store(() => this.journal.end(earlier));
    } else {
      await this.store(() => this.journal.end(IDBKeyRange.only(key)));
    }
    return response;
  }

  /** An hour of a playing clip leaves one entry. */
  private async stream(call: EditorCall): Promise<Response> {
    const isReplacing = this.replica.endsWithReplaceable(repeatable(call));
    const response = await this.replica.change(call);
    if (response.ok) {
      await this.append(call, isReplacing ? IDBKeyRange.only(this.position) : undefined);
    }
    return response;
  }

  private async changeAlone(call: EditorCall): Promise<Response> {
    const response = await this.run(call);
    if (response.ok && startsAfresh(call)) {
      this.isAttached = true;
      this.detached.emit(null);
      await this.inTurn(() => this.append(call, IDBKeyRange.lowerBound(0)));
    }
    return response;
  }

  private async append(call: EditorCall, needless: IDBKeyRange | undefined): Promise<void> {
    const key = await this.store(() => this.journal.add(repeatable(call), needless));
    this.position = key ?? this.position;
  }

  private run(call: EditorCall): Promise<Response> {
    return this.jobs.run(call.route, (watch) => this.replica.change(call, watch));
  }

  /** Editing goes on when the storage fails, as it does when the disk is full. */
  private async store<Result>(use: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return this.isAttached ? await use() : undefined;
    } catch (error) {
      this.detach(`The browser cannot store your work: ${messageOf(error)}`);
      return undefined;
    }
  }
}
