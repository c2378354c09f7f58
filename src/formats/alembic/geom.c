/* Which properties of a mesh, a point cloud or a set of curves are read, and as what. */
#include "formats/alembic/importer.h"

#include <stdlib.h>

/* A param is an array, or a compound of values and indices. `values` is NULL if it is neither. */
static mwi_abc_param open_param(const mwi_abc_property *property) {
    mwi_abc_param param = {.property = property};
    if (property != NULL && property->compound) {
        param.values = mwi_abc_numeric(property, ".vals");
        param.indices = mwi_abc_numeric(property, ".indices");
    } else if (property != NULL && property->sample_count > 0 && property->pod < MWI_ABC_STRING) {
        param.values = property;
    }
    if (param.values != NULL) {
        const char *run = mwi_abc_metadata(property->metadata, "arrayExtent");
        const unsigned long elements = run != NULL ? strtoul(run, NULL, 10) : 1;
        param.components = param.values->extent * (uint32_t)mwi_min(mwi_max(elements, 1), 256);
    }
    return param;
}

static bool is_interpreted(const mwi_abc_param *param, const char *meaning) {
    return mwi_abc_metadata_is(param->property->metadata, "interpretation", meaning) ||
           mwi_abc_metadata_is(param->values->metadata, "interpretation", meaning);
}

/* MW_CUSTOM when glTF has no attribute for it. */
static mw_attribute guess_attribute(const mwi_abc_param *param) {
    if (param->values == NULL) {
        return MW_CUSTOM;
    }
    const bool houdini_color = strcmp(param->property->name, "Cd") == 0;
    if (houdini_color || is_interpreted(param, "rgb") || is_interpreted(param, "rgba")) {
        return MW_COLOR;
    }
    return param->components == 2 && param->values->pod >= MWI_ABC_HALF ? MW_UV : MW_CUSTOM;
}

static void add_param(mwi_abc_importer *im, mwi_abc_geom *geom, mwi_abc_param param,
                      mw_attribute attribute) {
    if (param.property == NULL ||
        (!param.property->compound && param.property->sample_count == 0)) {
        return;
    }
    size_t sets = 0;
    for (size_t i = 0; i < geom->param_count; i++) {
        sets += geom->params[i].attribute == attribute;
    }
    const bool suits = attribute != MW_CUSTOM && mwi_attribute_allows(attribute, param.components);
    if (param.values == NULL || !suits || sets == MWI_ABC_MOST_SETS) {
        mwi_warn(im->job, "attribute-dropped", "\"%s\" of \"%s\" has no place in glTF",
                 param.property->name, geom->object->name);
        return;
    }
    param.attribute = attribute;
    geom->params[geom->param_count++] = param;
}

static void find_params(mwi_abc_importer *im, const mwi_abc_property *schema, mwi_abc_geom *geom) {
    static const char *const unused[] = {".velocities", ".widths", "width"};
    add_param(im, geom, open_param(mwi_abc_member(schema, "N")),
              geom->kind == MWI_ABC_MESH ? MW_NORMAL : MW_CUSTOM);
    add_param(im, geom, open_param(mwi_abc_member(schema, "uv")), MW_UV);
    const mwi_abc_property *further = mwi_abc_member(schema, ".arbGeomParams");
    for (size_t i = 0; further != NULL && i < further->member_count; i++) {
        const mwi_abc_param param = open_param(&further->members[i]);
        add_param(im, geom, param, guess_attribute(&param));
    }
    for (size_t i = 0; i < MWI_COUNT(unused); i++) {
        add_param(im, geom, open_param(mwi_abc_member(schema, unused[i])), MW_CUSTOM);
    }
}

static void find_face_sets(mwi_abc_importer *im, mwi_abc_geom *geom) {
    for (mw_index i = 0; i < geom->object->child_count; i++) {
        const mwi_abc_object *child = &im->archive.objects.items[geom->object->first_child + i];
        const mwi_abc_content *content = &im->contents[child->target];
        if (content->kind == MWI_ABC_FACE_SET) {
            MWI_ADD(im->job, &geom->face_sets,
                    (mwi_abc_face_set){child->name, mwi_abc_numeric(content->schema, ".faces")});
        }
    }
}

bool mwi_abc_describe_geom(mwi_abc_importer *im, mw_index object, mwi_abc_geom *geom) {
    const mwi_abc_property *schema = im->contents[object].schema;
    *geom = (mwi_abc_geom){.object = &im->archive.objects.items[object],
                           .kind = im->contents[object].kind,
                           .points = mwi_abc_numeric(schema, "P")};
    const char *name = geom->object->name;
    if (geom->kind == MWI_ABC_MESH) {
        geom->counts = mwi_abc_numeric(schema, ".faceCounts");
        geom->indices = mwi_abc_numeric(schema, ".faceIndices");
        geom->holes = mwi_abc_numeric(schema, ".holes");
        find_face_sets(im, geom);
    } else if (geom->kind == MWI_ABC_CURVES) {
        geom->counts = mwi_abc_numeric(schema, "nVertices");
        geom->basis = mwi_abc_numeric(schema, "curveBasisAndType");
    } else {
        geom->indices = mwi_abc_numeric(schema, ".pointIds");
    }
    const mwi_abc_sample basis = mwi_abc_at(im, geom->basis, 0);
    const uint32_t linear = 1;
    if (basis.count > 0 && mwi_abc_index(basis, 0) != linear) {
        mwi_warn(im->job, "feature-dropped",
                 "the smooth curves of \"%s\" became lines through their control points", name);
    }
    if (mwi_abc_metadata_is(geom->object->metadata, "schema", "AbcGeom_SubD_v1")) {
        mwi_warn(im->job, "feature-dropped", "the subdivision surface \"%s\" became its cage",
                 name);
    }
    find_params(im, schema, geom);
    return mwi_ok(im->job);
}

/* Normals, UVs and colours: from a corner, by way of scope and indices, to its value. */

/* Exporters mislabel geoScope, so a scope that does not match the item count is replaced by one
 * that does. False if there are too few items. */
static bool find_scope(const mwi_abc_frame *frame, const mwi_abc_param *param, size_t items,
                       mwi_scope *scope) {
    static const struct {
        const char *name;
        mwi_scope scope;
    } names[] = {{"fvr", MWI_PER_CORNER},
                 {"vtx", MWI_PER_POINT},
                 {"var", MWI_PER_POINT},
                 {"uni", MWI_PER_FACE}};
    const size_t needed[] = {frame->stored_corner_count, frame->polygons.point_count,
                             frame->stored_face_count, 1};
    *scope = MWI_PER_MESH;
    for (size_t i = 0; i < MWI_COUNT(names); i++) {
        if (mwi_abc_metadata_is(param->property->metadata, "geoScope", names[i].name)) {
            *scope = names[i].scope;
        }
    }
    const mwi_scope declared = *scope;
    for (mwi_scope other = MWI_PER_CORNER; other <= MWI_PER_MESH && items != needed[*scope];
         other++) {
        *scope = items == needed[other] ? other : declared;
    }
    return items >= needed[*scope];
}

bool mwi_abc_open_items(mwi_abc_importer *im, const mwi_abc_frame *frame,
                        const mwi_abc_param *param, double time, mwi_abc_items *items) {
    *items = (mwi_abc_items){.values = mwi_abc_at(im, param->values, time),
                             .indices = mwi_abc_at(im, param->indices, time)};
    items->value_count = items->values.count / param->components;
    const size_t count = items->indices.count > 0 ? items->indices.count : items->value_count;
    if (items->value_count == 0) {
        return false;
    }
    if (!find_scope(frame, param, count, &items->scope)) {
        mwi_warn(im->job, "attribute-dropped", "\"%s\" has %zu items, too few for its scope",
                 param->property->name, count);
        return false;
    }
    return true;
}

uint32_t mwi_abc_choose_value(const mwi_abc_frame *frame, const mwi_abc_items *items, size_t face,
                              size_t corner) {
    const uint32_t by_scope[] = {frame->stored_corners[corner], frame->corners[corner],
                                 frame->stored_faces[face], 0};
    const uint32_t item = by_scope[items->scope];
    return items->indices.count > 0 ? mwi_abc_index(items->indices, item) : item;
}

static double *read_values(mwi_abc_importer *im, mwi_arena *arena, const mwi_abc_param *param,
                           mwi_abc_sample sample) {
    double *values = mwi_abc_budget(im, sample.count, sizeof *values)
                         ? mwi_arena_alloc(im->job, arena, sample.count, sizeof *values)
                         : NULL;
    if (values == NULL) {
        return NULL;
    }
    mwi_abc_numbers(sample, 0, sample.count, values);
    const bool bytes = param->attribute == MW_COLOR && sample.pod == MWI_ABC_U8;
    for (size_t i = 0; bytes && i < sample.count; i++) {
        values[i] /= 255;
    }
    return values;
}

uint32_t *mwi_abc_read_layer(mwi_abc_importer *im, const mwi_abc_frame *frame,
                             const mwi_abc_param *param, double time, mwi_layer *layer) {
    mwi_abc_items items;
    if (!mwi_abc_open_items(im, frame, param, time, &items) ||
        !mwi_abc_budget(im, frame->corner_count, sizeof(uint32_t))) {
        return NULL;
    }
    const double *values = read_values(im, frame->arena, param, items.values);
    uint32_t *chosen = mwi_arena_alloc(im->job, frame->arena, frame->corner_count, sizeof *chosen);
    if (values == NULL || chosen == NULL) {
        return NULL;
    }
    bool ok = mwi_all_finite(values, items.values.count);
    const uint32_t *starts = frame->polygons.face_starts;
    for (size_t face = 0; face < frame->polygons.face_count; face++) {
        for (size_t i = starts[face]; i < starts[face + 1]; i++) {
            chosen[i] = mwi_abc_choose_value(frame, &items, face, i);
            ok &= chosen[i] < items.value_count;
        }
    }
    if (!ok) {
        mwi_warn(im->job, "value-mended",
                 "values of \"%s\" are missing or not finite, and became the default",
                 param->property->name);
    }
    *layer = (mwi_layer){param->attribute,  MWI_PER_CORNER, param->components,  values,
                         items.value_count, chosen,         frame->corner_count};
    return chosen;
}
