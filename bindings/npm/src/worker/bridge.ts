// Runs a request on the engine, through the C interface.
import type { Engine } from '../engine/engine.js';
import type { Operation, Reply, Request } from '../protocol.js';
import type { EngineStatus, Progress } from '../types.js';
import { BridgeCall, allocated } from './call.js';
import type { BridgeFunctions } from './functions.js';

/** Returns false to cancel. */
export type ProgressListener = (progress: Progress) => boolean;

type OperationOf<Kind> = Extract<Operation, { kind: Kind }>;

interface Layout {
  /** It ends in its number of bits. */
  type: string;
  components: number;
  count: number;
}

function withScene(call: BridgeCall, scene: number): Reply {
  return scene === 0 ? call.reply() : { ...call.reply(), scene };
}

export class Bridge {
  readonly #engine: Engine;
  readonly #c: BridgeFunctions;
  readonly #threads: number;
  readonly #pool: number;
  readonly #progress: number;
  #listener: ProgressListener | undefined;

  constructor(engine: Engine, threads: number) {
    this.#engine = engine;
    this.#c = engine.exports as unknown as BridgeFunctions;
    this.#threads = threads;
    this.#pool = allocated(this.#c.mwb_engine_create(threads));
    this.#progress = engine.addFunction((_user, stage, done) => (
      Number(this.#listener?.({ stage: engine.text(stage >>> 0), done }) ?? true)
    ), ['i32', 'i32', 'f64']);
  }

  run(request: Request, listener: ProgressListener | undefined): Reply {
    const { operation } = request;
    if (operation.kind === 'free') {
      this.#c.mwb_scene_free(operation.scene);
      return { status: 'ok' };
    }
    const call = new BridgeCall(this.#engine, this.#c, this.#pool);
    try {
      this.#listener = listener;
      if (listener) {
        this.#c.mwb_call_set_progress(call.pointer, this.#progress, 0);
      }
      return call.addInputs(request) ? this.#operate(call, operation) : call.reply();
    } finally {
      call.free();
    }
  }

  #operate(call: BridgeCall, op: Exclude<Operation, { kind: 'free' }>): Reply {
    const c = this.#c;
    switch (op.kind) {
      case 'status':
        return { status: 'ok', result: this.#status() };
      case 'create':
        return withScene(call, c.mwb_create(call.pointer));
      case 'load':
        return withScene(call, c.mwb_load(call.pointer, call.text(op.path), call.text(op.options)));
      case 'copy':
        return withScene(call, c.mwb_copy(call.pointer, op.scene));
      case 'step':
        return this.#step(call, op);
      case 'getArray':
        return this.#getArray(call, op);
      case 'createEditor': {
        const editor = c.mwb_editor_create(call.pointer);
        return { ...call.reply(), result: editor };
      }
      case 'answer':
        c.mwb_editor_answer(call.pointer, op.editor, call.text(op.route), call.text(op.options));
        break;
      case 'check':
        c.mwb_check_file(call.pointer, call.text(op.path), call.text(op.options));
        break;
      case 'output':
        c.mwb_output(call.pointer, op.scene, call.text(op.name), call.text(op.options),
          call.text(op.path));
        break;
      case 'list':
        c.mwb_list(call.pointer, op.scene, call.text(op.name));
        break;
      case 'setArrays':
        c.mwb_set_arrays(call.pointer, op.scene, op.mesh);
        break;
      case 'addMesh':
        c.mwb_add_mesh(call.pointer, op.scene, call.text(op.options));
        break;
    }
    return call.reply();
  }

  #status(): EngineStatus {
    return {
      version: this.#engine.text(this.#c.mwb_version() >>> 0),
      threads: this.#threads,
      memoryBytes: this.#engine.memory.buffer.byteLength,
    };
  }

  /** A cancellation may cross the reply, so a step that can be cancelled runs on a copy. */
  #step(call: BridgeCall, op: OperationOf<'step'>): Reply {
    const c = this.#c;
    const [name, options] = [call.text(op.name), call.text(op.options)];
    if (!this.#listener) {
      c.mwb_step(call.pointer, op.scene, name, options);
      return call.reply();
    }
    const copy = this.#copy(op.scene);
    if (c.mwb_step(call.pointer, copy, name, options)) {
      return withScene(call, copy);
    }
    c.mwb_scene_free(copy);
    return call.reply();
  }

  #copy(scene: number): number {
    const call = new BridgeCall(this.#engine, this.#c, this.#pool);
    const copy = this.#c.mwb_copy(call.pointer, scene);
    call.free();
    return allocated(copy);
  }

  #getArray(call: BridgeCall, { scene, mesh, name, form }: OperationOf<'getArray'>): Reply {
    const c = this.#c;
    const array = c.mwb_get_array(call.pointer, scene, mesh, call.text(name), call.text(form));
    if (array === 0) {
      return call.reply();
    }
    try {
      const reply = call.reply();
      const { type, components, count } = reply.result as Layout;
      const size = (count * components * Number(type.replace(/\D+/, ''))) / 8;
      return { ...reply, files: [{ name, bytes: call.copyOut(c.mwb_array_data(array), size) }] };
    } finally {
      c.mwb_array_free(array);
    }
  }
}
