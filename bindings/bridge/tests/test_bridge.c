/* The bridge, as a host calls it. JSON is written here with ' for ". */
#include "call.h"
#include "support.h"

static const char square_obj[] = "mtllib Square.MTL\no Square\nv 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\n"
                                 "vt 0 0\nusemtl Paint\nf 1/1 2/1 3/1 4/1\n";
static const char square_mtl[] = "newmtl Paint\nmap_Kd C:\\art\\WOOD.png\n";
static const char triangle_obj[] = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
static const char pixel_png[] =
    "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\0\0\0\0\x3a\x7e\x9b\x55"
    "\0\0\0\nIDAT\x78\x9c\x63\x60\0\0\0\2\0\1\x48\xaf\xa4\x71\0\0\0\0IEND\xae\x42\x60\x82";
static const float corners[] = {0, 0, 0, 3, 0, 0, 3, 4, 0, 0, 4, 0};
static const uint32_t halves[] = {0, 1, 2, 0, 2, 3};

static struct host {
    counting_heap heap;
    mwb_engine *engine;
    mwb_call *call;
    mwb_scene *scene;
    char options[512];
    char reply[16384];
} host;

static const char *json(const char *text) {
    for (size_t i = 0; i <= strlen(text); i++) {
        host.options[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    }
    return host.options;
}

static void renew(void) {
    mwb_call_free(host.call);
    host.call = mwb_call_create(host.engine);
}

/* Ends the call, and starts another. */
static const char *reply(void) {
    char *out = host.reply;
    for (const char *at = mwb_call_reply(host.call); *at != '\0'; at++) {
        assert_true(out < host.reply + sizeof host.reply - 1);
        if (*at != ' ' || strncmp(at - 2, "\":", 2) != 0) {
            *out++ = (char)(*at == '"' ? '\'' : *at);
        }
    }
    *out = '\0';
    renew();
    return host.reply;
}

#define assert_reply(operation, part) ((void)(operation), assert_contains(reply(), part))
#define assert_done(operation) assert_reply(operation, "'error':null")
#define ADD_FILE(name, text) add_file(host.call, name, text, sizeof(text) - 1)

static void add_file(mwb_call *call, const char *name, const void *data, size_t size) {
    void *room = mwb_call_add_file(call, name, (double)size);
    if (room != NULL) {
        memcpy(room, data, size);
    }
}

static void add_array(const char *name, const char *type, const void *data, size_t count) {
    void *room = mwb_call_add_array(host.call, name, type, 0, (double)count);
    if (room != NULL) {
        memcpy(room, data, count * (strcmp(type, "uint8") == 0 ? 1 : 4));
    }
}

static int step(const char *name, const char *options) {
    return mwb_step(host.call, host.scene, name, json(options));
}

static int output(const char *name, const char *options) {
    return mwb_output(host.call, host.scene, name, json(options), NULL);
}

static int list(const char *kind) {
    return mwb_list(host.call, host.scene, kind);
}

static mwb_scene *load(const char *path, const char *options) {
    mwb_scene_free(host.scene);
    return host.scene = mwb_load(host.call, path, json(options));
}

static void add_square(void) {
    ADD_FILE("pack\\models\\square.obj", square_obj);
    ADD_FILE("pack/models/square.mtl", square_mtl);
    ADD_FILE("pack/other/deep/wood.png", pixel_png);
}

static int add_rectangle(const char *options) {
    add_array("indices", "uint32", halves, 6);
    add_array("POSITION", "float32", corners, 12);
    add_array("TEXCOORD_0", "float32", corners, 8);
    return mwb_add_mesh(host.call, host.scene, json(options));
}

static int start(void **state) {
    (void)state;
    host = (struct host){.engine = mwb_engine_create(2)};
    renew();
    host.scene = mwb_create(host.call);
    return strstr(reply(), "'ok':true") == NULL;
}

/* In the order that a garbage collector may choose. */
static int stop(void **state) {
    (void)state;
    mwb_engine_free(host.engine);
    mwb_call_free(host.call);
    mwb_scene_free(host.scene);
    return 0;
}

#define HOST_TEST(name) static void name(void **state __attribute__((unused)))

HOST_TEST(named_files_are_searched_as_folders_are) {
    add_square();
    assert_reply(load(NULL, "{'strict': true}"), "'warnings':[]");
    assert_reply(list("materials"), "'textures':['baseColorTexture']");
    assert_reply(list("meshes"), "'mode':'triangles','vertices':4,'triangles':2,'material':0");
    assert_string_equal(mwb_version(), MW_VERSION);
}

HOST_TEST(a_path_that_leads_above_the_files_is_merely_missing) {
    ADD_FILE("square.obj", square_obj);
    ADD_FILE("square.mtl", "newmtl Paint\nmap_Kd ../../wood.png\n");
    ADD_FILE("wood.png", pixel_png);
    assert_reply(load(NULL, "{'strict': true}"), "'warnings':[]");
    assert_reply(list("materials"), "'textures':['baseColorTexture']");
}

HOST_TEST(a_missing_side_file_is_a_warning_unless_strict) {
    ADD_FILE("square.obj", square_obj);
    assert_reply(load(NULL, "{}"), "'code':'material");
    assert_non_null(host.scene);
    ADD_FILE("square.obj", square_obj);
    assert_reply(load(NULL, "{'strict': true}"), "'status':'strict'");
    assert_reply(list("nodes"), "the scene has been freed");
}

HOST_TEST(the_model_among_files_must_be_clear) {
    add_square();
    ADD_FILE("/b.obj", triangle_obj);
    assert_reply(load(NULL, "{}"), "are both models");
    add_square();
    ADD_FILE("/b.obj", triangle_obj);
    assert_done(load("/b.obj", "{}"));
    assert_reply(list("meshes"), "'triangles':1");
    ADD_FILE("a.png", pixel_png);
    ADD_FILE("b.png", pixel_png);
    assert_reply(load(NULL, "{}"), "none of the 2 files is a model");
    ADD_FILE("cut.glb", "glTF\2\0\0\0");
    assert_reply(load(NULL, "{}"), "'status':'malformed'");
    assert_null(mwb_call_add_file(host.call, "huge.glb", 0x1p70));
    assert_reply(load(NULL, "{}"), "huge.glb: it is too large");
}

HOST_TEST(options_take_each_spelling_and_faults_name_it) {
    assert_done(add_rectangle("{}"));
    assert_reply(step("simplify", "{'triangles': '100%', 'maxError': 0.1, 'attribute_weight': 2,"
                                  "'lock': ['borders', 'seams'], 'crease': null}"),
                 "'triangles_after':2");
    assert_reply(step("simplify", "{'triangles': 1, 'maxError': -1}"),
                 "simplify: maxError needs a number from 0 up");
    assert_reply(step("simplify", "{'triangles': 1, 'max_eror': 1}"), "did you mean max-error?");
    assert_reply(step("simplify", "{}"), "'status':'argument'");
    assert_reply(step("weld", "{'across_seams': 1}"), "takes true or false");
    assert_reply(step("remove-nodes", "{'nodes': 'a\\u0000b'}"), "'ok':false");
    assert_reply(step("save", "{}"), "there is no step");
    assert_reply(step("weld", "[]"), "'ok':false");
}

HOST_TEST(a_value_is_joined_from_its_parts) {
    assert_reply(add_rectangle("{'name': 'A', 'material': 'Paint'}"), "{'mesh':0,'node':0}");
    assert_reply(add_rectangle("{'parent': 'A', 'material': 0}"), "{'mesh':1,'node':1}");
    assert_done(step("rename", "{'kind': 'node', 'oldName': 'A', 'newName': 'x=y'}"));
    assert_reply(list("nodes"), "'name':'x=y','parent':null,'children':[1]");
    ADD_FILE("file1", pixel_png);
    assert_done(step("material", "{'materials': ['P*'], 'colorMap': 'file1', 'color': '#f00',"
                                 "'double_sided': true, 'unlit': false}"));
    assert_reply(list("materials"), "'color':[1,0,0,1]");
    assert_contains(host.reply,
                    "'double_sided':true,'unlit':false,'textures':['baseColorTexture']");
    assert_reply(step("material", "{'materials': '*'}"), "needs something to set");
    assert_reply(step("material", "{'materials': '*', 'colour': 'fff'}"), "did you mean color?");
    assert_done(step("simulate", "{'to': 1, 'fps': 4}"));
    assert_done(step("cut-clip", "{'new_name': 'B', 'old_name': 'simulation',"
                                 "'from_': 0, 'to': 0.25}"));
    assert_reply(list("clips"), "'name':'B','duration':0.25");
    assert_reply(step("pose", "{'morph': {'Smile': 0.5}}"), "Smile");
}

HOST_TEST(a_file_option_takes_a_model_with_its_side_files) {
    add_square();
    assert_reply(step("add-model", "{'file': 'pack/models/square.obj'}"), "'warnings':[]");
    assert_reply(list("materials"), "baseColorTexture");
    add_square();
    assert_reply(output("diff", "{'against': 'pack/models/square.obj'}"), "'same':true");
    ADD_FILE("b.obj", triangle_obj);
    assert_reply(output("diff", "{'against': 'b.obj'}"), "'same':false");
    assert_contains(host.reply, "'error':null");
}

HOST_TEST(outputs_give_the_main_file_first) {
    add_square();
    assert_done(load(NULL, "{}"));
    assert_true(output("save", "{}"));
    assert_memory_equal(mwb_call_file(host.call, 0), "glTF", 4);
    assert_null(mwb_call_file(host.call, 1));
    assert_contains(reply(), "'name':'model.glb'");
    assert_true(output("save", "{'name': 'a.gltf', 'lods': ['50%']}"));
    assert_memory_equal(mwb_call_file(host.call, 0), "{", 1);
    assert_contains(reply(), "'name':'a.bin'");
    assert_contains(host.reply, "'name':'a_lod1.gltf'");
    assert_reply(output("save", "{'format': 'obj'}"), "'name':'model.mtl'");
    assert_reply(output("save", "{'name': 'a.glb', 'format': 'obj'}"), "does not end in .obj");
    assert_true(output("render", "{'size': 8}"));
    assert_memory_equal(mwb_call_file(host.call, 0), "\x89PNG", 4);
    assert_contains(reply(), "'width':8");
    assert_reply(output("model", "{}"), "'name':'model.json'");
    assert_reply(output("check", "{'maxTriangles': 1}"), "'passed':false");
    assert_reply(output("info", "{'json': false}"), "'result':'");
    ADD_FILE("cut.glb", "glTF\2\0\0\0");
    assert_reply(mwb_check_file(host.call, NULL, NULL), "'passed':false");
}

HOST_TEST(a_scene_from_memory_goes_to_disk_and_back) {
    add_square();
    assert_done(load(NULL, "{}"));
    assert_reply(mwb_output(host.call, host.scene, "save", NULL, "bridge.glb"), "'bridge.glb'");
    assert_done(load("bridge.glb", "{'scale': 2}"));
    assert_int_equal(remove("bridge.glb"), 0);
    assert_reply(list("nodes"), "'scale':[2,2,2]");
    assert_reply(load("bridge.glb", "{}"), "'status':'io'");
}

HOST_TEST(an_array_outlives_changes_and_its_scene) {
    assert_done(add_rectangle("{}"));
    mwb_array *before = mwb_get_array(host.call, host.scene, 0, "POSITION", NULL);
    assert_contains(reply(), "'type':'float32','components':3,'count':4,'stride':12");
    mwb_array *again = mwb_get_array(host.call, host.scene, 0, "POSITION", "float32");
    assert_ptr_equal(mwb_array_data(again), mwb_array_data(before));
    mwb_array_free(again);
    renew();
    add_array("POSITION", "float32", (float[12]){9}, 12);
    assert_done(mwb_set_arrays(host.call, host.scene, 0));
    mwb_array *after = mwb_get_array(host.call, host.scene, 0, "POSITION", "float64");
    renew();
    mwb_array *triangles = mwb_get_array(host.call, host.scene, 0, "triangles", "packed");
    assert_contains(reply(), "'type':'uint32','components':3,'count':2");
    mwb_scene_free(host.scene);
    host.scene = NULL;
    assert_memory_equal(mwb_array_data(before), corners, sizeof corners);
    assert_memory_equal(mwb_array_data(triangles), halves, sizeof halves);
    assert_xyz(mwb_array_data(after), 9, 0, 0, 0);
    mwb_array_free(before);
    mwb_array_free(after);
    mwb_array_free(triangles);
}

HOST_TEST(arrays_are_set_together_or_not_at_all) {
    assert_done(add_rectangle("{}"));
    add_array("TEXCOORD_1", "float32", corners, 8);
    add_array("TEXCOORD_0", "float32", corners, 8);
    add_array("_HEAT", "float32", corners, 4);
    add_array("COLOR_0", "uint8", (uint8_t[12]){255, 51}, 12);
    assert_done(mwb_set_arrays(host.call, host.scene, 0));
    mwb_array *colors = mwb_get_array(host.call, host.scene, 0, "COLOR_0", "float64");
    assert_xyz(mwb_array_data(colors), 1, 0.2, 0, 1e-15);
    mwb_array_free(colors);
    renew();
    add_array("COLOR_0", "uint8", corners, 0);
    add_array("indices", "uint32", (uint32_t[]){0, 1, 4}, 3);
    assert_reply(mwb_set_arrays(host.call, host.scene, 0), "'status':'argument'");
    add_array("POSITION", "float32", corners, 9);
    assert_reply(mwb_set_arrays(host.call, host.scene, 0), "so indices must be set or removed");
    assert_reply(list("meshes"), "['POSITION','TEXCOORD_0','TEXCOORD_1','COLOR_0','_HEAT']");
    add_array("POSITION", "float32", corners, 9);
    static const char *const others[] = {"indices", "TEXCOORD_0", "TEXCOORD_1", "COLOR_0", "_HEAT"};
    for (size_t i = 0; i < MWI_COUNT(others); i++) {
        add_array(others[i], "uint32", corners, 0);
    }
    assert_done(mwb_set_arrays(host.call, host.scene, 0));
    assert_reply(list("meshes"), "'triangles':1,'material':null,'attributes':['POSITION']");
    assert_reply(mwb_get_array(host.call, host.scene, 1, "POSITION", NULL), "there is no mesh 1");
    assert_reply(mwb_get_array(host.call, host.scene, 0, "NORMAL", "packed"), "has no NORMAL");
    add_array("POSITION", "float32", corners, 12);
    assert_reply(mwb_add_mesh(host.call, host.scene, NULL), "no whole number of triangles");
}

static int use_the_scene_and_cancel(void *user, const char *stage, double done) {
    assert_true(stage[0] != '\0' && done >= 0 && done <= 1);
    assert_false(mwb_list(user, host.scene, "nodes"));
    return 0;
}

HOST_TEST(progress_cancels_and_a_busy_scene_refuses) {
    assert_done(add_rectangle("{}"));
    mwb_call *inner = mwb_call_create(host.engine);
    mwb_call_set_progress(host.call, use_the_scene_and_cancel, inner);
    assert_reply(output("save", "{}"), "'status':'cancelled'");
    assert_contains(mwb_call_reply(inner), "in use by another call");
    mwb_call_free(inner);
    mwb_call_cancel(host.call);
    assert_reply(step("ground", "{}"), "'status':'cancelled'");
    assert_done(output("save", "{}"));
}

typedef struct worker {
    mwb_scene *scene;
    const char *format;
    size_t right;
} worker;

static void *edit_and_save(void *data) {
    static const char *const steps[] = {"center", "merge", "weld", "flatten"};
    worker *w = data;
    for (size_t i = 0; i < 20; i++) {
        mwb_call *edit = mwb_call_create(host.engine);
        mwb_call *save = mwb_call_create(host.engine);
        w->right +=
            mwb_step(edit, w->scene, steps[i % MWI_COUNT(steps)], NULL) &&
            mwb_output(save, w->scene, "save", w->format, NULL) &&
            memcmp(mwb_call_file(save, 0), strstr(w->format, "ply") ? "ply" : "glT", 3) == 0;
        mwb_call_free(edit);
        mwb_call_free(save);
    }
    mwb_scene_free(w->scene);
    return NULL;
}

HOST_TEST(copies_work_on_their_own_threads) {
    assert_done(add_rectangle("{}"));
    assert_done(add_rectangle("{}"));
    worker workers[] = {{mwb_copy(host.call, host.scene), "{\"format\": \"ply\"}", 0},
                        {host.scene, "{}", 0}};
    host.scene = NULL;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, edit_and_save, &workers[0]), 0);
    edit_and_save(&workers[1]);
    pthread_join(thread, NULL);
    assert_int_equal(workers[0].right + workers[1].right, 40);
}

HOST_TEST(an_editor_answers_routes_and_keeps_their_warnings) {
    mwb_editor *editor = mwb_editor_create(host.call);
    assert_done(editor);
    ADD_FILE("body", square_obj);
    assert_reply(mwb_editor_answer(host.call, editor, "open", json("[['name', 'a.obj']]")),
                 "'code':200");
    assert_true(mwb_editor_answer(host.call, editor, "state", NULL));
    const mwi_blob *body = host.call->outputs.list.items[0].bytes;
    assert_contains(
        mwi_arena_text(&host.call->job, host.call->arena, (const char *)body->data, body->size),
        "Square.MTL");
    renew();
    assert_reply(mwb_editor_answer(host.call, editor, "nowhere", NULL), "'code':404");
    assert_reply(mwb_editor_answer(host.call, editor, "state", json("[['name']]")),
                 "must be a name and a value");
    assert_reply(mwb_editor_answer(host.call, NULL, "state", NULL), "has been freed");
    mwb_editor_free(editor);
}

/* Whether the call succeeded. Any failure must be for lack of memory. */
static bool has_memory(void) {
    const char *text = host.call != NULL ? mwb_call_reply(host.call) : "\"status\": \"memory\"";
    const bool ok = strstr(text, "\"status\": \"ok\"") != NULL;
    assert_contains(text, ok ? "\"error\": null" : "\"status\": \"memory\"");
    renew();
    return ok && host.call != NULL;
}

static bool use_editor(void) {
    mwb_editor *editor = mwb_editor_create(host.call);
    const bool ok =
        has_memory() &&
        (mwb_editor_answer(host.call, editor, "state", json("[['a', 'b']]")), has_memory());
    mwb_editor_free(editor);
    return ok;
}

static bool use_everything(void) {
    if (host.call == NULL) {
        return false;
    }
    add_square();
    load(NULL, "{'scale': 2}");
    bool ok = has_memory() && (add_rectangle("{'material': 'B'}"), has_memory());
    ok = ok && (step("material", "{'materials': 'B', 'alpha': 1}"), has_memory());
    ok = ok && (list("meshes"), has_memory()) && (list("nodes"), has_memory());
    ok = ok && (mwb_scene_free(mwb_copy(host.call, host.scene)), has_memory());
    if (ok) {
        mwb_array_free(mwb_get_array(host.call, host.scene, 0, "triangles", "float64"));
    }
    ok = ok && has_memory();
    if (ok) {
        add_array("POSITION", "float32", corners, 12);
        mwb_set_arrays(host.call, host.scene, 1);
    }
    ok = ok && has_memory() && (output("info", "{}"), has_memory()) && use_editor();
    return ok && (output("save", "{'format': 'gltf'}"), has_memory());
}

HOST_TEST(every_allocation_may_fail_and_nothing_leaks) {
    mwb_call_free(host.call);
    mwb_scene_free(host.scene);
    mw_context_opts *opts = &host.engine->ctx->opts;
    const mw_allocator usual = opts->allocator;
    opts->allocator = heap_allocator(&host.heap);
    opts->threads = 1;
    bool ok = false;
    for (int failing = 1; host.heap.requests_left <= 0; failing++) {
        host.heap.requests_left = failing;
        host.scene = NULL;
        host.call = mwb_call_create(host.engine);
        ok = use_everything();
        mwb_call_free(host.call);
        mwb_scene_free(host.scene);
        assert_int_equal(host.heap.live_blocks, 0);
    }
    assert_true(ok);
    opts->allocator = usual;
    host = (struct host){.engine = host.engine};
}

#define HOSTED(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        HOSTED(named_files_are_searched_as_folders_are),
        HOSTED(a_path_that_leads_above_the_files_is_merely_missing),
        HOSTED(a_missing_side_file_is_a_warning_unless_strict),
        HOSTED(the_model_among_files_must_be_clear),
        HOSTED(options_take_each_spelling_and_faults_name_it),
        HOSTED(a_value_is_joined_from_its_parts),
        HOSTED(a_file_option_takes_a_model_with_its_side_files),
        HOSTED(outputs_give_the_main_file_first),
        HOSTED(a_scene_from_memory_goes_to_disk_and_back),
        HOSTED(an_array_outlives_changes_and_its_scene),
        HOSTED(arrays_are_set_together_or_not_at_all),
        HOSTED(progress_cancels_and_a_busy_scene_refuses),
        HOSTED(copies_work_on_their_own_threads),
        HOSTED(an_editor_answers_routes_and_keeps_their_warnings),
        HOSTED(every_allocation_may_fail_and_nothing_leaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
