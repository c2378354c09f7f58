/* A part as a Mesh or as Points, with a value of each primvar for each vertex. */
#include "formats/usd/write/exporter.h"

#include "math/bounds.h"
#include "scene/slots.h"

#include <float.h>

#define FAR_FROM_ORIGIN 16 /* times a mesh's size, which costs a float four bits */

/* How a stream becomes a primvar. Its first components are written, as many as the type has. */
typedef struct conversion {
    mwi_usdw_type type;
    mwi_element_editor *edit;
    const void *data;
} conversion;

bool mwi_usdw_accept_part(mwi_usdw_exporter *ex, const mw_geometry *geometry, const mw_part *part) {
    const mw_mesh *mesh = part->mesh;
    if (mwi_mesh_primitive_size(mesh) == 2) {
        mwi_warn(ex->job, "not-a-surface",
                 "the lines of \"%s\" are left out: ARKit allows no curves",
                 mwi_name_or_empty(geometry->name));
        return false;
    }
    if (mesh->vertex_count > INT32_MAX) {
        return mwi_fail(ex->job, MW_ERROR_LIMIT, "\"%s\" has more vertices than USD can number",
                        mwi_name_or_empty(geometry->name));
    }
    return mwi_mesh_primitive_count(mesh) > 0 && mwi_mesh_array(mesh, MW_POSITION, 0) != NULL;
}

mwi_vec3 mwi_usdw_mesh_origin(const mw_mesh *mesh) {
    const mw_array *positions = mwi_mesh_array(mesh, MW_POSITION, 0);
    if (positions == NULL || positions->view.type != MW_F64) {
        return (mwi_vec3){0, 0, 0};
    }
    const mw_bounds bounds = mw_mesh_bounds(mesh);
    const mwi_vec3 centre = mwi_bounds_centre(&bounds);
    const bool is_far = mwi_length(centre) > FAR_FROM_ORIGIN * mwi_length(mwi_bounds_size(&bounds));
    return is_far ? centre : (mwi_vec3){0, 0, 0};
}

static const void *convert(mwi_usdw_exporter *ex, const mw_view *view, const conversion *how) {
    const size_t width = mwi_usdw_types[how->type].width;
    if (how->edit == NULL && view->type == MW_F32 && mwi_view_is_packed(view)) {
        return view->data;
    }
    float *floats = mwi_usdw_alloc(ex->document, view->count, width * sizeof *floats);
    float *out = floats;
    for (size_t first = 0; floats != NULL && first < view->count; first += MWI_BLOCK) {
        double block[MWI_BLOCK * 4];
        const size_t count = mwi_min(MWI_BLOCK, view->count - first);
        mwi_view_read(ex->job->ctx, view, first, count, block);
        if (how->edit != NULL) {
            how->edit(how->data, block, count, view->components);
        }
        for (size_t i = 0; i < count; i++) {
            for (size_t k = 0; k < width; k++) {
                const double value = block[i * view->components + k];
                *out++ = (float)mwi_clamp(value, (double)-FLT_MAX, (double)FLT_MAX);
            }
        }
    }
    return floats;
}

static void add_primvar(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const char *name,
                        const mw_array *array, conversion how) {
    const void *values = convert(ex, &array->view, &how);
    mwi_usdw_add_attribute(ex->document, prim, name, how.type, values, array->view.count)
        ->property.interpolation = "vertex";
}

static void shift_points(const void *origin, double *values, size_t count, size_t components) {
    for (size_t i = 0; i < count * components; i += components) {
        mwi_vec3_store(values + i, mwi_sub(mwi_vec3_load(values + i), *(const mwi_vec3 *)origin));
    }
}

static void add_points(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const mw_mesh *mesh) {
    const mwi_vec3 origin = mwi_usdw_mesh_origin(mesh);
    const conversion how = {MWI_USDW_POINT, mwi_length(origin) > 0 ? shift_points : NULL, &origin};
    const void *points = convert(ex, &mwi_mesh_array(mesh, MW_POSITION, 0)->view, &how);
    mwi_usdw_add_attribute(ex->document, prim, "points", how.type, points, mesh->vertex_count);

    mw_bounds bounds = mw_mesh_bounds(mesh);
    if (mesh->topology == MW_POINTS) {
        /* Unstated, a point is a metre wide. This is about the spacing of points on a surface. */
        const double width =
            mwi_length(mwi_bounds_size(&bounds)) / sqrt((double)mwi_max(mesh->vertex_count, 10000));
        const void *widths = mwi_usdw_store(ex->document, MWI_USDW_FLOAT, &width, 1);
        mwi_usdw_add_attribute(ex->document, prim, "widths", MWI_USDW_FLOAT, widths, 1)
            ->property.interpolation = "constant";
        mwi_bounds_grow(&bounds, width / 2);
    }
    double corners[6];
    mwi_vec3_store(corners, mwi_sub(mwi_vec3_load(bounds.low), origin));
    mwi_vec3_store(corners + 3, mwi_sub(mwi_vec3_load(bounds.high), origin));
    const void *extent = mwi_usdw_store(ex->document, MWI_USDW_FLOAT3, corners, 2);
    mwi_usdw_add_attribute(ex->document, prim, "extent", MWI_USDW_FLOAT3, extent, 2);
}

static bool uses_all_vertices(mwi_job *job, const mw_mesh *mesh, const uint32_t *corners,
                              size_t count) {
    uint8_t *used = mwi_alloc_zeroed(job, mesh->vertex_count, 1);
    for (size_t i = 0; used != NULL && i < count; i++) {
        used[corners[i]] = 1;
    }
    const bool all = used == NULL || memchr(used, 0, mesh->vertex_count) == NULL;
    mwi_free(job->ctx, used);
    return all;
}

/* Parts may share one buffer of vertices, which each prim would otherwise repeat. */
static void add_faces(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, mw_part *part, bool reversed) {
    mwi_usdw_document *document = ex->document;
    const size_t count = mw_mesh_triangle_count(part->mesh);
    uint32_t *sizes = mwi_usdw_alloc(document, count, sizeof *sizes);
    uint32_t *corners = mwi_usdw_alloc(document, count, 3 * sizeof *corners);
    if (sizes == NULL || corners == NULL) {
        return;
    }
    mw_mesh_read_triangles(part->mesh, corners);
    if (!uses_all_vertices(ex->job, part->mesh, corners, 3 * count) &&
        mwi_mesh_drop_unused(ex->job, &part->mesh)) {
        mw_mesh_read_triangles(part->mesh, corners);
    }
    for (size_t i = 0; i < count; i++) {
        sizes[i] = 3;
        if (reversed) {
            const uint32_t second = corners[3 * i + 1];
            corners[3 * i + 1] = corners[3 * i + 2];
            corners[3 * i + 2] = second;
        }
    }
    mwi_usdw_add_attribute(document, prim, "faceVertexCounts", MWI_USDW_INT, sizes, count);
    mwi_usdw_add_attribute(document, prim, "faceVertexIndices", MWI_USDW_INT, corners, 3 * count);
    mwi_usdw_make_uniform(
        mwi_usdw_add_text(document, prim, "subdivisionScheme", MWI_USDW_TOKEN, "none"));
}

static void make_unit(const void *unused, double *values, size_t count, size_t components) {
    (void)unused;
    for (size_t i = 0; i < count * components; i += components) {
        mwi_vec3_store(values + i, mwi_unit(mwi_vec3_load(values + i)));
    }
}

/* USD's origin is the image's bottom left. `slot` may be NULL. */
static void map_uvs(const void *slot, double *values, size_t count, size_t components) {
    if (slot != NULL) {
        mwi_slot_transform_uvs(slot, values, count);
    }
    for (size_t i = 1; i < count * components; i += components) {
        values[i] = 1 - values[i];
    }
}

static void add_uv_set(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, size_t index,
                       const mw_array *uvs, const mw_texture_slot *slot) {
    if (uvs != NULL) {
        add_primvar(ex, prim,
                    mwi_usdw_format(ex->document, "primvars:%s", mwi_usdw_uv_name(ex, index)), uvs,
                    (conversion){MWI_USDW_UV, map_uvs, slot});
    }
}

/* What the textures read, and then the sets that none does. */
static void add_uvs(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const mw_mesh *mesh,
                    const mw_material *material) {
    const mwi_usdw_mappings mappings = mwi_usdw_find_mappings(material);
    size_t count = 0;
    for (; count < mappings.count; count++) {
        const mw_texture_slot *slot = mappings.slots[count];
        add_uv_set(ex, prim, count, mwi_mesh_array(mesh, MW_UV, mwi_slot_uv_set(slot)), slot);
    }
    for (uint32_t set = 0; set < mw_mesh_attribute_count(mesh, MW_UV); set++) {
        bool is_read = false;
        for (size_t i = 0; i < mappings.count; i++) {
            is_read |= mwi_slot_uv_set(mappings.slots[i]) == set;
        }
        if (!is_read) {
            add_uv_set(ex, prim, count++, mwi_mesh_array(mesh, MW_UV, set), NULL);
        }
    }
}

/* Colours with no alpha give up their red for it. */
static void multiply_opacity(const void *factors, double *values, size_t count, size_t components) {
    for (size_t i = 0; i < count * components; i += components) {
        values[i] = ((const double *)factors)[3] * (components == 4 ? values[i + 3] : 1);
    }
}

static void multiply_color(const void *factors, double *values, size_t count, size_t components) {
    for (size_t i = 0; i < count * components; i++) {
        values[i] *= ((const double *)factors)[i % components];
    }
}

/* `colors` may be NULL. */
static mwi_usdw_tint find_tint(const mw_context *ctx, const mw_array *colors) {
    mwi_usdw_tint tint = {.color = {1, 1, 1, 1}};
    const mw_view view = mw_array_view(colors);
    for (size_t i = 1; i < view.count && !tint.varies; i++) {
        tint.varies = memcmp(view.data, mwi_view_at(&view, i), mwi_view_element_size(&view)) != 0;
    }
    if (view.count > 0 && !tint.varies) {
        mwi_view_read(ctx, &view, 0, 1, tint.color);
    }
    return tint;
}

/* A shader cannot multiply, so the base colour's factor is baked in. */
static void add_colors(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const mw_array *colors,
                       const mw_material *material) {
    static const double white[4] = {1, 1, 1, 1};
    const double *factors = material != NULL ? material->base_color : white;
    add_primvar(ex, prim, "primvars:displayColor", colors,
                (conversion){MWI_USDW_COLOR, multiply_color, factors});
    if (material != NULL && material->alpha_mode != MW_ALPHA_OPAQUE) {
        add_primvar(ex, prim, "primvars:displayOpacity", colors,
                    (conversion){MWI_USDW_FLOAT, multiply_opacity, factors});
    }
}

/* Tangents are not counted: USD's viewers derive their own. */
static void warn_of_other_streams(mwi_job *job, const mw_mesh *mesh, const char *name) {
    const uint32_t shares = mwi_mesh_dual_share_set(mesh) != MW_NONE;
    if (mw_mesh_attribute_count(mesh, MW_COLOR) > 1 ||
        mw_mesh_attribute_count(mesh, MW_CUSTOM) > shares) {
        mwi_warn(job, "attribute-dropped",
                 "the custom attributes and further colour sets of \"%s\" are not written to USD",
                 mwi_name_or_empty(name));
    }
}

mwi_usdw_spec *mwi_usdw_add_part(mwi_usdw_exporter *ex, mwi_usdw_spec *parent, const char *name,
                                 mw_part *part, bool reversed) {
    const bool is_cloud = part->mesh->topology == MW_POINTS;
    mwi_usdw_spec *prim =
        mwi_usdw_add_prim(ex->document, parent, is_cloud ? "Points" : "Mesh", name);
    if (is_cloud) {
        mwi_mesh_drop_unused(ex->job, &part->mesh);
    } else {
        add_faces(ex, prim, part, reversed);
    }
    const mw_mesh *mesh = part->mesh;
    const mw_material *material = mw_scene_material(ex->scene, part->material);
    const mw_array *normals = mwi_mesh_array(mesh, MW_NORMAL, 0);
    const mw_array *colors = mwi_mesh_array(mesh, MW_COLOR, 0);
    const mwi_usdw_tint tint = find_tint(ex->job->ctx, colors);
    add_points(ex, prim, mesh);
    if (normals != NULL) {
        mwi_element_editor *edit = mwi_type_is_float(normals->view.type) ? NULL : make_unit;
        add_primvar(ex, prim, "normals", normals, (conversion){MWI_USDW_NORMAL, edit, NULL});
    }
    add_uvs(ex, prim, mesh, material);
    if (tint.varies) {
        add_colors(ex, prim, colors, material);
    }
    if (material != NULL && material->double_sided) {
        mwi_usdw_make_uniform(
            mwi_usdw_add_numbers(ex->document, prim, "doubleSided", MWI_USDW_BOOL, &(double){1}));
    }
    mwi_usdw_bind_material(ex, prim, part->material, &tint);
    warn_of_other_streams(ex->job, mesh, name);
    return prim;
}
