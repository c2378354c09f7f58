/* Normals, UVs and colours: from a corner, by way of scope and indices, to its value. */
#include "formats/alembic/importer.h"

/* Writers do mislabel scopes. So one that does not fit the number of items gives way to one that
 * does. False if none fits. */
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
        if (mwi_abc_metadata_is(param->whole->metadata, "geoScope", names[i].name)) {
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
                 param->whole->name, count);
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
    double *values = mwi_abc_afford(im, sample.count, sizeof *values)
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
        !mwi_abc_afford(im, frame->corner_count, sizeof(uint32_t))) {
        return NULL;
    }
    const double *values = read_values(im, frame->arena, param, items.values);
    uint32_t *chosen = mwi_arena_alloc(im->job, frame->arena, frame->corner_count, sizeof *chosen);
    if (values == NULL || chosen == NULL) {
        return NULL;
    }
    bool sound = mwi_all_finite(values, items.values.count);
    const uint32_t *starts = frame->polygons.face_starts;
    for (size_t face = 0; face < frame->polygons.face_count; face++) {
        for (size_t i = starts[face]; i < starts[face + 1]; i++) {
            chosen[i] = mwi_abc_choose_value(frame, &items, face, i);
            sound &= chosen[i] < items.value_count;
        }
    }
    if (!sound) {
        mwi_warn(im->job, "value-mended",
                 "values of \"%s\" are missing or not finite, and became the default",
                 param->whole->name);
    }
    *layer = (mwi_layer){param->attribute,  MWI_PER_CORNER, param->components,  values,
                         items.value_count, chosen,         frame->corner_count};
    return chosen;
}
