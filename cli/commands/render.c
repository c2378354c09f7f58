#include "commands/commands.h"

#include "arguments/arguments.h"
#include "run/messages.h"
#include "run/report.h"
#include "steps/files.h"
#include "steps/posing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_FRAMES = 1024
};

static const cli_option options[] = {
    {"size", CLI_TEXT, "WxH", "the picture's size in pixels (default: 1024x1024)"},
    {"view", CLI_TEXT, "front|side|top|iso",
     "the side to look from (default: a three-quarter view in perspective)"},
    {"camera", CLI_TEXT, "NAME|INDEX", "look through one of the file's cameras"},
    {"background", CLI_TEXT, "transparent|white|black|grey|RRGGBB[AA]",
     "a colour by name or in hexadecimal (default: transparent)"},
    {"edges", CLI_OPTIONAL_NUMBER, "[DEGREES]",
     "draw borders and folds (default: 30); 0 draws every edge"},
    {"bones", CLI_FLAG, NULL, "draw the skeleton in front of the model"},
    {"weights", CLI_TEXT, "BONE", "show a bone's weights as a heat map"},
    {"back-faces", CLI_FLAG, NULL, "show the backs of faces in a warning colour"},
    {"frames", CLI_POSITIVE, "N", "make a contact sheet of N moments of the clip"},
    {0},
};

/* 0 if there is no such side at the start of the text. Moves `text` past it. */
static uint32_t read_side(const char **text) {
    const size_t digits = strspn(*text, "0123456789");
    const unsigned long side = digits > 0 ? strtoul(*text, NULL, 10) : 0;
    *text += digits;
    return side <= MW_LONGEST_PICTURE_SIDE ? (uint32_t)side : 0;
}

static bool read_size(cli_run *run, mw_render_opts *opts) {
    const char *given = cli_text(run, "size");
    if (given == NULL) {
        return true;
    }
    const char *text = given;
    opts->width = read_side(&text);
    opts->height = opts->width;
    if (*text == 'x' || *text == 'X') {
        text++;
        opts->height = read_side(&text);
    }
    if (*text != '\0' || opts->width == 0 || opts->height == 0) {
        cli_misuse(run,
                   "--size needs a width and a height from 1 to %d, such as 800x600, not \"%s\"",
                   MW_LONGEST_PICTURE_SIDE, given);
        return false;
    }
    return true;
}

/* RGB, RRGGBB or RRGGBBAA. */
static bool read_hexadecimal(const char *text, uint8_t color[4]) {
    const size_t length = strspn(text, "0123456789abcdefABCDEF");
    if (text[length] != '\0' || (length != 3 && length != 6 && length != 8)) {
        return false;
    }
    const size_t digits = length == 3 ? 1 : 2;
    color[3] = UINT8_MAX;
    for (size_t k = 0; k < length / digits; k++) {
        const char pair[] = {text[k * digits], text[k * digits + digits - 1], '\0'};
        color[k] = (uint8_t)strtoul(pair, NULL, 16);
    }
    return true;
}

static bool read_background(cli_run *run, mw_render_opts *opts) {
    static const char *const named[] = {"00000000", "fff", "000", "808080", "808080"};
    const char *text = cli_text(run, "background");
    if (text == NULL) {
        return true;
    }
    const int name = cli_find_word(text, strlen(text), "transparent|white|black|grey|gray");
    if (!read_hexadecimal(name >= 0 ? named[name] : text + (*text == '#'), opts->background)) {
        cli_misuse(run,
                   "--background needs transparent, white, black, grey or a colour such as "
                   "f0f4f8, not \"%s\"",
                   text);
        return false;
    }
    return true;
}

static bool read_view(cli_run *run, mw_render_opts *opts) {
    const cli_setting *view = cli_find(run, "view");
    if (view == NULL) {
        return true;
    }
    const int choice = cli_choice(run, view);
    opts->vantage = (mw_vantage)(MW_VANTAGE_FRONT + choice);
    return choice >= 0;
}

static bool read_options(cli_run *run, mw_render_opts *opts) {
    mw_render_opts_init(opts, sizeof *opts);
    const cli_setting *edges = cli_find(run, "edges");
    opts->edges = edges != NULL;
    if (edges != NULL && edges->text != NULL) {
        opts->crease_degrees = edges->number;
    }
    opts->bones = cli_find(run, "bones") != NULL;
    opts->back_faces = cli_find(run, "back-faces") != NULL;
    return read_size(run, opts) && read_background(run, opts) && read_view(run, opts);
}

static int check(cli_run *run) {
    if (mw_picture_format_from_path(run->output) == MW_PICTURE_UNKNOWN) {
        return cli_misuse(run, "%s: the name must end in .png, .webp or .jpg", run->output);
    }
    if (cli_find(run, "view") != NULL && cli_find(run, "camera") != NULL) {
        return cli_misuse(run, "--view and --camera both choose the camera: give only one");
    }
    if (cli_find(run, "frames") != NULL && cli_find(run, "time") != NULL) {
        return cli_misuse(run, "--frames spans the whole clip, and has no use for --time");
    }
    if (cli_number(run, "frames", 1) > MOST_FRAMES) {
        return cli_misuse(run, "--frames takes at most %d", MOST_FRAMES);
    }
    mw_render_opts opts;
    return read_options(run, &opts) ? cli_check_pose(run) : CLI_MISUSE;
}

static bool is_named(const mw_scene *scene, mw_index node, const char *name) {
    const char *own = mw_scene_name(scene, MW_NODES, node);
    return own != NULL && strcmp(own, name) == 0;
}

/* A name may be that of the camera's node, which is the one that modelling programs show. */
static mw_index find_camera_node(cli_run *run, const mw_scene *scene, const char *name) {
    const size_t count = mw_scene_count(scene, MW_NODES);
    for (mw_index node = 0; node < count; node++) {
        if (mw_scene_node(scene, node)->camera != MW_NONE && is_named(scene, node, name)) {
            return node;
        }
    }
    const mw_index camera = cli_find_object(run, scene, MW_CAMERAS, "camera", name);
    if (camera == MW_NONE) {
        return MW_NONE;
    }
    for (mw_index node = 0; node < count; node++) {
        if (mw_scene_node(scene, node)->camera == camera) {
            return node;
        }
    }
    cli_fail(run, MW_ERROR_ARGUMENT, "%s: camera \"%s\" is on no node", run->input, name);
    return MW_NONE;
}

/* A name means a joint before any other node. */
static mw_index find_joint(cli_run *run, const mw_scene *scene, const char *name) {
    for (mw_index i = 0; i < mw_scene_count(scene, MW_SKINS); i++) {
        const mw_skin *skin = mw_scene_skin(scene, i);
        for (size_t k = 0; k < skin->joint_count; k++) {
            if (is_named(scene, skin->joints[k], name)) {
                return skin->joints[k];
            }
        }
    }
    return cli_find_object(run, scene, MW_NODES, "bone", name);
}

static bool find_nodes(cli_run *run, const mw_scene *scene, mw_render_opts *opts) {
    const char *camera = cli_text(run, "camera");
    const char *bone = cli_text(run, "weights");
    if (camera != NULL) {
        opts->camera_node = find_camera_node(run, scene, camera);
    }
    if (bone != NULL && run->error.status == MW_OK) {
        opts->weights_joint = find_joint(run, scene, bone);
    }
    return run->error.status == MW_OK;
}

/* Frames are spread evenly from the clip's start to its end. */
static bool make_poses(cli_run *run, const mw_scene *scene, mw_pose **poses, size_t count) {
    if (cli_find(run, "frames") == NULL) {
        poses[0] = cli_make_pose(run, scene);
        return poses[0] != NULL;
    }
    if (mw_scene_count(scene, MW_CLIPS) == 0) {
        cli_fail(run, MW_ERROR_ARGUMENT, "%s: there is no clip to take --frames from", run->input);
        return false;
    }
    bool made = true;
    for (size_t i = 0; made && i < count; i++) {
        poses[i] =
            cli_make_pose_within_clip(run, scene, i > 0 ? (double)i / (double)(count - 1) : 0);
        made = poses[i] != NULL;
    }
    return made;
}

static mw_picture *draw(cli_run *run, const mw_scene *scene) {
    const size_t count = (size_t)cli_number(run, "frames", 1);
    mw_pose *poses[MOST_FRAMES] = {0};
    mw_render_opts opts;
    mw_picture *picture = NULL;
    if (read_options(run, &opts) && find_nodes(run, scene, &opts) &&
        make_poses(run, scene, poses, count)) {
        picture = mw_pose_render_sheet((const mw_pose *const *)poses, count, &opts, &run->error);
    }
    for (size_t i = 0; i < count; i++) {
        mw_pose_free(poses[i]);
    }
    return picture;
}

static void report_numbers(cli_run *run, const char *key, const double *numbers, size_t count) {
    cli_report(run, ", \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        cli_report_number(run, i > 0 ? ", " : "", numbers[i]);
    }
    cli_report(run, "]");
}

static void report_picture(cli_run *run, const mw_picture *picture) {
    const mw_viewport *view = &picture->viewport;
    cli_report(run, ",\n  \"width\": %u,\n  \"height\": %u", picture->width, picture->height);
    cli_report(run, ",\n  \"columns\": %u,\n  \"rows\": %u", picture->columns, picture->rows);
    cli_report(run, ",\n  \"camera\": {\"parallel\": %s", view->parallel ? "true" : "false");
    report_numbers(run, "eye", view->eye, 3);
    report_numbers(run, "orientation", view->orientation, 4);
    cli_report_number(run, ", \"vertical_fov_degrees\": ", view->vertical_fov * 180 / M_PI);
    cli_report_number(run, ", \"parallel_height\": ", 2 * view->half_height);
    cli_report(run, "}");
}

static int render(cli_run *run) {
    mw_scene *scene = cli_load(run);
    mw_picture *picture = scene != NULL ? draw(run, scene) : NULL;
    mw_scene_free(scene);

    const mw_picture_format format = mw_picture_format_from_path(run->output);
    const bool saved =
        picture != NULL && mw_picture_save(picture, run->output, format, &run->error) == MW_OK;
    if (saved) {
        report_picture(run, picture);
    }
    mw_picture_free(picture);
    return saved ? CLI_SUCCESS : CLI_FAILURE;
}

const cli_command cli_render = {
    .name = "render",
    .operands = "IN OUT.png",
    .summary = "Draw one pose, or a sheet of a clip's, as a PNG, WebP or JPEG picture.",
    .options = {options, cli_pose_options},
    .check = check,
    .run = render,
};
