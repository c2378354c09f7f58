// The viewer's editor in a worker of its own. viewer/src/site uses it; it is no part of the API.
import { Connection } from '../connection.js';
import { MeshwrightError } from '../error.js';
import { Inputs } from '../inputs.js';
import type { CallOptions } from '../types.js';
import { platform } from './platform.js';

export interface EditorCall {
  route: string;
  options: [name: string, value: string][];
  body?: Blob | undefined;
}

type Answer = { code: number } & ({ type: string } | { status: string; message: string });

export class WorkerEditor {
  readonly #connection = new Connection(platform, undefined);
  #editor: Promise<number> | undefined;

  /**
   * Gives what the server would, also for a route that fails. If it throws, the engine has
   * stopped or run out of memory, and there is no telling what the document now holds.
   */
  async answer({ route, options, body }: EditorCall, watch: CallOptions = {}): Promise<Response> {
    this.#editor ??= this.#create();
    const editor = await this.#editor;
    const inputs = new Inputs(platform);
    if (body) {
      inputs.addModel(body, 'body');
    }
    const { result, files = [] } = await this.#connection.call({
      operation: () => ({ kind: 'answer', editor, route, options: JSON.stringify(options) }),
      inputs,
      isFinal: true,
      ...watch,
    });
    const { code, ...answer } = result as Answer;
    const type = 'type' in answer ? answer.type : 'application/json';
    const content = 'type' in answer ? files[0]?.bytes : JSON.stringify(answer);
    return new Response(content, { status: code, headers: { 'Content-Type': type } });
  }

  close(): void {
    this.#connection.close(new MeshwrightError('cancelled', 'the editor was closed'));
  }

  async #create(): Promise<number> {
    const { result } = await this.#connection.call({ operation: () => ({ kind: 'createEditor' }) });
    return result as number;
  }
}
