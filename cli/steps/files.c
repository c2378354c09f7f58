#include "steps/files.h"

#include "arguments/arguments.h"
#include "run/depfile.h"
#include "run/messages.h"
#include "run/targets.h"

#include <string.h>
#include <sys/stat.h>

const cli_option cli_save_options[] = {
    {"embed", CLI_FLAG, NULL, "put a .gltf's buffer and images inside it, as data URIs"},
    {0},
};

static mw_load_opts options_for_any_file(cli_run *run) {
    mw_load_opts opts;
    mw_load_opts_init(&opts, sizeof opts);
    opts.map_files = !run->command->stays_open;
    opts.root = cli_text(run, "root");
    opts.extra_folder = run->tree;
    return opts;
}

mw_scene *cli_load_input(cli_run *run) {
    mw_load_opts opts = options_for_any_file(run);
    const char *up = cli_text(run, "up");
    opts.z_up = up != NULL && (*up == 'z' || *up == 'Z');
    opts.scale = cli_number(run, "scale", opts.scale);
    if (!run->command->has_own_times) {
        opts.from = cli_number(run, "from", opts.from);
        opts.to = cli_number(run, "to", opts.to);
        opts.fps = cli_number(run, "fps", opts.fps);
    }
    opts.only_time = cli_number(run, "time", opts.only_time);
    return mw_scene_load(run->ctx, run->input, &opts, &run->error);
}

mw_scene *cli_load_other(cli_run *run, const char *path) {
    const mw_load_opts opts = options_for_any_file(run);
    return mw_scene_load(run->ctx, path, &opts, &run->error);
}

bool cli_add_clips(cli_run *run, mw_scene *scene) {
    bool added = true;
    for (size_t i = 0; added && i < run->setting_count; i++) {
        if (strcmp(run->settings[i].option->name, "add-clips") == 0) {
            mw_scene *other = cli_load_other(run, run->settings[i].text);
            added = other != NULL && mw_scene_add_clips(scene, other, &run->error) == MW_OK;
            mw_scene_free(other);
        }
    }
    return added;
}

static bool limit_influences(cli_run *run, mw_scene *scene) {
    const unsigned most = (unsigned)cli_number(run, "max-influences", 0);
    return most == 0 || mw_scene_limit_influences(scene, most, &run->error) == MW_OK;
}

mw_scene *cli_load(cli_run *run) {
    mw_scene *scene = cli_load_input(run);
    if (scene != NULL && !(cli_add_clips(run, scene) && cli_check_rule(run) == CLI_SUCCESS &&
                           cli_check_targets(run) == CLI_SUCCESS && limit_influences(run, scene))) {
        mw_scene_free(scene);
        return NULL;
    }
    return scene;
}

static bool is_same_path(const char *path, const char *other) {
    return other != NULL && (strcmp(path, other) == 0 || cli_is_same_file(path, other));
}

static bool names_other_file(const cli_run *run, const cli_setting *own) {
    for (size_t i = 0; i < run->setting_count; i++) {
        const cli_option *option = run->settings[i].option;
        const bool takes_file =
            option->kind == CLI_TEXT && strstr(option->value_name, "FILE") != NULL;
        if (takes_file && option != own->option && is_same_path(own->text, run->settings[i].text)) {
            return true;
        }
    }
    return is_same_path(own->text, run->input) || is_same_path(own->text, run->output);
}

/* Devices such as /dev/stdout can take several things in turn. */
static int check_side_outputs(cli_run *run) {
    for (const char *const *name = cli_side_outputs; *name != NULL; name++) {
        const cli_setting *setting = cli_find(run, *name);
        struct stat facts;
        if (setting != NULL && (stat(setting->text, &facts) != 0 || S_ISREG(facts.st_mode)) &&
            names_other_file(run, setting)) {
            return cli_misuse(run, "--%s would overwrite %s, which this call also uses", *name,
                              setting->text);
        }
    }
    return CLI_SUCCESS;
}

int cli_check_input(cli_run *run) {
    const char *up = cli_text(run, "up");
    if (up != NULL && (strlen(up) != 1 || strchr("yzYZ", *up) == NULL)) {
        return cli_misuse(run, "--up takes y or z, not \"%s\"", up);
    }
    if (cli_number(run, "scale", 1) <= 0) {
        return cli_misuse(run, "--scale takes a number above 0");
    }
    if (cli_find(run, "to") != NULL && cli_number(run, "to", 0) < cli_number(run, "from", 0)) {
        return cli_misuse(run, "--to must not come before --from");
    }
    if (cli_find(run, "depfile") != NULL && run->output == NULL) {
        return cli_misuse(run, "%s writes no file, so it has no use for --depfile",
                          run->command->name);
    }
    return check_side_outputs(run);
}

int cli_check_output(cli_run *run) {
    if (mw_format_can_save(run->format)) {
        return CLI_SUCCESS;
    }
    char endings[200] = "";
    for (mw_format format = MW_FORMAT_GLB; mw_format_name(format) != NULL; format++) {
        const size_t used = strlen(endings);
        if (mw_format_can_save(format)) {
            snprintf(endings + used, sizeof endings - used, "%s.%s", used > 0 ? ", " : "",
                     mw_format_name(format));
        }
    }
    return cli_misuse(run, "%s: the name must end in one of %s", run->output, endings);
}

/* A command may have read more files since it loaded IN. */
int cli_save(cli_run *run, const mw_scene *scene) {
    if (cli_check_targets(run) != CLI_SUCCESS) {
        return CLI_FAILURE;
    }
    mw_save_opts opts;
    mw_save_opts_init(&opts, sizeof opts);
    opts.embed = cli_find(run, "embed") != NULL;
    return mw_scene_save(scene, run->output, &opts, &run->error) == MW_OK ? CLI_SUCCESS
                                                                          : CLI_FAILURE;
}
