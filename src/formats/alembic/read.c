/* From an archive to a scene: what each object is, and the tree with its instances expanded. */
#include "formats/formats.h"

#include "base/sizes.h"
#include "base/unicode.h"
#include "formats/alembic/importer.h"

#include <inttypes.h>

static const struct {
    const char *schema;
    const char *compound;
    mwi_abc_kind kind;
} schemas[] = {
    {"AbcGeom_Xform_v3", ".xform", MWI_ABC_XFORM},
    {"AbcGeom_PolyMesh_v1", ".geom", MWI_ABC_MESH},
    {"AbcGeom_SubD_v1", ".geom", MWI_ABC_MESH},
    {"AbcGeom_Points_v1", ".geom", MWI_ABC_POINTS},
    {"AbcGeom_Curve_v2", ".geom", MWI_ABC_CURVES},
    {"AbcGeom_Camera_v1", ".geom", MWI_ABC_CAMERA},
    {"AbcGeom_FaceSet_v1", ".faceset", MWI_ABC_FACE_SET},
};

bool mwi_alembic_recognize(mwi_slice bytes) {
    return bytes.size >= 5 &&
           (memcmp(bytes.data, "Ogawa", 5) == 0 || memcmp(bytes.data, "\x89HDF", 4) == 0);
}

bool mwi_abc_budget(mwi_abc_importer *im, uint64_t count, uint64_t size) {
    const mw_context_opts *limits = &im->job->ctx->opts;
    const bool too_many = count > limits->max_elements;
    uint64_t bytes = 0;
    if (too_many || __builtin_mul_overflow(count, size, &bytes) ||
        !mwi_budget_take(im->job, bytes)) {
        return mwi_fail(im->job, MW_ERROR_LIMIT,
                        "the cache expands past the limit of %" PRIu64
                        " %s: take a shorter part of it, or fewer frames a second" MWI_32_BIT_NOTE,
                        too_many ? limits->max_elements : limits->max_decoded_bytes,
                        too_many ? "elements" : "bytes");
    }
    return mwi_ok(im->job);
}

const char *mwi_abc_name(mwi_abc_importer *im, const char *name, const char *suffix) {
    const size_t length = strlen(name);
    const size_t extra = suffix != NULL ? strlen(suffix) + 1 : 0;
    const size_t size = mwi_utf8_sanitized_size(im->job, name, length) + extra + 1;
    char *text =
        mwi_abc_budget(im, 1, size) ? mwi_arena_alloc(im->job, im->scene->arena, size, 1) : NULL;
    if (text == NULL) {
        return NULL;
    }
    const size_t end = mwi_utf8_sanitize(name, length, text);
    if (suffix != NULL) {
        text[end] = '_';
        memcpy(text + end + 1, suffix, extra);
    }
    return text;
}

mw_index mwi_abc_add_node(mwi_abc_importer *im, mw_index parent, const char *name) {
    const mw_index node =
        mwi_abc_budget(im, 1, sizeof(mw_node)) ? mwi_node_add(im->job, im->scene) : MW_NONE;
    if (node == MW_NONE) {
        return MW_NONE;
    }
    im->scene->nodes.items[node].name = name;
    if (parent == MW_NONE) {
        return mwi_scene_add_root(im->job, im->scene, node) ? node : MW_NONE;
    }
    mwi_node_link(im->scene, parent, node);
    return node;
}

static mwi_abc_content classify(mwi_job *job, const mwi_abc_object *object) {
    mwi_abc_content content = {.kind = MWI_ABC_OTHER,
                               .visible = mwi_abc_numeric(&object->properties, "visible")};
    for (size_t i = 0; i < MWI_COUNT(schemas); i++) {
        if (mwi_abc_metadata_is(object->metadata, "schema", schemas[i].schema)) {
            content.kind = schemas[i].kind;
            content.schema = mwi_abc_member(&object->properties, schemas[i].compound);
        }
    }
    if (content.kind == MWI_ABC_XFORM) {
        content.operations = mwi_abc_numeric(content.schema, ".ops");
        content.channels = mwi_abc_numeric(content.schema, ".vals");
        content.inherits = mwi_abc_numeric(content.schema, ".inherits");
    }
    const char *schema = mwi_abc_metadata(object->metadata, "schema");
    if (content.kind == MWI_ABC_OTHER && schema != NULL) {
        mwi_warn(job, "feature-dropped", "\"%s\" is an %.*s, which is left out", object->name,
                 (int)mwi_min(strcspn(schema, ";"), 80), schema);
    }
    return content;
}

static bool classify_objects(mwi_abc_importer *im) {
    im->contents = mwi_alloc_zeroed(im->job, im->archive.objects.count, sizeof *im->contents);
    for (size_t i = 0; im->contents != NULL && i < im->archive.objects.count; i++) {
        const mwi_abc_object *object = &im->archive.objects.items[i];
        im->contents[i] = object->target == i ? classify(im->job, object)
                                              : (mwi_abc_content){.kind = MWI_ABC_OTHER};
    }
    return im->contents != NULL;
}

static bool sets_visibility(const mwi_abc_importer *im, mw_index object) {
    const mwi_abc_property *visible = im->contents[object].visible;
    const mwi_abc_sample first = mwi_abc_at(im, visible, 0);
    return mwi_abc_changes(visible) || (first.count > 0 && mwi_abc_number(first, 0) >= 0);
}

static void add_children(mwi_abc_importer *im, mw_index parent) {
    const mwi_abc_object *objects = im->archive.objects.items;
    const mwi_abc_instance above = im->instances.items[parent];
    for (mw_index i = 0; i < objects[above.object].child_count; i++) {
        const mwi_abc_object *child = &objects[objects[above.object].first_child + i];
        if (im->contents[child->target].kind == MWI_ABC_FACE_SET) {
            continue;
        }
        const mw_index index = (mw_index)im->instances.count++;
        im->instances.items[index] = (mwi_abc_instance){
            .name = child->name,
            .object = child->target,
            .parent = parent,
            .visibility_source =
                sets_visibility(im, child->target) ? index : above.visibility_source};
    }
}

static bool list_instances(mwi_abc_importer *im, uint64_t count) {
    const mw_context_opts *limits = &im->job->ctx->opts;
    const bool too_many = count > limits->max_objects;
    if (too_many ||
        !mwi_budget_take(im->job, count * (sizeof(mwi_abc_instance) + sizeof(mw_node)))) {
        return mwi_fail(im->job, MW_ERROR_LIMIT,
                        "instances multiply to %" PRIu64
                        " objects or more, which passes the limit of %" PRIu64
                        " %s" MWI_32_BIT_NOTE,
                        count, too_many ? limits->max_objects : limits->max_decoded_bytes,
                        too_many ? "objects" : "bytes");
    }
    if (!MWI_RESERVE(im->job, &im->instances, (size_t)count)) {
        return false;
    }
    im->instances.items[im->instances.count++] =
        (mwi_abc_instance){.parent = MW_NONE,
                           .node = MW_NONE,
                           .visibility_source = sets_visibility(im, 0) ? 0 : MW_NONE};
    for (mw_index i = 0; i < im->instances.count; i++) {
        add_children(im, i);
    }
    return mwi_ok(im->job);
}

static bool add_instance(mwi_abc_importer *im, mw_index index) {
    mwi_abc_instance *instance = &im->instances.items[index];
    const mwi_abc_kind kind = im->contents[instance->object].kind;
    if (kind == MWI_ABC_XFORM) {
        return mwi_abc_add_transform(im, index);
    }
    instance->node = mwi_abc_add_node(im, im->instances.items[instance->parent].node,
                                      mwi_abc_name(im, instance->name, NULL));
    if (instance->node == MW_NONE) {
        return false;
    }
    if (kind == MWI_ABC_CAMERA) {
        return mwi_abc_add_camera(im, instance);
    }
    return kind == MWI_ABC_OTHER || mwi_abc_attach_geom(im, instance);
}

static bool finish_clip(mwi_abc_importer *im) {
    if (im->length == 0 || im->scene->nodes.count == 0) {
        return true;
    }
    im->clip.name = "cache";
    if (!mwi_clip_set_length(im->job, im->scene, &im->clip, im->length) ||
        !MWI_ADD(im->job, &im->scene->clips, im->clip)) {
        return false;
    }
    im->clip = (mw_clip){0};
    return true;
}

static bool import(mwi_abc_importer *im) {
    uint64_t count = 0;
    if (!mwi_abc_open(&im->archive) || !mwi_abc_resolve_instances(&im->archive, &count) ||
        !classify_objects(im) || !mwi_abc_find_range(im) || !list_instances(im, count)) {
        return false;
    }
    const char *application = mwi_abc_metadata(im->archive.metadata, "_ai_Application");
    const size_t length = application != NULL ? strcspn(application, ";") : 0;
    if (length > 0 && mwi_utf8_valid(application, length)) {
        im->scene->generator = mwi_arena_text(im->job, im->scene->arena, application, length);
    }
    for (mw_index i = 1; i < im->instances.count; i++) {
        if (!mwi_progress(im->job, "reading", i, im->instances.count) || !add_instance(im, i)) {
            return false;
        }
    }
    return finish_clip(im);
}

bool mwi_alembic_read(mwi_source *source, mw_scene *scene) {
    mwi_job *job = source->job;
    mwi_abc_importer im = {.job = job,
                           .opts = source->opts,
                           .scene = scene,
                           .archive = {.job = job, .file = source->bytes}};
    import(&im);
    for (size_t i = 0; im.contents != NULL && i < im.archive.objects.count; i++) {
        for (size_t k = 0; k < im.contents[i].segments.count; k++) {
            mwi_array_release(im.contents[i].segments.items[k].weights.times);
            mwi_array_release(im.contents[i].segments.items[k].weights.values);
        }
        mwi_free(job->ctx, im.contents[i].segments.items);
    }
    mwi_clip_clear(&im.clip);
    mwi_map_free(job->ctx, &im.materials_by_name);
    mwi_free(job->ctx, im.instances.items);
    mwi_free(job->ctx, im.contents);
    mwi_abc_close(&im.archive);
    return mwi_ok(job);
}
