/* Parses the bytes into a tree of elements, and converts that to a scene. */
#include "base/number.h"
#include "base/unicode.h"
#include "formats/collada/importer.h"
#include "formats/formats.h"

/* Dropping zero bytes makes the start of UTF-16 look like that of UTF-8. */
bool mwi_collada_recognize(mwi_slice bytes) {
    char start[4096] = "";
    size_t length = 0;
    for (size_t i = 0; i < mwi_min(bytes.size, sizeof start - 1); i++) {
        start[length] = (char)bytes.data[i];
        length += bytes.data[i] != 0;
    }
    return mwi_text_first_character(bytes) == '<' &&
           (strstr(start, "<COLLADA") != NULL || strstr(start, ":COLLADA") != NULL);
}

const char *mwi_dae_name(const mwi_dae_importer *im, const mwi_xml *element) {
    static const char *const labels[] = {"name", "id", "sid"};
    for (size_t i = 0; i < MWI_COUNT(labels); i++) {
        const char *name = mwi_xml_attribute(element, labels[i]);
        if (name != NULL && name[0] != '\0') {
            return mwi_arena_string(im->job, im->scene->arena, name);
        }
    }
    return NULL;
}

mwi_xml *mwi_dae_follow(const mwi_dae_importer *im, const mwi_xml *instance, const char *name) {
    const char *url = mwi_xml_attribute(instance, "url");
    mwi_xml *found = mwi_xml_find(&im->doc, name, url, NULL);
    if (found == NULL && instance != NULL) {
        mwi_xml_warn(im->job, instance, "data-dropped",
                     "the %s \"%.120s\" is not in this file, and was left out", name,
                     mwi_name_or_empty(url));
    }
    return found;
}

mwi_xml *mwi_dae_extra(const mwi_dae_importer *im, const mwi_xml *element, const char *name) {
    MWI_XML_EACH (extra, element, "extra") {
        mwi_xml *found = mwi_xml_descendant(&im->doc, extra, name);
        if (found != NULL) {
            return found;
        }
    }
    return NULL;
}

bool mwi_dae_is_on(const mwi_xml *flag) {
    return strcmp(mwi_xml_text(flag), "1") == 0 ||
           mwi_equal_ignoring_case(mwi_xml_text(flag), "true", sizeof "true");
}

static char read_up_axis(mwi_job *job, const mwi_xml *stated) {
    static const char *const names[] = {"X_UP", "Y_UP", "Z_UP"};
    for (size_t i = 0; i < MWI_COUNT(names); i++) {
        if (mwi_equal_ignoring_case(mwi_xml_text(stated), names[i], sizeof "Y_UP")) {
            return names[i][0];
        }
    }
    if (mwi_xml_text(stated)[0] != '\0') {
        mwi_xml_warn(job, stated, "value-mended", "\"%.40s\" is no up axis, so Y was taken",
                     stated->text);
    }
    return 'Y';
}

static bool read_asset(mwi_dae_importer *im) {
    const mwi_xml *root = im->root = im->doc.elements.items[0];
    if (!mwi_xml_is(root, "COLLADA")) {
        return mwi_xml_fail(im->job, root, "this XML is <%.80s>, not <COLLADA>", root->name);
    }
    const char *version = mwi_xml_attribute(root, "version");
    if (version != NULL && !mwi_starts_with(version, "1.4") && !mwi_starts_with(version, "1.5")) {
        mwi_xml_warn(im->job, root, "version-unknown", "version %.20s was read as if it were 1.5",
                     version);
    }
    const mwi_xml *asset = mwi_xml_child(root, "asset");
    const mwi_xml *unit = mwi_xml_child(asset, "unit");
    double metres = mwi_dae_number_in(im->job, unit, "meter", 1);
    if (metres < 1e-30 || metres > 1e30) {
        mwi_xml_warn(im->job, unit, "value-mended",
                     "a unit of %s m is impossible, so it was taken to be 1",
                     mwi_show(metres).text);
        metres = 1;
    }
    im->frame = mwi_dae_frame_of(read_up_axis(im->job, mwi_xml_child(asset, "up_axis")), metres);
    im->tool = mwi_xml_text(mwi_xml_descendant(&im->doc, asset, "authoring_tool"));
    if (im->tool[0] != '\0') {
        im->scene->generator = mwi_arena_string(im->job, im->scene->arena, im->tool);
    }
    return mwi_ok(im->job);
}

static bool has_own_frame(const mwi_dae_importer *im, const mwi_xml *asset) {
    const mwi_xml *up = mwi_xml_child(asset, "up_axis");
    const mwi_xml *usual_up = mwi_xml_child(mwi_xml_child(im->root, "asset"), "up_axis");
    const double unit = im->frame.unit;
    return mwi_dae_number_in(im->job, mwi_xml_child(asset, "unit"), "meter", unit) != unit ||
           (up != NULL && read_up_axis(im->job, up) != read_up_axis(im->job, usual_up));
}

static bool warn_of_unsupported(mwi_dae_importer *im) {
    for (size_t i = 1; i < im->doc.elements.count; i++) {
        const mwi_xml *element = im->doc.elements.items[i];
        if (mwi_xml_is(element, "rigid_body") || mwi_xml_is(element, "kinematics_model")) {
            mwi_xml_warn(im->job, element, "feature-dropped",
                         "physics and kinematics were left out");
        } else if (mwi_xml_is(element, "asset") && element->parent != im->root &&
                   has_own_frame(im, element)) {
            mwi_xml_warn(im->job, element, "feature-dropped",
                         "a <%s> has a unit or up axis of its own, and was read in the file's",
                         element->parent->name);
        }
    }
    return mwi_ok(im->job);
}

static bool run_passes(mwi_dae_importer *im) {
    static bool (*const passes[])(mwi_dae_importer *) = {
        read_asset,
        mwi_dae_instantiate_nodes,
        mwi_dae_attach_geometries,
        mwi_dae_add_cameras_lights,
        mwi_dae_read_channels,
        mwi_dae_bake_clips,
        warn_of_unsupported,
    };
    bool ok = true;
    for (size_t i = 0; ok && i < MWI_COUNT(passes); i++) {
        ok = mwi_progress(im->job, "reading", i, MWI_COUNT(passes)) && passes[i](im);
    }
    return ok;
}

static void free_importer(const mw_context *ctx, mwi_dae_importer *im) {
    for (mwi_dae_mesh *shape = im->last_shape; shape != NULL; shape = shape->earlier) {
        mwi_submeshes_free(ctx, &shape->pieces);
        mwi_free(ctx, shape->primitives.items);
    }
    mwi_map *const maps[] = {&im->materials, &im->geometries, &im->implicit_morphs,
                             &im->nodes_by_label, &im->morphs_by_id};
    for (size_t i = 0; i < MWI_COUNT(maps); i++) {
        mwi_map_free(ctx, maps[i]);
    }
    mwi_free(ctx, im->instances.items);
    mwi_free(ctx, im->channels.items);
    mwi_bitmaps_free(&im->bitmaps);
    mwi_xml_free(&im->doc);
}

bool mwi_collada_read(mwi_source *source, mw_scene *scene) {
    mwi_dae_importer im = {.job = source->job,
                           .scene = scene,
                           .doc = {.job = source->job},
                           .bitmaps = {.source = source, .scene = scene},
                           .two_sided_default = MW_NONE};
    const bool read = mwi_xml_parse(&im.doc, source->bytes) && run_passes(&im);
    free_importer(scene->ctx, &im);
    return read;
}
