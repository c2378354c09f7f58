/* The routes that run a command's recipe: rig, simulate and optimize. The step table checks their
 * options and writes their results. */
#include "editor/editor.h"
#include "pipeline/recipe.h"

/* One run of a command. Nothing here does any work once the call has failed. */
typedef struct command_run {
    mwi_call *call;
    mw_recipe *recipe;
    mw_report *report;
    mwi_text report_text;
    mwi_json parsed;
    mwi_json_value *result; /* the report's object, once the recipe has run */
} command_run;

static command_run begin_run(mwi_call *call, const char *command) {
    command_run run = {.call = call, .report_text = mwi_text_begin(call->job)};
    if (mwi_ok(call->job)) {
        run.recipe =
            mw_recipe_from_command(call->job->ctx, mw_command_find(command), NULL, 0, call->err);
    }
    run.report = mwi_report_create(call->job);
    return run;
}

static void end_run(command_run *run) {
    mwi_json_free(&run->parsed);
    mwi_text_free(&run->report_text);
    mw_report_free(run->report);
    mw_recipe_free(run->recipe);
}

/* Gives a step's option the value of the route's option `name` followed by `unit`, if it has one.
 */
static void pass_option(command_run *run, const char *name, const char *unit, const char *step,
                        const char *option) {
    const char *given = mwi_call_text(run->call, name);
    mwi_text value = mwi_text_begin(run->call->job);
    mwi_text_format(&value, "%s%s", mwi_name_or_empty(given), unit);
    mw_error error;
    if (given != NULL && mwi_ok(value.job) &&
        mw_recipe_set(run->recipe, step, option, mwi_text_string(&value), &error) != MW_OK) {
        mwi_set_error(value.job, error.status, "\"%s\": %s", name, error.message);
    }
    mwi_text_free(&value);
}

static void run_recipe(command_run *run, mw_run_opts opts) {
    mwi_job *job = run->call->job;
    opts.size = sizeof opts;
    opts.report = run->report;
    if (mwi_ok(job) && mw_recipe_run(run->recipe, &opts, &job->error) == MW_OK) {
        mwi_text *text = &run->report_text;
        mwi_report_print(run->report, text);
        if (mwi_ok(job)) {
            run->result =
                mwi_json_parse(job, &run->parsed, text->bytes.items, text->bytes.count, 0);
        }
    }
}

/* Runs the recipe's steps on the current scene, and adds the result to the history. */
static bool edit_scene(command_run *run, mwi_edit_scope scope, const char *label) {
    mw_scene *edited = NULL;
    if (mwi_editor_commit(run->call)) {
        run_recipe(run, (mw_run_opts){.scene = mwi_current_scene(run->call), .result = &edited});
    }
    return mwi_editor_push(run->call, edited, scope, label);
}

/* Copies the report's members that have not been taken into the open "result", and adds the state.
 */
static void finish_result(command_run *run) {
    mwi_json_put_key(run->call->json, NULL);
    mwi_json_copy_unread(&run->parsed, run->result, &run->call->json->text);
    mwi_json_close(run->call->json);
    mwi_route_state(run->call);
}

/* Replies with some of the report's members, such as "frames|settled". */
static void reply_result(command_run *run, const char *keys) {
    MWI_JSON_EACH_KEY (key, run->result) {
        if (mwi_find_choice(run->parsed.text + key->offset, key->size, keys) < 0) {
            key[1].use = MWI_JSON_TAKEN;
        }
    }
    mwi_json_open_object(run->call->json, "result");
    finish_result(run);
}

void mwi_route_rig(mwi_call *call) {
    const mw_request *request = call->request;
    const bool binds = request->body_size > 0;
    command_run run = begin_run(call, "rig");
    pass_option(&run, "method", "", "rig", "weights");
    if (binds && mwi_ok(call->job)) {
        mw_recipe_set_file(run.recipe, "rig", "skeleton", "skeleton.json", request->body,
                           request->body_size, call->err);
    }
    if (edit_scene(&run, binds ? MWI_EDIT_CHANGES_ALL : MWI_EDIT_KEEPS_GEOMETRY,
                   binds ? "bind" : "weights")) {
        mwi_editor_drop_painter(call->editor);
        reply_result(&run, "vertices|bones|unweighted_bones");
    }
    end_run(&run);
}

static void add_body_rules(mwi_call *call, mw_bodies *bodies, mw_body_rule rule) {
    const size_t count = mwi_call_triple_count(call);
    for (size_t i = 0; i < count && mwi_ok(call->job); i++) {
        double numbers[3];
        mwi_call_read_triple(call, i, numbers);
        for (size_t k = 0; k < 3; k++) {
            if (!(numbers[k] >= 0 && numbers[k] <= INT32_MAX && numbers[k] == floor(numbers[k]))) {
                mwi_set_error(call->job, MW_ERROR_ARGUMENT, "body %zu must be three whole numbers",
                              i);
                return;
            }
        }
        rule.node_number = (mw_index)numbers[0];
        rule.type = (int)numbers[1];
        rule.shape = (int)numbers[2];
        mw_bodies_add_rule(bodies, &rule, call->err);
    }
}

static mw_bodies *read_bodies(mwi_call *call) {
    mw_bodies *bodies = mw_bodies_create(call->job->ctx, call->err);
    if (bodies == NULL) {
        return NULL;
    }
    mw_world_opts world = *mw_bodies_world(bodies);
    world.ground = mwi_call_choice(call, "ground", "1|0") == 0;
    world.ground_friction = mwi_call_number(call, "friction", world.ground_friction);
    mw_body_rule rule;
    mw_body_rule_init(&rule, sizeof rule);
    rule.friction = world.ground_friction;
    rule.restitution = mwi_call_number(call, "restitution", 0);
    if (mwi_ok(call->job) && mw_bodies_set_world(bodies, &world, call->err) == MW_OK) {
        add_body_rules(call, bodies, rule);
    }
    return bodies;
}

/* The route identifies nodes by index, which a bodies file cannot, so the step is given bodies that
 * are already loaded. */
void mwi_route_simulate(mwi_call *call) {
    mw_bodies *bodies = read_bodies(call);
    command_run run = begin_run(call, "simulate");
    if (run.recipe != NULL && mwi_ok(call->job) &&
        mw_recipe_set(run.recipe, "simulate", "bodies", "the bodies", call->err) == MW_OK) {
        ((mwi_setting *)mwi_use_setting(run.recipe->steps.items, "bodies"))->loaded = bodies;
    }
    pass_option(&run, "seconds", "", "simulate", "to");
    if (edit_scene(&run, MWI_EDIT_KEEPS_NODES, "simulate")) {
        call->editor->clip = mw_scene_find(mwi_current_scene(call), MW_CLIPS, MW_SIMULATION_CLIP);
        call->editor->time = 0;
        reply_result(&run, "frames|settled");
    }
    end_run(&run);
    mw_bodies_free(bodies);
}

/* Adds the step "simplify" if fewer triangles are wanted. Returns how many the scene has. */
static double add_simplify_step(command_run *run, const mw_scene *scene, double wanted) {
    mw_error *err = run->call->err;
    mw_info *info = scene != NULL ? mw_scene_info(scene, err) : NULL;
    const double count = info != NULL ? (double)info->triangles : 0;
    mw_info_free(info);
    if (wanted > 0 && wanted < count && mw_recipe_add_step(run->recipe, "simplify", err) == MW_OK) {
        pass_option(run, "triangles", "", "simplify", "triangles");
    }
    return count;
}

static void reply_optimize_result(command_run *run, double triangles) {
    const mwi_json *json = &run->parsed;
    mwi_json_value *step = mwi_json_first(mwi_json_take(json, run->result, "steps"));
    const double before =
        mwi_json_double(json, mwi_json_take(json, step, "triangles_before"), triangles);
    const double after =
        mwi_json_double(json, mwi_json_take(json, step, "triangles_after"), triangles);
    const double error = mwi_json_double(json, mwi_json_take(json, step, "simplify_error"), 0);
    mwi_json_open_object(run->call->json, "result");
    mwi_reply_number(run->call, "triangles_before", before);
    mwi_reply_number(run->call, "triangles", after);
    mwi_reply_number(run->call, "simplify_error", error);
    finish_result(run);
}

void mwi_route_optimize(mwi_call *call) {
    mw_editor *editor = call->editor;
    command_run run = begin_run(call, "optimize");
    pass_option(&run, "compress", "", "save", "compress");
    pass_option(&run, "textures", "", "save", "textures");
    pass_option(&run, "tolerance", "%", "save", "tolerance");
    if (mwi_call_number(call, "max_texture", 0) != 0) {
        pass_option(&run, "max_texture", "", "save", "max-texture");
    }
    const mw_index wanted =
        mwi_call_text(call, "triangles") != NULL ? mwi_call_index(call, "triangles", MW_NONE) : 0;
    mwi_editor_commit(call);
    mw_scene *posed = mwi_editor_posed_scene(call, mwi_current_scene(call), false);
    const double triangles = add_simplify_step(&run, posed, wanted);
    mw_bytes file = {0};
    run_recipe(&run, (mw_run_opts){.scene = posed, .output_bytes = &file});
    mw_scene *optimized = mwi_ok(call->job)
                              ? mwi_editor_load(call, file.data, file.size, "the optimised file")
                              : NULL;
    if (optimized != NULL) {
        mwi_editor_drop_optimized(editor);
        editor->optimized = optimized;
        editor->optimized_file = file;
        reply_optimize_result(&run, triangles);
    } else {
        mw_bytes_free(editor->ctx, &file);
    }
    mw_scene_free(posed);
    end_run(&run);
}
