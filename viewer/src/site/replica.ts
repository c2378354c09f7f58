import { WorkerEditor } from '../../../bindings/npm/src/browser/editor';
import { MeshwrightError, messageOf } from '../../../bindings/npm/src/error';
import type { CallOptions } from '../../../bindings/npm/src/types';
import { type EditorCall, failure, repeatable, replaces, startsAfresh } from './calls';

export interface Revision {
  revision: number;
  document: number;
}

/** Failures that come before the editor has seen the call. */
const HARMLESS = ['cancelled', 'io', 'limit'];

/** This tab's copy of the document. If its engine stops, it is made again in another. */
export class Replica {
  revision: Revision = { revision: 0, document: 0 };
  private editor = new WorkerEditor();
  /** The calls that made it. */
  private made: EditorCall[] = [];

  /** Throws if the engine cannot start. */
  async start(): Promise<void> {
    const response = await this.editor.answer({ route: 'revision', options: [] });
    this.revision = await response.json() as Revision;
  }

  async read(call: EditorCall, watch?: CallOptions): Promise<Response> {
    try {
      return await this.editor.answer(call, watch);
    } catch (error) {
      if (error instanceof MeshwrightError && HARMLESS.includes(error.status)) {
        return failure(error.status, error.message);
      }
      await this.rebuild();
      const isMemory = error instanceof MeshwrightError && error.status === 'memory';
      return isMemory
        ? failure('memory', messageOf(error))
        : failure('crashed', 'The engine stopped, and was started again without this change.');
    }
  }

  async change(call: EditorCall, watch?: CallOptions): Promise<Response> {
    const response = await this.read(call, watch);
    if (response.ok) {
      const kept = repeatable(call);
      if (startsAfresh(kept)) {
        this.made = [];
      } else if (this.endsWithReplaceable(kept)) {
        this.made.pop();
      }
      this.made.push(kept);
      const current = await this.read({ route: 'revision', options: [] });
      this.revision = current.ok ? await current.json() as Revision : this.revision;
    }
    return response;
  }

  endsWithReplaceable(call: EditorCall): boolean {
    const last = this.made.at(-1);
    return last !== undefined && replaces(call, last);
  }

  private async rebuild(): Promise<void> {
    this.editor.close();
    this.editor = new WorkerEditor();
    for (const call of this.made) {
      if (!(await this.editor.answer(call)).ok) {
        this.editor.close();
        throw new Error('The engine stopped, and could not be started again. Reload the page.');
      }
    }
    await this.start();
  }
}
