/* Places the build's items as nodes. The objects are linked and counted first, so that components
 * that loop or multiply are refused before any node is made. */
#include "base/number.h"
#include "base/sizes.h"
#include "formats/3mf/importer.h"
#include "formats/formats.h"
#include "scene/nodes.h"

#include <inttypes.h>

/* Matrices that are written with six or seven digits have this much shear by rounding alone. */
#define ROUNDING_SHEAR 1e-5

enum {
    MAX_DEPTH = 256, /* of components within components, which are walked by recursion */
    NODE_COST = 512  /* in bytes */
};

/* A build item or a component. */
typedef struct placement {
    const struct object *object;
    mwi_matrix matrix; /* in the scene's frame */
} placement;

/* The `made` of an <object>. The build is one too. */
typedef struct object {
    const char *name;
    mw_index geometry;
    placement *children;
    size_t child_count;
    double node_count; /* with all below it; 0 until it is linked */
    size_t height;
} object;

/* The twelve numbers are the columns of a matrix for Z up. (x, y, z) becomes (x, z, -y). */
static bool read_matrix(mwi_job *job, const mwi_xml *element, double unit, mwi_matrix *matrix) {
    static const size_t axes[4] = {0, 2, 1, 3};
    static const double signs[4] = {1, -1, 1, 1};
    const char *text = mwi_name_or_empty(mwi_xml_attribute(element, "transform"));
    *matrix = mwi_matrix_identity();
    const size_t count = text[0] != '\0' ? 12 : 0;
    for (size_t i = 0; i < count; i++) {
        const size_t column = i / 3;
        const size_t row = i % 3;
        double value = 0;
        if (!mwi_3mf_next_number(&text, &value)) {
            return mwi_xml_fail(job, element, "a transform needs 12 finite numbers, and has %zu",
                                i);
        }
        value *= signs[column] * signs[row] * (column == 3 ? unit : 1);
        matrix->m[4 * axes[column] + axes[row]] = value + 0.0;
    }
    const mw_transform nearest = mwi_matrix_decompose(matrix);
    return mwi_transform_is_finite(&nearest) ||
           mwi_xml_fail(job, element, "the transform's numbers are too large");
}

/* The Production extension's attribute, under any prefix. */
static const char *path_of(const mwi_xml *element) {
    for (const char **pair = element->attributes; pair[0] != NULL; pair += 2) {
        if (mwi_same_string(strchr(pair[0], ':'), ":path") && pair[1][0] != '\0') {
            return pair[1];
        }
    }
    return NULL;
}

static void warn_of_shapes(mwi_job *job, const mwi_xml *element) {
    static const char *const names[] = {"beamlattice", "booleanshape", "displacementmesh",
                                        "levelset"};
    for (size_t i = 0; i < MWI_COUNT(names); i++) {
        const mwi_xml *shape =
            mwi_xml_child(i == 0 ? mwi_xml_child(element, "mesh") : element, names[i]);
        if (shape != NULL) {
            mwi_warn_as(job, "feature-dropped", names[i], "line %zu: a <%s> was left out",
                        shape->line, names[i]);
        }
    }
}

static bool link_children(mwi_3mf_importer *im, mwi_3mf_part *model, mwi_xml *first, object *parent,
                          uint32_t id, size_t depth);

/* `settings` are a slicer's, or NULL. */
static const object *link_object(mwi_3mf_importer *im, mwi_3mf_part *model, mwi_xml *element,
                                 const mwi_xml *settings, size_t depth) {
    object *made = element->made = mwi_arena_alloc(im->job, im->arena, 1, sizeof *made);
    if (made == NULL) {
        return NULL;
    }
    im->job->subject = model->subject;
    const char *name = mwi_xml_attribute(element, "name");
    name = name != NULL && name[0] != '\0' ? name : mwi_3mf_setting(settings, "name");
    made->name = mwi_arena_string(im->job, im->scene->arena, name);
    const mwi_xml *mesh = mwi_xml_child(element, "mesh");
    made->geometry =
        mesh != NULL ? mwi_3mf_add_geometry(im, model, mesh, settings, made->name) : MW_NONE;
    warn_of_shapes(im->job, element);
    mwi_xml *first = mwi_xml_child(mwi_xml_child(element, "components"), "component");
    const uint32_t id = depth == 1 ? mwi_3mf_index(element, "id") : MW_NONE;
    return link_children(im, model, first, made, id, depth) ? made : NULL;
}

static bool check_depth(mwi_job *job, const mwi_xml *reference, size_t depth) {
    if (depth > MAX_DEPTH) {
        mwi_xml_set_error(job, reference->line, MW_ERROR_LIMIT,
                          "components are nested deeper than the limit of %d", MAX_DEPTH);
    }
    return mwi_ok(job);
}

/* The object that an item or a component names. NULL fails the job. */
static const object *follow(mwi_3mf_importer *im, mwi_3mf_part *model, const mwi_xml *reference,
                            const mwi_xml *settings, size_t depth) {
    const char *path = path_of(reference);
    mwi_3mf_part *home = path != NULL ? mwi_3mf_open_model(im, reference, path) : model;
    im->job->subject = model->subject;
    mwi_xml *element =
        home != NULL ? mwi_3mf_object(home, mwi_3mf_index(reference, "objectid")) : NULL;
    const object *known = element != NULL ? element->made : NULL;
    if (element == NULL || (known != NULL && known->node_count == 0)) {
        mwi_xml_set_error(
            im->job, reference->line, MW_ERROR_MALFORMED, "the object with the id \"%.40s\" %s",
            mwi_name_or_empty(mwi_xml_attribute(reference, "objectid")),
            element == NULL ? "does not exist"
                            : "is a component of itself: the components form a cycle");
        return NULL;
    }
    if (!check_depth(im->job, reference, depth + (known != NULL ? known->height : 0))) {
        return NULL;
    }
    return known != NULL ? known : link_object(im, home, element, settings, depth);
}

/* Links `first` and its siblings of that name. `id` is the parent's in the slicer's settings. */
static bool link_children(mwi_3mf_importer *im, mwi_3mf_part *model, mwi_xml *first, object *parent,
                          uint32_t id, size_t depth) {
    double node_count = 1;
    for (mwi_xml *each = first; each != NULL; each = mwi_xml_seek(each->next, first->name)) {
        const uint32_t own = mwi_3mf_index(each, "objectid");
        const mwi_xml *settings =
            depth == 0 ? mwi_3mf_settings_of(im, own, MW_NONE) : mwi_3mf_settings_of(im, id, own);
        if (depth > 0 && mwi_3mf_is_modifier(im, settings)) {
            continue;
        }
        placement *child = MWI_APPEND(im->job, im->arena, parent->children, parent->child_count);
        if (child == NULL || !read_matrix(im->job, each, model->unit, &child->matrix) ||
            (child->object = follow(im, model, each, settings, depth + 1)) == NULL) {
            return false;
        }
        im->job->subject = model->subject;
        node_count += child->object->node_count;
        parent->height = mwi_max(parent->height, child->object->height + 1);
    }
    parent->node_count = node_count;
    return mwi_ok(im->job);
}

static bool check_total(mwi_job *job, const mwi_xml *build, double node_count) {
    const uint64_t limit = job->ctx->opts.max_objects;
    if (node_count > (double)limit) {
        mwi_xml_set_error(job, build->line, MW_ERROR_LIMIT,
                          "the components multiply to %s nodes, and the limit is %" PRIu64,
                          mwi_show(fmin(node_count, 1e300)).text, limit);
        return false;
    }
    return mwi_xml_budget(job, build, (size_t)node_count, NODE_COST);
}

static bool place_children(mwi_job *job, mw_scene *scene, const object *owner, mw_index parent) {
    for (size_t i = 0; i < owner->child_count && mwi_ok(job); i++) {
        const placement *child = &owner->children[i];
        const mw_index index = mwi_node_add(job, scene);
        if (index == MW_NONE) {
            return false;
        }
        mw_node *node = &scene->nodes.items[index];
        node->name = child->object->name;
        node->geometry = child->object->geometry;
        node->transform = mwi_matrix_decompose(&child->matrix);
        if (mwi_matrix_shear(&child->matrix, &node->transform) > ROUNDING_SHEAR) {
            mwi_node_set_matrix(job, scene, index, &child->matrix);
        }
        if (parent != MW_NONE) {
            mwi_node_link(scene, parent, index);
        } else {
            mwi_scene_add_root(job, scene, index);
        }
        place_children(job, scene, child->object, index);
    }
    return mwi_ok(job);
}

static bool read_package(mwi_3mf_importer *im) {
    mwi_3mf_part *root = mwi_3mf_read_settings(im) ? mwi_3mf_open_root(im) : NULL;
    if (root == NULL) {
        return false;
    }
    const mwi_xml *build = mwi_xml_child(root->root, "build");
    mwi_xml *first = mwi_xml_child(build, "item");
    if (first == NULL) {
        return mwi_xml_fail(im->job, build != NULL ? build : root->root,
                            "the build has no items; a slicer's export of G-code holds no model");
    }
    object items = {0};
    return link_children(im, root, first, &items, MW_NONE, 0) &&
           check_total(im->job, build, items.node_count - 1) &&
           place_children(im->job, im->scene, &items, MW_NONE);
}

bool mwi_3mf_read(mwi_source *source, mw_scene *scene) {
    mwi_job *job = source->job;
    mwi_3mf_importer im = {job,          source,
                           scene,        mwi_arena_create(job, NULL),
                           job->subject, .bitmaps = {.source = source, .scene = scene}};
    const bool read = im.arena != NULL && mwi_source_enter(source) != NULL && read_package(&im);
    job->subject = im.package;
    mwi_3mf_free_parts(&im);
    mwi_bitmaps_free(&im.bitmaps);
    mwi_map_free(job->ctx, &im.settings_by_id);
    mwi_map_free(job->ctx, &im.materials);
    mwi_arena_release(im.arena);
    return read;
}
