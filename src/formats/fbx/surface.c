/* Converts a mesh's record to polygons and layers. */
#include "formats/fbx/importer.h"
#include "math/color.h"

enum {
    MAX_SETS = 16, /* of UVs, and of colours */

    /* The elements that a mesh has at most one of, and then the sets. */
    NORMALS = 0,
    TANGENTS,
    BINORMALS,
    MATERIALS,
    SMOOTHING,
    HOLES,
    FIRST_SET,
    MAX_ELEMENTS = FIRST_SET + 2 * MAX_SETS,

    /* The arrays: these, and then each element's values and indices. */
    POINTS = 0,
    CORNERS,
    EDGES,
    FIRST_ELEMENT_ARRAY
};

typedef struct element_rule {
    const char *record;
    const char *values;
    const char *indices;
    mw_attribute attribute;
    uint32_t components; /* 0 for whole numbers */
} element_rule;

static const element_rule rules[] = {
    [NORMALS] = {"LayerElementNormal", "Normals", "NormalsIndex", MW_NORMAL, 3},
    [TANGENTS] = {"LayerElementTangent", "Tangents", "TangentsIndex", MW_TANGENT, 3},
    [BINORMALS] = {"LayerElementBinormal", "Binormals", "BinormalsIndex", MW_CUSTOM, 3},
    [MATERIALS] = {"LayerElementMaterial", "Materials", "", MW_CUSTOM, 0},
    [SMOOTHING] = {"LayerElementSmoothing", "Smoothing", "", MW_CUSTOM, 0},
    [HOLES] = {"LayerElementHole", "Hole", "", MW_CUSTOM, 0},
    [FIRST_SET] = {"LayerElementUV", "UV", "UVIndex", MW_UV, 2},
    {"LayerElementColor", "Colors", "ColorIndex", MW_COLOR, 4},
};

typedef struct element {
    const element_rule *rule; /* NULL when the mesh has none */
    const mwi_fbx_record *record;
    mwi_fbx_text mapping;
} element;

typedef struct surface {
    mwi_job *job;
    const mwi_fbx_tree *tree;
    const mwi_fbx_object *object;
    uint32_t tangent_set; /* the UV set that the normal map reads */
    element elements[MAX_ELEMENTS];
    size_t element_count;
    mwi_fbx_array arrays[FIRST_ELEMENT_ARRAY + 2 * MAX_ELEMENTS];
    mwi_layer layers[MAX_ELEMENTS];
    mwi_polygons polygons;

    /* Made here. */
    uint32_t *face_starts;
    uint32_t *groups;
    double *normals;
    double *tangents;
} surface;

static mwi_fbx_array *values_of(surface *s, size_t index) {
    return &s->arrays[FIRST_ELEMENT_ARRAY + 2 * index];
}

static void choose_element(surface *s, size_t index, const element_rule *rule,
                           const mwi_fbx_record *record) {
    const mwi_fbx_text reference = mwi_fbx_field(s->tree, record, "ReferenceInformationType").text;
    mwi_fbx_array *arrays = values_of(s, index);
    arrays[0] = (mwi_fbx_array){.record = mwi_fbx_child(record, rule->values),
                                .whole = rule->components == 0};
    arrays[1] = (mwi_fbx_array){.whole = true};
    if (!mwi_fbx_is(reference, "Direct")) {
        arrays[1].record = mwi_fbx_child(record, rule->indices);
    }
    s->elements[index] =
        (element){rule, record, mwi_fbx_field(s->tree, record, "MappingInformationType").text};
}

static void choose_sets(surface *s, const element_rule *rule) {
    size_t count = 0;
    MWI_FBX_EACH (record, s->object->record) {
        if (!mwi_fbx_is_named(record, rule->record)) {
            continue;
        }
        if (count++ < MAX_SETS) {
            choose_element(s, s->element_count++, rule, record);
        } else {
            mwi_fbx_warn(s->job, s->tree, record, "attribute-dropped",
                         "sets of UVs or colours after the first %d were dropped", MAX_SETS);
        }
    }
}

static const mwi_fbx_record *nth_element(const surface *s, const element_rule *rule, uint32_t n) {
    MWI_FBX_EACH (record, s->object->record) {
        if (mwi_fbx_is_named(record, rule->record) && n-- == 0) {
            return record;
        }
    }
    return NULL;
}

/* Only what will be used is chosen, and so inflated. */
static void choose_arrays(surface *s, const mwi_fbx_mesh *mesh) {
    const mwi_fbx_record *record = s->object->record;
    const bool line = s->object->class == MWI_FBX_LINE;
    const bool has_normals = mwi_fbx_child(record, rules[NORMALS].record) != NULL;
    const bool tangents = has_normals && mesh->wants_tangents;
    const bool wanted[FIRST_SET] = {true,         tangents, tangents, mesh->material_count > 1,
                                    !has_normals, true};
    s->arrays[POINTS].record = mwi_fbx_child(record, line ? "Points" : "Vertices");
    s->arrays[CORNERS].record = mwi_fbx_child(record, line ? "PointsIndex" : "PolygonVertexIndex");
    s->arrays[EDGES].record = has_normals ? NULL : mwi_fbx_child(record, "Edges");
    s->arrays[CORNERS].whole = s->arrays[EDGES].whole = true;
    for (size_t i = 0; i < FIRST_SET; i++) {
        const uint32_t set = i == TANGENTS || i == BINORMALS ? s->tangent_set : 0;
        const mwi_fbx_record *found = wanted[i] ? nth_element(s, &rules[i], set) : NULL;
        if (found != NULL) {
            choose_element(s, i, &rules[i], found);
        }
    }
    s->element_count = FIRST_SET;
    choose_sets(s, &rules[FIRST_SET]);
    choose_sets(s, &rules[FIRST_SET + 1]);
}

static bool find_points(surface *s) {
    const mwi_fbx_array *points = &s->arrays[POINTS];
    if (points->count % 3 != 0) {
        return mwi_fbx_fail(s->job, s->tree, points->record->name,
                            "there are %zu numbers, which is not three for each point",
                            points->count);
    }
    s->polygons.points = points->numbers;
    s->polygons.point_count = points->count / 3;
    return true;
}

static bool check_used_points(const surface *s) {
    const mw_index bad = mwi_polygons_find_bad_point(s->job->ctx, &s->polygons);
    return bad == MW_NONE || mwi_fbx_fail(s->job, s->tree, s->arrays[POINTS].record->name,
                                          "point %u is not finite", bad);
}

/* The index that ends a face is stored with its bits flipped. */
static bool find_faces(surface *s) {
    const mwi_fbx_array *array = &s->arrays[CORNERS];
    uint32_t *corners = array->integers;
    size_t ends = 0;
    for (size_t i = 0; i < array->count; i++) {
        ends += corners[i] >> 31;
    }
    s->face_starts = mwi_alloc(s->job, ends + 2, sizeof(uint32_t));
    if (s->face_starts == NULL) {
        return false;
    }
    size_t faces = 0;
    s->face_starts[0] = 0;
    for (size_t i = 0; i < array->count; i++) {
        const uint32_t last = corners[i] >> 31;
        corners[i] ^= 0 - last;
        s->face_starts[faces + 1] = (uint32_t)i + 1;
        faces += last;
        if (corners[i] >= s->polygons.point_count) {
            return mwi_fbx_fail(s->job, s->tree, array->record->name,
                                "corner %zu is at point %u, which is out of range for %zu points",
                                i, corners[i], s->polygons.point_count);
        }
    }
    s->polygons.corners = corners;
    s->polygons.face_starts = s->face_starts;
    s->polygons.face_count = faces + (s->face_starts[faces] < array->count);
    return true;
}

/* Each run of a line becomes faces of two corners, and a mesh with no faces becomes its points. */
static bool convert_to_faces(surface *s) {
    mwi_fbx_array *array = &s->arrays[CORNERS];
    const bool points = array->count == 0;
    const size_t steps = points ? s->polygons.point_count : array->count - 1;
    uint32_t *corners = mwi_alloc(s->job, steps, 2 * sizeof *corners);
    size_t count = 0;
    for (uint32_t i = 0; corners != NULL && i < steps; i++) {
        if (points) {
            corners[count++] = ~i;
        } else if (array->integers[i] >> 31 == 0) {
            const uint32_t next = array->integers[i + 1];
            corners[count++] = array->integers[i];
            corners[count++] = next >> 31 != 0 ? next : ~next;
        }
    }
    mwi_fbx_free_arrays(s->job->ctx, array, 1);
    array->integers = corners;
    array->count = count;
    return corners != NULL;
}

/* False when the mapping is of no use for a vertex. Some exporters label per-point values as
 * per-corner. */
static bool find_scope(const surface *s, mwi_fbx_text mapping, size_t items, mwi_scope *scope) {
    const mwi_polygons *polygons = &s->polygons;
    if (mwi_fbx_is(mapping, "ByPolygonVertex")) {
        const bool misnamed =
            items < s->face_starts[polygons->face_count] && items == polygons->point_count;
        *scope = misnamed ? MWI_PER_POINT : MWI_PER_CORNER;
        return true;
    }
    if (mwi_fbx_is(mapping, "ByVertice") || mwi_fbx_is(mapping, "ByVertex") ||
        mwi_fbx_is(mapping, "ByControlPoint")) {
        *scope = MWI_PER_POINT;
        return true;
    }
    *scope = mwi_fbx_is(mapping, "ByPolygon") ? MWI_PER_FACE : MWI_PER_MESH;
    return *scope == MWI_PER_FACE || mwi_fbx_is(mapping, "AllSame");
}

static bool make_layer(surface *s, size_t index, mwi_layer *layer) {
    const element *own = &s->elements[index];
    const mwi_fbx_array *arrays = values_of(s, index);
    if (own->rule == NULL) {
        return false;
    }
    *layer = (mwi_layer){.attribute = own->rule->attribute,
                         .components = own->rule->components,
                         .values = arrays[0].numbers,
                         .value_count = arrays[0].count / own->rule->components,
                         .indices = arrays[1].count > 0 ? arrays[1].integers : NULL,
                         .index_count = arrays[1].count};
    const size_t items = layer->indices != NULL ? layer->index_count : layer->value_count;
    const bool usable = find_scope(s, own->mapping, items, &layer->scope) && layer->value_count > 0;
    const size_t needed[] = {s->face_starts[s->polygons.face_count], s->polygons.point_count,
                             s->polygons.face_count, 1};
    if (layer->value_count > 0 && (!usable || items < needed[layer->scope])) {
        mwi_fbx_warn(s->job, s->tree, own->record, "value-mended",
                     "%s has too few values or an unknown mapping, so defaults stand in",
                     own->rule->record);
    }
    layer->value_count = usable ? layer->value_count : 0;

    /* Materials count UV sets, so one that is empty keeps its place. */
    return usable || layer->attribute == MW_UV;
}

static void add_layer(surface *s, mwi_layer layer) {
    s->layers[s->polygons.layer_count++] = layer;
}

static mwi_layer layer_of_corners(const surface *s, mw_attribute attribute, const double *values) {
    return (mwi_layer){.attribute = attribute,
                       .components = attribute == MW_TANGENT ? 4 : 3,
                       .values = values,
                       .value_count = values != NULL ? s->face_starts[s->polygons.face_count] : 0};
}

static mwi_vec3 vector_at(const surface *s, const mwi_layer *layer, size_t face, size_t corner) {
    const double *value = mwi_layer_value(layer, &s->polygons, face, corner);
    return value != NULL ? mwi_vec3_load(value) : (mwi_vec3){0, 0, 0};
}

/* glTF has a sign where FBX has a binormal. */
static void add_tangents(surface *s, const mwi_layer *normals) {
    mwi_layer tangents;
    mwi_layer binormals;
    if (!make_layer(s, TANGENTS, &tangents) || !make_layer(s, BINORMALS, &binormals)) {
        return;
    }
    s->tangents = mwi_alloc(s->job, s->face_starts[s->polygons.face_count], 4 * sizeof(double));
    for (size_t face = 0; s->tangents != NULL && face < s->polygons.face_count; face++) {
        for (size_t corner = s->face_starts[face]; corner < s->face_starts[face + 1]; corner++) {
            const mwi_vec3 normal = vector_at(s, normals, face, corner);
            const mwi_vec3 tangent =
                mwi_unit_or(vector_at(s, &tangents, face, corner), mwi_perpendicular(normal));
            const double side =
                mwi_dot(mwi_cross(normal, tangent), vector_at(s, &binormals, face, corner));
            mwi_vec3_store(s->tangents + 4 * corner, tangent);
            s->tangents[4 * corner + 3] = side < 0 ? -1 : 1;
        }
    }
    add_layer(s, layer_of_corners(s, MW_TANGENT, s->tangents));
}

/* An edge is named by the corner that it starts from. */
static void smooth_by_edges(surface *s, const mwi_fbx_array *flags) {
    const mwi_fbx_array *edges = &s->arrays[EDGES];
    const size_t corners = s->face_starts[s->polygons.face_count];
    bool *smooth = mwi_alloc_zeroed(s->job, corners, sizeof *smooth);
    for (size_t i = 0; smooth != NULL && i < mwi_min(edges->count, flags->count); i++) {
        if (edges->integers[i] < corners) {
            smooth[edges->integers[i]] = flags->integers[i] != 0;
        }
    }
    if (smooth != NULL) {
        s->normals = mwi_polygons_smooth_normals(s->job, &s->polygons,
                                                 (mwi_smoothing){.smooth_edges = smooth});
    }
    mwi_free(s->job->ctx, smooth);
}

static void add_normals(surface *s) {
    const mwi_fbx_array *flags = values_of(s, SMOOTHING);
    const mwi_fbx_text mapping = s->elements[SMOOTHING].mapping;
    mwi_layer layer;
    if (make_layer(s, NORMALS, &layer)) {
        add_layer(s, layer);
        add_tangents(s, &layer);
    } else if (mwi_fbx_is(mapping, "ByEdge")) {
        smooth_by_edges(s, flags);
    } else if (mwi_fbx_is(mapping, "ByPolygon") && flags->count >= s->polygons.face_count) {
        s->normals = mwi_polygons_smooth_normals(s->job, &s->polygons,
                                                 (mwi_smoothing){.face_masks = flags->integers});
    }
    if (s->normals != NULL) {
        add_layer(s, layer_of_corners(s, MW_NORMAL, s->normals));
    }
}

/* Faces are grouped by material. Holes get a last group of their own, whose number is returned. */
static uint32_t add_groups(surface *s, size_t material_count) {
    const mwi_fbx_array *slots = values_of(s, MATERIALS);
    const mwi_fbx_array *holes = values_of(s, HOLES);
    const bool by_face = mwi_fbx_is(s->elements[MATERIALS].mapping, "ByPolygon");
    const size_t hole_flags =
        mwi_fbx_is(s->elements[HOLES].mapping, "ByPolygon") ? holes->count : 0;
    const uint32_t hole_group = slots->count > 0 ? (uint32_t)material_count : 1;
    if (slots->count + hole_flags > 0) {
        s->groups = mwi_alloc(s->job, s->polygons.face_count, sizeof(uint32_t));
    }
    for (size_t face = 0; s->groups != NULL && face < s->polygons.face_count; face++) {
        const uint32_t slot =
            slots->count > 0 ? slots->integers[by_face ? mwi_min(face, slots->count - 1) : 0] : 0;
        s->groups[face] = slot < material_count ? slot : 0;
        if (face < hole_flags && holes->integers[face] != 0) {
            s->groups[face] = hole_group;
        }
    }
    s->polygons.face_groups = s->groups;
    s->polygons.group_count = hole_group + (hole_flags > 0);
    return hole_group;
}

static void drop_last_group(const surface *s, mwi_submeshes *pieces, uint32_t group) {
    while (pieces->count > 0 && pieces->items[pieces->count - 1].group == group) {
        const mwi_submesh *piece = &pieces->items[--pieces->count];
        mw_mesh_release(piece->mesh);
        mwi_free(s->job->ctx, piece->points);
    }
}

/* Most colours were bytes, and a lookup table saves a pow() call for each channel. */
static void decode_srgb(const mwi_fbx_array *colors) {
    double levels[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < colors->count; i++) {
        double *value = &colors->numbers[i];
        if (i % 4 == MWI_ALPHA || !isfinite(*value)) {
            continue;
        }
        const double scaled = mwi_clamp(*value, 0, 1) * UINT8_MAX;
        const uint8_t level = (uint8_t)(scaled + 0.5);
        if (fabs(scaled - level) > 1e-4) {
            *value = mwi_srgb_to_linear(*value);
            continue;
        }
        if (level > 0 && levels[level] == 0) {
            levels[level] = mwi_srgb_to_linear((double)level / UINT8_MAX);
        }
        *value = levels[level];
    }
}

static void add_sets(surface *s) {
    for (size_t i = FIRST_SET; i < s->element_count; i++) {
        mwi_layer layer;
        if (!make_layer(s, i, &layer)) {
            continue;
        }
        if (layer.attribute == MW_COLOR && mwi_fbx_which_blender(s->tree) != MWI_FBX_NOT_BLENDER) {
            decode_srgb(values_of(s, i));
        }
        add_layer(s, layer);
    }
}

static void warn_of_subdivision(const surface *s) {
    const mwi_fbx_record *record = s->object->record;
    if (mwi_fbx_field(s->tree, record, "Smoothness").number > 0 &&
        mwi_fbx_field(s->tree, record, "RenderDivisionLevels").number > 0) {
        mwi_fbx_warn(s->job, s->tree, record, "feature-dropped",
                     "a mesh is a subdivision surface, and only its cage was kept; apply the "
                     "subdivision before exporting");
    }
}

static bool build(surface *s, mwi_fbx_mesh *mesh) {
    const bool needs_faces = s->object->class == MWI_FBX_LINE || s->arrays[CORNERS].count == 0;
    if (!find_points(s) || (needs_faces && !convert_to_faces(s)) || !find_faces(s) ||
        !check_used_points(s)) {
        return false;
    }
    mesh->point_count = s->polygons.point_count;
    add_normals(s);
    add_sets(s);
    warn_of_subdivision(s);
    const uint32_t hole_group = add_groups(s, mesh->material_count);
    if (!mwi_ok(s->job) || !mwi_polygons_build(s->job, &s->polygons, &mesh->pieces)) {
        return false;
    }
    drop_last_group(s, &mesh->pieces, hole_group);
    return true;
}

/* Each UV set has tangents of its own. */
static uint32_t find_tangent_set(const mwi_fbx_importer *im, const mwi_fbx_mesh *mesh) {
    MWI_FBX_EACH_SOURCE (link, im->nodes.items[mesh->first_instance].object, MWI_FBX_MATERIAL) {
        const mw_texture_slot *slot = mw_material_slot(
            &im->scene->materials.items[link->source->made], NULL, "normalTexture");
        if (slot != NULL) {
            return slot->uv_set;
        }
    }
    return 0;
}

bool mwi_fbx_build_surface(mwi_job *job, const mwi_fbx_importer *im, mwi_fbx_mesh *mesh) {
    surface s = {.job = job, .tree = &im->tree, .object = mesh->object};
    s.polygons = (mwi_polygons){.layers = s.layers, .matrix = mesh->matrix, .v_up = true};
    s.tangent_set = find_tangent_set(im, mesh);
    choose_arrays(&s, mesh);
    const size_t array_count = FIRST_ELEMENT_ARRAY + 2 * s.element_count;
    const bool built = mwi_fbx_read_arrays(job, s.tree, s.arrays, array_count) && build(&s, mesh);
    mwi_fbx_free_arrays(job->ctx, s.arrays, array_count);
    void *const blocks[] = {s.face_starts, s.groups, s.normals, s.tangents};
    for (size_t i = 0; i < MWI_COUNT(blocks); i++) {
        mwi_free(job->ctx, blocks[i]);
    }
    return built;
}

uint32_t mwi_fbx_uv_set_named(const mwi_fbx_importer *im, const mwi_fbx_mesh *mesh,
                              mwi_fbx_text name) {
    uint32_t set = 0;
    MWI_FBX_EACH (record, mesh->object->record) {
        if (!mwi_fbx_is_named(record, rules[FIRST_SET].record)) {
            continue;
        }
        if (set < MAX_SETS && mwi_fbx_same(mwi_fbx_field(&im->tree, record, "Name").text, name)) {
            return set;
        }
        set++;
    }
    return 0;
}
