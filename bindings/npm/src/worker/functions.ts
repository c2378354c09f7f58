// bindings/bridge/bridge.h as the module exports it. A pointer above 2 GiB comes back negative.

type Pointer = number;

export interface BridgeFunctions {
  mwb_version(): Pointer;
  mwb_engine_create(threads: number): Pointer;
  mwb_call_create(engine: Pointer): Pointer;
  mwb_call_free(call: Pointer): void;
  mwb_call_set_progress(call: Pointer, progress: Pointer, user: Pointer): void;
  mwb_call_add_file(call: Pointer, name: Pointer, size: number): Pointer;
  mwb_call_add_array(call: Pointer, name: Pointer, type: Pointer, components: number,
    count: number): Pointer;
  mwb_call_reply(call: Pointer): Pointer;
  mwb_call_file(call: Pointer, index: number): Pointer;
  mwb_load(call: Pointer, path: Pointer, options: Pointer): Pointer;
  mwb_create(call: Pointer): Pointer;
  mwb_copy(call: Pointer, scene: Pointer): Pointer;
  mwb_scene_free(scene: Pointer): void;
  mwb_step(call: Pointer, scene: Pointer, step: Pointer, options: Pointer): number;
  mwb_output(call: Pointer, scene: Pointer, output: Pointer, options: Pointer,
    path: Pointer): number;
  mwb_check_file(call: Pointer, path: Pointer, options: Pointer): number;
  mwb_list(call: Pointer, scene: Pointer, kind: Pointer): number;
  mwb_get_array(call: Pointer, scene: Pointer, mesh: number, name: Pointer, form: Pointer): Pointer;
  mwb_array_data(array: Pointer): Pointer;
  mwb_array_free(array: Pointer): void;
  mwb_set_arrays(call: Pointer, scene: Pointer, mesh: number): number;
  mwb_add_mesh(call: Pointer, scene: Pointer, options: Pointer): number;
  mwb_editor_create(call: Pointer): Pointer;
  mwb_editor_answer(call: Pointer, editor: Pointer, route: Pointer, options: Pointer): number;
}
