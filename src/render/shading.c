#include "render/shading.h"

#include "render/lighting.h"

/* A place on a facet: its corners' weights, and how those change from pixel to pixel. */
typedef struct place {
    const mwi_facet *facet;
    const mwi_paint *paint;
    const mwi_shape *shape;
    double weights[3];
    double across[3];
    double down[3];
} place;

static const mwi_rgba warning_color = {1, 0.03F, 0.35F, 1};

/* Glass keeps this much of its colour, so that it can be seen. */
static const float glass_opacity = 0.22F;

/* Rounding lets a sample fall just outside its triangle, so the weights are held within it. */
static inline void locate(place *at, const mwi_facet *facet, double x, double y) {
    const mwi_vec3 *planes = facet->planes;
    at->facet = facet;
    at->paint = facet->element.draw->paint;
    at->shape = facet->element.draw->shape;
    double total = 0;
    for (size_t k = 0; k < 3; k++) {
        at->weights[k] = mwi_greater(planes[k].x * x + planes[k].y * y + planes[k].z, 0);
        total += at->weights[k];
    }
    if (!isnormal(total)) {
        at->weights[0] = total = 1;
        at->weights[1] = at->weights[2] = 0;
    }
    const double inverse = 1 / total;
    const mwi_vec3 slope = mwi_add(planes[0], mwi_add(planes[1], planes[2]));
    for (size_t k = 0; k < 3; k++) {
        at->weights[k] *= inverse;
        at->across[k] = (planes[k].x - at->weights[k] * slope.x) * inverse;
        at->down[k] = (planes[k].y - at->weights[k] * slope.y) * inverse;
    }
}

/* One component of an array that has `stride` numbers for each vertex. */
static inline double blend(const place *at, const double weights[3], const double *values,
                           size_t stride) {
    const uint32_t *corners = at->facet->element.corners;
    return weights[0] * values[stride * corners[0]] + weights[1] * values[stride * corners[1]] +
           weights[2] * values[stride * corners[2]];
}

static inline mwi_vec3 blend_vectors(const place *at, const mw_view *vectors) {
    mwi_vec3 sum = {0, 0, 0};
    for (size_t k = 0; k < 3; k++) {
        const mwi_vec3 own = mwi_vector_of(vectors, at->facet->element.corners[k]);
        sum = mwi_add_scaled(sum, own, at->weights[k]);
    }
    return sum;
}

/* UVs weighed by corner, then turned and scaled as the map has it. */
static void blend_uvs(const place *at, const mwi_paint_map *map, const double weights[3],
                      double out[2]) {
    const double *uvs = at->shape->uvs[map->uv_set];
    const double u = blend(at, weights, uvs, 2);
    const double v = blend(at, weights, uvs + 1, 2);
    out[0] = map->axes[0][0] * u + map->axes[1][0] * v;
    out[1] = map->axes[0][1] * u + map->axes[1][1] * v;
}

static inline bool has_map(const place *at, mwi_map_role role) {
    return mwi_shape_uvs(at->shape, &at->paint->maps[role]) != NULL;
}

static mwi_rgba read_map(const place *at, mwi_map_role role) {
    const mwi_paint_map *map = &at->paint->maps[role];
    mwi_footprint footprint;
    blend_uvs(at, map, at->weights, footprint.at);
    blend_uvs(at, map, at->across, footprint.across);
    blend_uvs(at, map, at->down, footprint.down);
    footprint.at[0] += map->axes[2][0];
    footprint.at[1] += map->axes[2][1];
    return mwi_mipmap_read(map->mipmap, &map->filter, &footprint);
}

static inline mwi_rgba map_or_white(const place *at, mwi_map_role role) {
    return has_map(at, role) ? read_map(at, role) : mwi_rgba_grey(1);
}

/* Blue, cyan, green, yellow and red, as weight painting has it everywhere. */
static mwi_rgba heat_color(double weight) {
    static const mwi_rgba stops[] = {{0.02F, 0.04F, 0.4F, 1},
                                     {0, 0.55F, 0.7F, 1},
                                     {0.02F, 0.7F, 0.02F, 1},
                                     {0.9F, 0.8F, 0, 1},
                                     {0.9F, 0.01F, 0.01F, 1}};
    const size_t spans = MWI_COUNT(stops) - 1;
    const float along = mwi_saturate((float)weight) * (float)spans;
    const size_t span = mwi_min((size_t)along, spans - 1);
    return mwi_rgba_mix(stops[span], stops[span + 1], along - (float)span);
}

static mwi_rgba base_color(const place *at) {
    const mwi_shape *shape = at->shape;
    if (at->paint->tint == MWI_TINT_WEIGHTS) {
        return heat_color(blend(at, at->weights, shape->weights, 1));
    }
    mwi_rgba color = at->paint->base * map_or_white(at, MWI_MAP_BASE);
    const size_t components = at->paint->tint == MWI_TINT_COLORS ? shape->color_components : 0;
    for (size_t k = 0; k < components; k++) {
        color[k] *= mwi_saturate((float)blend(at, at->weights, shape->colors + k, components));
    }
    return color;
}

float mwi_facet_alpha(const mwi_facet *facet, double x, double y) {
    place at;
    locate(&at, facet, x, y);
    return base_color(&at)[3];
}

/* The directions in which a triangle's map runs to the right and up, which is against V. */
static void axes_from_uvs(const place *at, mwi_vec3 normal, mwi_vec3 axes[2]) {
    static const double first_side[3] = {-1, 1, 0};
    static const double second_side[3] = {-1, 0, 1};
    double first[2];
    double second[2];
    blend_uvs(at, &at->paint->maps[MWI_MAP_NORMAL], first_side, first);
    blend_uvs(at, &at->paint->maps[MWI_MAP_NORMAL], second_side, second);
    const mwi_vec3 *points = at->facet->element.points;
    const mwi_vec3 a = mwi_sub(points[1], points[0]);
    const mwi_vec3 b = mwi_sub(points[2], points[0]);
    const double sign = first[0] * second[1] < first[1] * second[0] ? -1 : 1;
    axes[0] = mwi_sub(mwi_scale(a, second[1]), mwi_scale(b, first[1]));
    axes[1] = mwi_sub(mwi_scale(a, second[0]), mwi_scale(b, first[0]));
    for (size_t k = 0; k < 2; k++) {
        const mwi_vec3 flat = mwi_add_scaled(axes[k], normal, -mwi_dot(axes[k], normal));
        axes[k] = mwi_scale(mwi_unit(flat), sign);
    }
}

static void axes_from_tangents(const place *at, mwi_vec3 normal, mwi_vec3 axes[2]) {
    const mwi_draw *draw = at->facet->element.draw;
    const double *tangents = at->shape->vertices.tangents;
    const bool flipped = (blend(at, at->weights, tangents + 3, 4) < 0) != draw->mirrored;
    const mw_view view = mw_view_make(tangents, MW_F64, 4, draw->mesh->vertex_count);
    axes[0] = mwi_unit(mwi_matrix_vector(&draw->matrix, blend_vectors(at, &view)));
    axes[1] = mwi_scale(mwi_cross(normal, axes[0]), flipped ? -1 : 1);
}

static mwi_vec3 bend_normal(const place *at, mwi_vec3 normal) {
    mwi_vec3 axes[2];
    (at->shape->vertices.tangents != NULL ? axes_from_tangents : axes_from_uvs)(at, normal, axes);
    const mwi_rgba lean = read_map(at, MWI_MAP_NORMAL) * 2 - 1;
    const float strength = at->paint->maps[MWI_MAP_NORMAL].strength;
    mwi_vec3 bent = mwi_scale(normal, (double)lean[2]);
    for (size_t k = 0; k < 2; k++) {
        bent = mwi_add_scaled(bent, axes[k], (double)(lean[k] * strength));
    }
    return mwi_unit_or(bent, normal);
}

/* Of the side that is seen. Where the mesh has none, the triangle is flat. */
static mwi_vec3 normal_at(const place *at, mwi_vec3 to_eye) {
    const mwi_element *element = &at->facet->element;
    const mw_view *normals = &at->shape->normals;
    mwi_vec3 normal = {0, 0, 0};
    if (normals->count > 0) {
        normal = mwi_matrix_vector(&element->draw->for_normals, blend_vectors(at, normals));
    }
    if (!(mwi_dot(normal, normal) > 0)) {
        normal = mwi_triangle_cross(element->points[0], element->points[1], element->points[2]);
        normal = element->draw->mirrored ? mwi_negate(normal) : normal;
    }
    normal = mwi_unit_or(normal, to_eye);
    if (has_map(at, MWI_MAP_NORMAL)) {
        normal = bend_normal(at, normal);
    }
    const bool turned =
        element->draw->corner_count == 3 ? at->facet->back : mwi_dot(normal, to_eye) < 0;
    return turned ? mwi_negate(normal) : normal;
}

static mwi_vec3 direction_to_eye(const place *at, const mwi_camera *camera) {
    const mwi_vec3 back = {0, 0, 1};
    if (camera->viewport.parallel) {
        return back;
    }
    mwi_vec3 sum = {0, 0, 0};
    for (size_t k = 0; k < 3; k++) {
        sum = mwi_add_scaled(sum, at->facet->element.points[k], -at->weights[k]);
    }
    return mwi_unit_or(sum, back);
}

/* Fills in how the point reflects. Returns the share of it that is not metal. */
static float read_finish(const place *at, mwi_rgba base, mwi_lit_point *point) {
    const mwi_paint *paint = at->paint;
    const float occluded = 1 - map_or_white(at, MWI_MAP_OCCLUSION)[0];
    point->occlusion = 1 - paint->maps[MWI_MAP_OCCLUSION].strength * occluded;
    if (paint->glossy) {
        const mwi_rgba map = map_or_white(at, MWI_MAP_SPECULAR_GLOSS);
        point->reflectance = paint->reflectance * map;
        point->diffuse = base * (1 - mwi_rgba_brightest(point->reflectance));
        point->roughness = 1 - (1 - paint->roughness) * map[3];
        return 1;
    }
    const mwi_rgba map = map_or_white(at, MWI_MAP_METAL_ROUGH);
    const float metallic = paint->metallic * map[2];
    point->reflectance = mwi_rgba_mix(paint->reflectance, base, metallic);
    point->diffuse = base * (1 - metallic);
    point->roughness = paint->roughness * map[1];
    return 1 - metallic;
}

static mwi_rgba lit_color(const place *at, mwi_rgba base, mwi_lit_point *point) {
    const mwi_paint *paint = at->paint;
    const float not_metal = read_finish(at, base, point);
    const float clear =
        paint->transmission * map_or_white(at, MWI_MAP_TRANSMISSION)[0] * (1 - glass_opacity);

    /* What tinted glass holds back is shown as its own colour. */
    const float passed = clear * (0.5F + 0.5F * mwi_rgba_darkest(base));
    point->diffuse *= 1 - passed;
    const mwi_rgba glow = paint->emissive * map_or_white(at, MWI_MAP_EMISSIVE);
    const mwi_rgba color = mwi_tone_map(mwi_light_point(point) + glow);
    const float opacity = 1 - passed * not_metal;
    const float peak = mwi_rgba_brightest(color);
    return mwi_rgba_with_alpha(color, opacity > peak ? opacity : peak);
}

static mwi_rgba marked_color(mwi_lit_point *point) {
    point->diffuse = warning_color;
    point->reflectance = mwi_rgba_grey(0.04F);
    point->roughness = 1;
    point->occlusion = 1;
    return mwi_rgba_with_alpha(mwi_tone_map(mwi_light_point(point)), 1);
}

mwi_rgba mwi_facet_shade(const mwi_facet *facet, const mwi_camera *camera, bool marks_backs,
                         double x, double y) {
    place at;
    locate(&at, facet, x, y);
    const mwi_rgba base = base_color(&at);
    const bool marked = marks_backs && facet->back;

    /* glTF leaves lines and points unlit unless they have normals. */
    const bool has_normal = facet->element.draw->corner_count == 3 || at.shape->normals.count > 0;
    mwi_rgba color = mwi_rgba_with_alpha(base, 1);
    if (marked || (has_normal && !at.paint->unlit)) {
        mwi_lit_point point;
        point.to_eye = direction_to_eye(&at, camera);
        point.normal = normal_at(&at, point.to_eye);
        color = marked ? marked_color(&point) : lit_color(&at, base, &point);
    }
    for (size_t k = 0; k < 4; k++) {
        color[k] = mwi_saturate(color[k]);
    }
    return at.paint->alpha_mode == MW_ALPHA_BLEND ? color * mwi_saturate(base[3]) : color;
}
