/* Reads the file's axes, unit, frame rate and exporting application. */
#include "base/find.h"
#include "base/number.h"
#include "formats/fbx/importer.h"

/* Version 6 keeps some records among its objects that version 7 has elsewhere. */
static mwi_fbx_object find_holder(const mwi_fbx_importer *im, const mwi_fbx_record *usual_parent,
                                  const char *name) {
    const mwi_fbx_record *record = mwi_fbx_child(usual_parent, name);
    record = record != NULL ? record : mwi_fbx_child(im->graph.objects.items[0].record, name);
    return (mwi_fbx_object){.record = record, .properties = mwi_fbx_properties_of(record)};
}

static bool read_axes(mwi_fbx_importer *im, const mwi_fbx_object *settings) {
    static const char *const names[3][2] = {
        {"CoordAxis", "CoordAxisSign"}, {"UpAxis", "UpAxisSign"}, {"FrontAxis", "FrontAxisSign"}};
    unsigned used = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const double from = mwi_fbx_get(&im->graph, settings, names[axis][0], (double)axis);
        im->frame.axes[axis] = from == 1 || from == 2 ? (size_t)from : 0;
        im->frame.signs[axis] = mwi_fbx_get(&im->graph, settings, names[axis][1], 1) < 0 ? -1 : 1;
        used |= 1U << im->frame.axes[axis];
    }
    return used == 7;
}

static void read_frame(mwi_fbx_importer *im, const mwi_fbx_object *settings) {
    mwi_fbx_frame *frame = &im->frame;
    if (!read_axes(im, settings)) {
        mwi_fbx_warn(im->job, &im->tree, settings->record, "value-mended",
                     "the three axes are not all different, so Y was taken to be up");
        *frame = (mwi_fbx_frame){.axes = {0, 1, 2}, .signs = {1, 1, 1}};
    }
    double centimetres = mwi_fbx_get(&im->graph, settings, "UnitScaleFactor", 1);
    if (centimetres < 1e-30 || centimetres > 1e30) {
        mwi_fbx_warn(im->job, &im->tree, settings->record, "value-mended",
                     "a unit of %s cm is impossible, so it was taken to be 1",
                     mwi_show(centimetres).text);
        centimetres = 1;
    }
    frame->unit = centimetres / 100;
    frame->matrix = frame->inverse = (mwi_matrix){{[15] = 1}};
    for (size_t axis = 0; axis < 3; axis++) {
        frame->matrix.m[4 * frame->axes[axis] + axis] = frame->signs[axis] * frame->unit;
        frame->inverse.m[4 * axis + frame->axes[axis]] = frame->signs[axis] * 100 / centimetres;
    }
    frame->handedness = mwi_matrix_determinant(&frame->matrix) < 0 ? -1 : 1;
}

static double read_frame_rate(const mwi_fbx_importer *im, const mwi_fbx_object *settings) {
    /* By TimeMode. Where it is 0, the rate is elsewhere. */
    static const double rates[] = {0,          120,        100,        60, 50,   48,         30, 30,
                                   30 / 1.001, 30 / 1.001, 25,         24, 1000, 24 / 1.001, 0,  96,
                                   72,         60 / 1.001, 120 / 1.001};
    const size_t modes = MWI_COUNT(rates);
    const double mode = mwi_fbx_get(&im->graph, settings, "TimeMode", 0);
    double rate = mode >= 0 && mode < (double)modes ? rates[(size_t)mode] : 0;
    rate = rate > 0 ? rate : mwi_fbx_get(&im->graph, settings, "CustomFrameRate", 0);
    const mwi_fbx_record *old =
        mwi_fbx_child(mwi_fbx_child(im->tree.records.items, "Version5"), "Settings");
    const mwi_fbx_text old_rate = mwi_fbx_field(&im->tree, old, "FrameRate").text;
    if (rate <= 0 && old_rate.size > 0) {
        mwi_read_double(old_rate.data, old_rate.data + old_rate.size, &rate);
    }
    return rate > 0 && rate <= 1000 ? rate : 30;
}

static bool mentions(mwi_fbx_text text, const char *word) {
    return mwi_contains(text.data, text.size, word);
}

static void read_exporter(mwi_fbx_importer *im, const mwi_fbx_record *header) {
    const mwi_fbx_object info = find_holder(im, header, "SceneInfo");
    const mwi_fbx_text creator = mwi_fbx_field(&im->tree, header, "Creator").text;
    im->scene->generator = mwi_fbx_name(im, creator);
    const mwi_fbx_text application =
        mwi_fbx_get_text(&im->graph, &info, "Original|ApplicationName");
    if (mentions(creator, "Blender (stable")) {
        im->exporter = MWI_FBX_FROM_BLENDER;
    } else if (mentions(application, "Maya")) {
        im->exporter = MWI_FBX_FROM_MAYA;
    } else if (mentions(application, "3ds Max")) {
        im->exporter = MWI_FBX_FROM_MAX;
    } else if (mentions(application, "MotionBuilder")) {
        im->exporter = MWI_FBX_FROM_MOTIONBUILDER;
    }
}

static void warn_of_ambient_light(const mwi_fbx_importer *im, const mwi_fbx_object *settings) {
    double color[3] = {0};
    mwi_fbx_get_numbers(&im->graph, settings, "AmbientColor", color, 3);
    if (color[0] > 0 || color[1] > 0 || color[2] > 0) {
        mwi_fbx_warn(im->job, &im->tree, settings->record, "feature-dropped",
                     "the scene's ambient light was left out");
    }
}

bool mwi_fbx_read_settings(mwi_fbx_importer *im) {
    const mwi_fbx_record *file = im->tree.records.items;
    const mwi_fbx_record *header = mwi_fbx_child(file, "FBXHeaderExtension");
    const mwi_fbx_object settings = find_holder(im, file, "GlobalSettings");
    read_frame(im, &settings);
    read_exporter(im, header);
    warn_of_ambient_light(im, &settings);
    im->frame_rate = read_frame_rate(im, &settings);

    const int old_clock = 127;
    const mwi_fbx_value clock =
        mwi_fbx_field(&im->tree, mwi_fbx_child(header, "OtherFlags"), "TCDefinition");
    im->takes.ticks_per_second =
        clock.kind == MWI_FBX_NUMBER && clock.number != old_clock ? 141120000 : 46186158000;
    return mwi_ok(im->job);
}

/* The creator reads "Blender (stable FBX IO) - 2.79 (sub 0) - 3.7.13". */
static bool is_before_2_80(mwi_fbx_text creator) {
    const char *end = creator.data + creator.size;
    const char *dash = memchr(creator.data, '-', creator.size);
    uint64_t minor = 0;
    return dash != NULL &&
           mwi_fbx_starts_with((mwi_fbx_text){dash, (size_t)(end - dash)}, "- 2.") &&
           mwi_read_unsigned(dash + strlen("- 2."), end, &minor) != NULL && minor < 80;
}

/* The ASCII exporter names Autodesk's SDK in the header, and itself after it. */
mwi_fbx_blender mwi_fbx_which_blender(const mwi_fbx_tree *tree) {
    const mwi_fbx_record *file = tree->records.items;
    const mwi_fbx_text creator =
        mwi_fbx_field(tree, mwi_fbx_child(file, "FBXHeaderExtension"), "Creator").text;
    if (mwi_fbx_starts_with(creator, "Blender (stable")) {
        return is_before_2_80(creator) ? MWI_FBX_BLENDER_INTERNAL : MWI_FBX_BLENDER_PRINCIPLED;
    }
    return mwi_fbx_starts_with(mwi_fbx_field(tree, file, "Creator").text, "Blender version")
               ? MWI_FBX_BLENDER_ASCII
               : MWI_FBX_NOT_BLENDER;
}
