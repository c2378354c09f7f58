/* The toolkit's steps, in the order that they are given. */
#include "commands/commands.h"

#include "arguments/arguments.h"
#include "run/messages.h"
#include "run/report.h"
#include "steps/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const cli_option step_options[] = {
    {"merge", CLI_FLAG, NULL, "step: bake all that stands still into one mesh"},
    {"transform", CLI_TEXT, "M",
     "step: apply 16 numbers (by columns), scale:X,Y,Z, move:X,Y,Z or turn:X,Y,Z,DEGREES"},
    {"weld", CLI_OPTIONAL_NUMBER, "[DISTANCE]", "step: join vertices, and drop empty triangles"},
    {"normals", CLI_TEXT, "missing|smooth|flat", "step: compute normals"},
    {"tangents", CLI_OPTIONAL_NUMBER, "[SET]",
     "step: compute tangents from a UV set (default: the normal map's)"},
    {"simplify", CLI_TEXT, "COUNT|PERCENT%", "step: reduce the whole file to this many triangles"},
    {"edges", CLI_OPTIONAL_NUMBER, "[DEGREES]",
     "step: replace triangles with their borders and folds (default: 30)"},
    {0},
};

static const cli_option step_settings[] = {
    {"across-seams", CLI_FLAG, NULL, "weld vertices even if their other values differ"},
    {"tangent-method", CLI_TEXT, "mikktspace|per-vertex",
     "how to compute tangents (default: mikktspace)"},
    {"max-error", CLI_DISTANCE, "DISTANCE", "stop simplifying before the error passes this"},
    {"crease", CLI_DISTANCE, "DEGREES", "in simplifying, sharper folds keep their line (25)"},
    {"lock", CLI_TEXT, "borders,seams,creases", "in simplifying, keep any of these exactly"},
    {"attribute-weight", CLI_DISTANCE, "W", "in simplifying, how much UVs and the like count (1)"},
    {0},
};

/* A step with its values read. */
typedef struct step {
    const struct step_kind *kind;
    union {
        double matrix[16];
        mw_weld_opts weld;
        mw_normal_opts normals;
        mw_tangent_opts tangents;
        mw_simplify_opts simplify;
        mw_edge_opts edges;
    };
    bool changed;
    mw_simplify_result simplified;
} step;

typedef struct step_kind {
    const char *name;
    int (*read)(cli_run *run, const cli_setting *setting, step *out); /* may be NULL */
    mw_status (*apply)(mw_scene *scene, step *self, mw_error *err);
} step_kind;

static int read_transform(cli_run *run, const cli_setting *setting, step *out) {
    return cli_read_matrix(run, setting, out->matrix);
}

static int read_weld(cli_run *run, const cli_setting *setting, step *out) {
    mw_weld_opts_init(&out->weld, sizeof out->weld);
    out->weld.distance = setting->number;
    out->weld.across_seams = cli_find(run, "across-seams") != NULL;
    return setting->number >= 0 ? CLI_SUCCESS
                                : cli_misuse(run, "--weld needs a distance from 0 up");
}

static int read_normals(cli_run *run, const cli_setting *setting, step *out) {
    const int mode = cli_choice(run, setting);
    mw_normal_opts_init(&out->normals, sizeof out->normals);
    out->normals.mode = (mw_normal_mode)mode;
    return mode >= 0 ? CLI_SUCCESS : CLI_MISUSE;
}

static int read_tangents(cli_run *run, const cli_setting *setting, step *out) {
    const int method = cli_choice(run, cli_find(run, "tangent-method"));
    const double set = setting->number;
    if (set < 0 || set > UINT16_MAX || set != floor(set)) {
        return cli_misuse(run, "--tangents needs the number of a UV set, not \"%s\"",
                          setting->text);
    }
    mw_tangent_opts_init(&out->tangents, sizeof out->tangents);
    out->tangents.method = (mw_tangent_method)method;
    out->tangents.uv_set = setting->text != NULL ? (mw_index)set : MW_NONE;
    return method >= 0 ? CLI_SUCCESS : CLI_MISUSE;
}

static int read_locks(cli_run *run, mw_simplify_opts *opts) {
    bool *const locks[] = {&opts->lock_borders, &opts->lock_seams, &opts->lock_creases};
    const char *list = cli_text(run, "lock");
    while (list != NULL) {
        const size_t length = strcspn(list, ",");
        const int lock = cli_find_word(list, length, "borders|seams|creases");
        if (lock < 0) {
            return cli_misuse(run, "--lock takes borders, seams and creases, not \"%.*s\"",
                              (int)length, list);
        }
        *locks[lock] = true;
        list = list[length] == ',' ? list + length + 1 : NULL;
    }
    return CLI_SUCCESS;
}

static int read_simplify(cli_run *run, const cli_setting *setting, step *out) {
    mw_simplify_opts *opts = &out->simplify;
    mw_simplify_opts_init(opts, sizeof *opts);
    if (!cli_read_triangle_goal(setting->text, strlen(setting->text), opts)) {
        return cli_misuse(run,
                          "--simplify needs a count, such as 5000, or a share, such as 25%%, "
                          "not \"%s\"",
                          setting->text);
    }
    opts->max_error = cli_number(run, "max-error", opts->max_error);
    opts->crease_degrees = cli_number(run, "crease", opts->crease_degrees);
    opts->attribute_weight = cli_number(run, "attribute-weight", opts->attribute_weight);
    return read_locks(run, opts);
}

static int read_edges(cli_run *run, const cli_setting *setting, step *out) {
    (void)run;
    mw_edge_opts_init(&out->edges, sizeof out->edges);
    if (setting->text != NULL) {
        out->edges.crease_degrees = setting->number;
    }
    return CLI_SUCCESS;
}

static mw_status merge(mw_scene *scene, step *self, mw_error *err) {
    return mw_scene_merge(scene, &self->changed, err);
}

static mw_status transform(mw_scene *scene, step *self, mw_error *err) {
    return mw_scene_transform(scene, self->matrix, &self->changed, err);
}

static mw_status weld(mw_scene *scene, step *self, mw_error *err) {
    return mw_scene_weld(scene, &self->weld, &self->changed, err);
}

static mw_status normals(mw_scene *scene, step *self, mw_error *err) {
    return mw_scene_compute_normals(scene, &self->normals, &self->changed, err);
}

static mw_status tangents(mw_scene *scene, step *self, mw_error *err) {
    return mw_scene_compute_tangents(scene, &self->tangents, &self->changed, err);
}

static mw_status simplify(mw_scene *scene, step *self, mw_error *err) {
    const mw_status status = mw_scene_simplify(scene, &self->simplify, &self->simplified, err);
    self->changed = self->simplified.changed;
    return status;
}

static mw_status edges(mw_scene *scene, step *self, mw_error *err) {
    return mw_scene_extract_edges(scene, &self->edges, &self->changed, err);
}

static const step_kind kinds[] = {
    {"merge", NULL, merge},
    {"transform", read_transform, transform},
    {"weld", read_weld, weld},
    {"normals", read_normals, normals},
    {"tangents", read_tangents, tangents},
    {"simplify", read_simplify, simplify},
    {"edges", read_edges, edges},
};

static const step_kind *find_kind(const char *name) {
    for (size_t i = 0; i < CLI_COUNT(kinds); i++) {
        if (strcmp(kinds[i].name, name) == 0) {
            return &kinds[i];
        }
    }
    return NULL;
}

static int check_settings(cli_run *run) {
    static const char *const owners[] = {"weld",     "tangents", "simplify",
                                         "simplify", "simplify", "simplify"};
    for (size_t i = 0; i < CLI_COUNT(owners); i++) {
        if (cli_find(run, step_settings[i].name) != NULL && cli_find(run, owners[i]) == NULL) {
            return cli_misuse(run, "--%s goes with --%s", step_settings[i].name, owners[i]);
        }
    }
    return cli_check_output(run);
}

/* Fills `steps`, which ends with an empty one. */
static int read_steps(cli_run *run, step *steps) {
    step *next = steps;
    for (size_t i = 0; i < run->setting_count; i++) {
        const step_kind *kind = find_kind(run->settings[i].option->name);
        if (kind != NULL && kind->read != NULL &&
            kind->read(run, &run->settings[i], next) != CLI_SUCCESS) {
            return CLI_MISUSE;
        }
        next->kind = kind;
        next += kind != NULL;
    }
    return next > steps ? check_settings(run)
                        : cli_misuse(run, "mesh needs a step, such as --weld");
}

static void tell_of_step(cli_run *run, const step *done) {
    static const char *const stops[] = {"count", "error", "locked", "shape"};
    const mw_simplify_result *result = &done->simplified;
    const bool simplified = done->kind->apply == simplify;
    cli_report(run, "{\"step\": \"%s\", \"changed\": %s", done->kind->name,
               done->changed ? "true" : "false");
    if (simplified) {
        cli_report(run,
                   ", \"triangles_before\": %zu, \"triangles_after\": %zu, "
                   "\"simplify_error\": %.17g, \"stop\": \"%s\"",
                   result->triangles_before, result->triangles, result->error, stops[result->stop]);
    }
    cli_report(run, "}");
    if (simplified && done->changed) {
        cli_say(run, "simplify: %zu triangles to %zu, with an error of %.3g%s\n",
                result->triangles_before, result->triangles, result->error,
                result->stop == MW_SIMPLIFY_ERROR ? "; more would pass --max-error" : "");
    } else if (!done->changed) {
        cli_say(run, "%s: nothing to do\n", done->kind->name);
    }
}

static int run_steps(cli_run *run, step *steps) {
    mw_scene *scene = cli_load(run);
    bool sound = scene != NULL;
    cli_report(run, ",\n  \"steps\": [");
    for (step *next = steps; sound && next->kind != NULL; next++) {
        sound = next->kind->apply(scene, next, &run->error) == MW_OK;
        if (sound) {
            cli_report(run, "%s", next > steps ? ", " : "");
            tell_of_step(run, next);
        }
    }
    cli_report(run, "]");
    const int status = sound ? cli_save(run, scene) : CLI_FAILURE;
    mw_scene_free(scene);
    return status;
}

static int mesh(cli_run *run) {
    step *steps = calloc(run->setting_count + 1, sizeof *steps);
    int status = steps != NULL ? read_steps(run, steps) : cli_fail_for_memory(run);
    if (steps != NULL && status == CLI_SUCCESS) {
        status = run_steps(run, steps);
    }
    free(steps);
    return status;
}

const cli_command cli_mesh = {
    .name = "mesh",
    .operands = "IN OUT",
    .summary = "Run steps on every mesh, in the order given: merge, weld, simplify and more.",
    .options = {step_options, step_settings, cli_save_options},
    .run = mesh,
};
