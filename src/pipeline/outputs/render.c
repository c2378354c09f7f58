#include "base/number.h"
#include "pipeline/step.h"
#include "scene/scene.h"

#include <meshwright/render.h>

enum {
    MOST_FRAMES = 1024
};

#define TURN_SECONDS 4

/* One number stands for both sides. */
static bool parse_size(const char *text, mw_render_opts *opts) {
    const char *end = text + strlen(text);
    uint64_t width = 0;
    const char *at = mwi_read_unsigned(text, end, &width);
    uint64_t height = width;
    if (at != NULL && (*at == 'x' || *at == 'X')) {
        at = mwi_read_unsigned(at + 1, end, &height);
    }
    opts->width = (uint32_t)width;
    opts->height = (uint32_t)height;
    return at == end && width - 1 < MW_LONGEST_PICTURE_SIDE && height - 1 < MW_LONGEST_PICTURE_SIDE;
}

static const char *needs_size(const char *value) {
    return parse_size(value, &(mw_render_opts){0})
               ? NULL
               : "a width and a height from 1 to 16384, such as 800x600";
}

static const char *needs_color(const char *value) {
    return mwi_parse_color(value, (uint8_t[4]){0})
               ? NULL
               : "transparent, white, black, grey or a colour such as f0f4f8";
}

static bool parse_orbit(const char *text, mw_render_opts *opts) {
    double angles[2] = {0, 0};
    opts->orbit = mwi_parse_numbers(text, angles, 2) == 2 && fabs(angles[1]) <= 90;
    opts->yaw_degrees = angles[0];
    opts->pitch_degrees = angles[1];
    return opts->orbit;
}

static const char *needs_orbit(const char *value) {
    return parse_orbit(value, &(mw_render_opts){0})
               ? NULL
               : "a yaw, and a pitch from -90 to 90, in degrees, such as 30,20";
}

static const mw_option options[] = {
    {"size", MW_VALUE_TEXT, "WxH", "the picture's size", "1024x1024", "pixels", .rule = needs_size},
    {"view", MW_VALUE_CHOICE, "front|side|top|iso|back|left|right|bottom",
     .help = "the side to look from (default: a three-quarter view in perspective)"},
    {"orbit", MW_VALUE_TEXT, "YAW,PITCH",
     "look from this far to the right of the front, and this far above", .unit = "degrees",
     .rule = needs_orbit},
    {"camera", MW_VALUE_TEXT, "NAME|INDEX", .help = "look through one of the file's cameras"},
    {"background", MW_VALUE_TEXT, "transparent|white|black|grey|RRGGBB[AA]",
     "a colour by name or in hexadecimal", "transparent", .rule = needs_color},
    {"shadow", MW_VALUE_SWITCH, .help = "draw a soft shadow on the ground under the model"},
    {"environment", MW_VALUE_FILE, "FILE.hdr",
     .help = "light the model with this panorama (default: a studio)"},
    {"edges", MW_VALUE_NUMBER, "DEGREES",
     "draw borders, and folds of 30 degrees or this many; 0 draws every edge", .unit = "degrees",
     .optional = true},
    {"bones", MW_VALUE_SWITCH, .help = "draw the skeleton in front of the model"},
    {"weights", MW_VALUE_TEXT, "BONE", .help = "show a bone's weights as a heat map"},
    {"back-faces", MW_VALUE_SWITCH, .help = "show the backs of faces in a warning colour"},
    {"frames", MW_VALUE_COUNT, "N", .help = "make a contact sheet of N moments of the clip"},
    {"turntable", MW_VALUE_COUNT, "FRAMES",
     .help = "make an animated WebP of one turn round the model"},
    {"turn-time", MW_VALUE_NUMBER, "SECONDS", "how long that turn takes (default: 4)", .unit = "s",
     .rule = mwi_needs_above_zero},
    {0},
};

static const char *ending(size_t index) {
    static const char *const endings[] = {"png", "webp", "jpg"};
    return index < MWI_COUNT(endings) ? endings[index] : NULL;
}

static mw_picture_format format_of(const mwi_step_call *call) {
    const char *path = call->run->output;
    const mw_picture_format usual = mwi_given(call, "turntable") ? MW_PICTURE_WEBP : MW_PICTURE_PNG;
    return path != NULL ? mw_picture_format_from_path(path) : usual;
}

static bool check_turntable(mwi_step_call *call) {
    if (!mwi_given(call, "turntable")) {
        return !mwi_given(call, "turn-time") ||
               mwi_step_refuse(call, "--turn-time needs --turntable");
    }
    if (mwi_given(call, "frames")) {
        return mwi_step_refuse(
            call, "--frames makes a sheet and --turntable an animation: give only one");
    }
    if (format_of(call) != MW_PICTURE_WEBP) {
        return mwi_step_refuse(
            call, "--turntable makes an animated WebP: end OUT in .webp, or give --to webp");
    }
    return mwi_given_number(call, "turntable", 1) <= MOST_FRAMES ||
           mwi_step_refuse(call, "--turntable takes at most %d frames", MOST_FRAMES);
}

static bool check(mwi_step_call *call) {
    if (format_of(call) == MW_PICTURE_UNKNOWN) {
        return mwi_step_refuse_ending(call);
    }
    if (mwi_given(call, "view") && mwi_given(call, "camera")) {
        return mwi_step_refuse(call, "--view and --camera both choose the camera: give only one");
    }
    if (mwi_given(call, "orbit") && mwi_given(call, "camera")) {
        return mwi_step_refuse(call, "--orbit and --camera both choose the camera: give only one");
    }
    if (!check_turntable(call)) {
        return false;
    }
    if (mwi_given(call, "frames") && mwi_given(call, "time")) {
        return mwi_step_refuse(call, "--frames spans the whole clip, and has no use for --time");
    }
    return mwi_given_number(call, "frames", 1) <= MOST_FRAMES ||
           mwi_step_refuse(call, "--frames takes at most %d", MOST_FRAMES);
}

/* A name may be that of the camera's node, which is the one that modelling programs show. */
static mw_index find_camera_node(mwi_job *job, const mw_scene *scene, const char *name) {
    const mw_node *nodes = scene->nodes.items;
    for (mw_index node = 0; node < scene->nodes.count; node++) {
        if (nodes[node].camera != MW_NONE && mwi_same_string(nodes[node].name, name)) {
            return node;
        }
    }
    const mw_index camera = mwi_scene_look_up(job, scene, MW_CAMERAS, "camera", name);
    for (mw_index node = 0; camera != MW_NONE && node < scene->nodes.count; node++) {
        if (nodes[node].camera == camera) {
            return node;
        }
    }
    mwi_set_error(job, MW_ERROR_ARGUMENT, "camera \"%.100s\" is on no node", name);
    return MW_NONE;
}

/* A name means a joint before any other node. */
static mw_index find_joint(mwi_job *job, const mw_scene *scene, const char *name) {
    for (size_t i = 0; i < scene->skins.count; i++) {
        const mw_skin *skin = &scene->skins.items[i];
        for (size_t k = 0; k < skin->joint_count; k++) {
            if (mwi_same_string(scene->nodes.items[skin->joints[k]].name, name)) {
                return skin->joints[k];
            }
        }
    }
    return mwi_scene_look_up(job, scene, MW_NODES, "bone", name);
}

static mw_render_opts read_options(mwi_step_call *call) {
    const char *size = mwi_given_text(call, "size");
    const char *background = mwi_given_text(call, "background");
    const char *camera = mwi_given_text(call, "camera");
    const char *orbit = mwi_given_text(call, "orbit");
    const char *bone = mwi_given_text(call, "weights");
    mw_render_opts opts;
    mw_render_opts_init(&opts, sizeof opts);
    if (size != NULL) {
        parse_size(size, &opts);
    }
    if (background != NULL) {
        mwi_parse_color(background, opts.background);
    }
    if (orbit != NULL) {
        parse_orbit(orbit, &opts);
    }
    opts.shadow = mwi_given(call, "shadow");
    opts.vantage = (mw_vantage)(MW_VANTAGE_FRONT + mwi_given_choice(call, "view", -1));
    opts.camera_node = camera != NULL ? find_camera_node(call->job, call->scene, camera) : MW_NONE;
    opts.weights_joint = bone != NULL ? find_joint(call->job, call->scene, bone) : MW_NONE;
    opts.edges = mwi_given(call, "edges");
    opts.crease_degrees = mwi_given_number(call, "edges", opts.crease_degrees);
    opts.bones = mwi_given(call, "bones");
    opts.back_faces = mwi_given(call, "back-faces");
    return opts;
}

static mw_environment *load_environment(mwi_step_call *call) {
    const mwi_setting *given = mwi_use_setting(call->use, "environment");
    mw_context *ctx = call->job->ctx;
    if (given == NULL) {
        return NULL;
    }
    return given->file.data != NULL
               ? mw_environment_load_memory(ctx, given->file.data, given->file.size, given->text,
                                            call->err)
               : mw_environment_load(ctx, given->text, call->err);
}

static void free_poses(mw_pose **poses, size_t count) {
    for (size_t i = 0; i < count; i++) {
        mw_pose_free(poses[i]);
    }
}

/* Frames are spread evenly from the clip's start to its end. */
static mw_picture *draw_sheet(mwi_step_call *call, const mw_render_opts *opts) {
    const bool is_sheet = mwi_given(call, "frames");
    const size_t count = (size_t)mwi_given_number(call, "frames", 1);
    if (is_sheet && call->scene->clips.count == 0) {
        mwi_set_error(call->job, MW_ERROR_ARGUMENT, "there is no clip to take --frames from");
    }
    mw_pose *poses[MOST_FRAMES] = {0};
    for (size_t i = 0; i < count; i++) {
        const double share = (double)i / (double)mwi_max(count - 1, 1);
        poses[i] = mwi_step_make_pose(call, is_sheet ? share : (double)NAN);
    }
    mw_picture *picture = mwi_ok(call->job) ? mw_pose_render_sheet((const mw_pose *const *)poses,
                                                                   count, opts, call->err)
                                            : NULL;
    free_poses(poses, count);
    return picture;
}

/* A clip without a time plays at its own speed. The turn then lasts a whole number of plays, so
 * that the loop has no jump. */
static mw_picture *draw_turntable(mwi_step_call *call, mw_render_opts opts) {
    const size_t count = (size_t)mwi_given_number(call, "turntable", 1);
    const mw_index clip =
        mwi_given(call, "time") ? MW_NONE : mwi_given_object(call, "clip", MW_CLIPS);
    const double duration = clip != MW_NONE ? mw_scene_clip(call->scene, clip)->duration : 0;
    const double wanted = fmax(mwi_given_number(call, "turn-time", TURN_SECONDS), 1e-3);
    const double plays = duration > 0 ? mwi_clamp(round(wanted / duration), 1, 1e9) : 0;
    opts.frames_per_second = (double)count / (plays > 0 ? plays * duration : wanted);

    const size_t pose_count = plays > 0 ? count : 1;
    mw_pose *poses[MOST_FRAMES] = {0};
    for (size_t i = 0; i < count; i++) {
        const double share = plays > 0 ? fmod(plays * (double)i / (double)count, 1) : (double)NAN;
        poses[i] = i < pose_count ? mwi_step_make_pose(call, share) : poses[0];
    }
    mw_picture *picture =
        mwi_ok(call->job)
            ? mw_pose_render_turntable((const mw_pose *const *)poses, count, &opts, call->err)
            : NULL;
    free_poses(poses, pose_count);
    return picture;
}

static mw_picture *draw(mwi_step_call *call, const mw_environment *environment) {
    mw_render_opts opts = read_options(call);
    opts.environment = environment;
    return mwi_given(call, "turntable") ? draw_turntable(call, opts) : draw_sheet(call, &opts);
}

static void report_picture(mw_report *report, const mw_picture *picture) {
    const mw_viewport *view = &picture->viewport;
    mwi_json_writer *json = &report->json;
    mwi_json_put_unsigned(json, "width", picture->width);
    mwi_json_put_unsigned(json, "height", picture->height);
    mwi_json_put_unsigned(json, "columns", picture->columns);
    mwi_json_put_unsigned(json, "rows", picture->rows);
    mwi_json_put_unsigned(json, "frames", picture->frame_count);
    mw_report_put_number(report, "frames_per_second", picture->frames_per_second);
    mwi_json_open_object(json, "camera");
    mwi_json_put_bool(json, "parallel", view->parallel);
    mwi_json_put_doubles(json, "eye", view->eye, 3);
    mwi_json_put_doubles(json, "orientation", view->orientation, 4);
    mw_report_put_number(report, "vertical_fov_degrees", view->vertical_fov * 180 / M_PI);
    mw_report_put_number(report, "parallel_height", 2 * view->half_height);
    mwi_json_close(json);
}

static bool render(mwi_step_call *call) {
    mw_environment *environment = load_environment(call);
    mw_picture *picture = mwi_ok(call->job) ? draw(call, environment) : NULL;
    mw_environment_free(environment);
    mwi_step_drop_scene(call);
    mw_bytes file = {0};
    if (picture != NULL) {
        report_picture(call->report, picture);
        mw_picture_save_memory(picture, &file, format_of(call), call->err);
    }
    mw_picture_free(picture);
    return mwi_step_write_bytes(call, file);
}

const mwi_step mwi_step_render = {
    .about = {"render", MW_STEP_OUTPUT, "draw a pose, a sheet of a clip's, or a turntable",
              "width height columns rows frames frames_per_second camera"},
    .options = {options, mwi_pose_options},
    .check = check,
    .run = render,
    .ending = ending,
};
