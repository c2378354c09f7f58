/* Shading with glTF 2.0's metallic-roughness BRDF (its appendix B), under three directional lights
 * and a hemisphere light that move with the camera. docs/render.md lists the lights. */
#include "render/primitive.h"

#include "base/memory.h"

/* A point of a surface. Directions are unit, and in the camera's frame. */
typedef struct mwi_lit_point {
    mwi_vec3 normal;
    mwi_vec3 to_eye;
    mwi_rgba diffuse;
    mwi_rgba reflectance; /* F0 */
    float roughness;
    float occlusion; /* the fraction of ambient light that arrives */
} mwi_lit_point;

typedef struct directional_light {
    float direction[3]; /* towards the light */
    float strength;     /* the light that a white, matte surface returns when it faces the light */
} directional_light;

static const directional_light lights[] = {
    {{-6.0F / 11, 6.0F / 11, 7.0F / 11}, 0.74F}, /* key */
    {{12.0F / 13, 0, 5.0F / 13}, 0.14F},         /* fill */
    {{2.0F / 7, 3.0F / 7, -6.0F / 7}, 0.35F},    /* rim */
};

static const float sky = 0.52F;
static const float ground = 0.12F;

/* A minimum roughness stands in for the lights' size, so that mirrors have highlights and those do
 * not alias. */
static const float min_alpha = 0.07F;

static float fifth_power(float x) {
    return x * x * x * x * x;
}

static float towards(const directional_light *source, mwi_vec3 v) {
    const float *d = source->direction;
    return d[0] * (float)v.x + d[1] * (float)v.y + d[2] * (float)v.z;
}

/* GGX with the height-correlated Smith term, times pi. */
static float specular_ggx(float alpha, float n_dot_l, float n_dot_v, float n_dot_h) {
    const float squared = alpha * alpha;
    const float spread = n_dot_h * n_dot_h * (squared - 1) + 1;
    const float masking = n_dot_l * sqrtf(squared + (1 - squared) * n_dot_v * n_dot_v) +
                          n_dot_v * sqrtf(squared + (1 - squared) * n_dot_l * n_dot_l);
    return squared / (2 * masking * spread * spread);
}

/* Multiple scattering between microfacets, relative to single scattering, from a fit to GGX's
 * albedo. This energy compensation (Turquin, 2019) keeps rough metals from going dark. */
static float multiple_scattering(float alpha, float n_dot_v) {
    return alpha * alpha * (0.3F + 1.9F * n_dot_v);
}

static mwi_rgba direct_light(const directional_light *source, const mwi_lit_point *point,
                             float alpha, float n_dot_v) {
    const float n_dot_l = towards(source, point->normal);
    const float l_dot_v = towards(source, point->to_eye);
    if (!(n_dot_l > 1e-6F && l_dot_v > -0.9999F)) {
        return (mwi_rgba){0};
    }
    const float v_dot_h = sqrtf((1 + l_dot_v) / 2);

    /* A normal map can turn a point away from the eye, which `n_dot_v` does not show. */
    const float facing = (float)mwi_dot(point->normal, point->to_eye);
    const float n_dot_h = mwi_saturate((n_dot_l + facing) / (2 * v_dot_h));
    const mwi_rgba fresnel =
        mwi_rgba_mix(point->reflectance, mwi_rgba_grey(1), fifth_power(1 - v_dot_h));
    const mwi_rgba gain = 1 + point->reflectance * multiple_scattering(alpha, n_dot_v);
    const mwi_rgba mirrored = fresnel * gain * specular_ggx(alpha, n_dot_l, n_dot_v, n_dot_h);
    return (point->diffuse * (1 - fresnel) + mirrored) * (source->strength * n_dot_l);
}

/* The environment's light in a direction whose height is from -1 to 1. A blur of 1 gives the exact
 * diffuse irradiance, and 0 a sharp horizon. */
static float environment(float height, float blur) {
    const float squared = height * height;
    const float side = height / sqrtf(squared + blur * blur * mwi_saturate(1 - squared));
    return (sky + ground) / 2 + (sky - ground) / 2 * side;
}

/* The specular albedo under uniform light. Roughness reduces the Fresnel gain at grazing angles. */
static mwi_rgba specular_albedo(const mwi_lit_point *point, float alpha, float n_dot_v) {
    const float smooth = 1 - point->roughness;
    const float grazing = fifth_power(1 - n_dot_v);
    const float sheen = smooth * (grazing < smooth * smooth ? grazing : smooth * smooth);
    const float scattered = multiple_scattering(alpha, n_dot_v);
    const mwi_rgba fresnel = mwi_rgba_mix(point->reflectance, mwi_rgba_grey(1), sheen);
    return fresnel * (1 + point->reflectance * scattered) / (1 + scattered);
}

/* The radiance towards the eye. Its alpha is undefined. */
static mwi_rgba light_point(const mwi_lit_point *point) {
    const float n_dot_v = mwi_saturate((float)mwi_dot(point->normal, point->to_eye));
    const float squared = point->roughness * point->roughness;
    const float alpha = squared > min_alpha ? squared : min_alpha;

    const float up = (float)point->normal.y;
    const float mirrored_up = 2 * n_dot_v * up - (float)point->to_eye.y;
    const float lobe_up = mirrored_up + (up - mirrored_up) * squared * squared;
    const mwi_rgba mirrored = specular_albedo(point, alpha, n_dot_v);
    mwi_rgba light = mirrored * environment(lobe_up, 0.2F + 0.8F * squared) +
                     point->diffuse * (1 - mirrored) * environment(up, 1);
    light *= point->occlusion;
    for (size_t i = 0; i < MWI_COUNT(lights); i++) {
        light += direct_light(&lights[i], point, alpha, n_dot_v);
    }
    return light;
}

/* Khronos's PBR Neutral tone mapper, which preserves base colours under uniform light. */
static mwi_rgba tone_map(mwi_rgba light) {
    const float knee = 0.76F;
    const float desaturation = 0.15F;
    const float darkest = mwi_rgba_darkest(light);
    light -= darkest < 0.08F ? darkest - 6.25F * darkest * darkest : 0.04F;
    const float peak = mwi_rgba_brightest(light);
    if (peak < knee) {
        return light;
    }
    const float new_peak = 1 - (1 - knee) * (1 - knee) / (peak + 1 - 2 * knee);
    const float whiteness = 1 - 1 / (desaturation * (peak - new_peak) + 1);
    return mwi_rgba_mix(light * (new_peak / peak), mwi_rgba_grey(new_peak), whiteness);
}

/* Barycentric weights, and their screen-space derivatives. */
typedef struct shading_site {
    const mwi_primitive_setup *setup;
    const mwi_shader *shader;
    const mwi_vertex_buffer *buffer;
    double weights[3];
    double across[3];
    double down[3];
} shading_site;

static const mwi_rgba warning_color = {1, 0.03F, 0.35F, 1};

/* Glass keeps this much of its colour, so that it can be seen. */
static const float glass_opacity = 0.22F;

/* Rounding lets a sample fall just outside its triangle, so the weights are clamped. */
static inline void locate(shading_site *at, const mwi_primitive_setup *setup, double x, double y) {
    const mwi_vec3 *planes = setup->planes;
    at->setup = setup;
    at->shader = setup->primitive.draw->shader;
    at->buffer = setup->primitive.draw->buffer;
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
static inline double interpolate(const shading_site *at, const double weights[3],
                                 const double *values, size_t stride) {
    const uint32_t *corners = at->setup->primitive.corners;
    return weights[0] * values[stride * corners[0]] + weights[1] * values[stride * corners[1]] +
           weights[2] * values[stride * corners[2]];
}

static inline mwi_vec3 interpolate_vectors(const shading_site *at, const mw_view *vectors) {
    mwi_vec3 sum = {0, 0, 0};
    for (size_t k = 0; k < 3; k++) {
        const mwi_vec3 own = mwi_vector_of(vectors, at->setup->primitive.corners[k]);
        sum = mwi_add_scaled(sum, own, at->weights[k]);
    }
    return sum;
}

/* The interpolated UV, after the map's texture transform. */
static void interpolate_uvs(const shading_site *at, const mwi_shader_map *map,
                            const double weights[3], double out[2]) {
    const double *uvs = at->buffer->uvs[map->uv_set];
    const double u = interpolate(at, weights, uvs, 2);
    const double v = interpolate(at, weights, uvs + 1, 2);
    out[0] = map->axes[0][0] * u + map->axes[1][0] * v;
    out[1] = map->axes[0][1] * u + map->axes[1][1] * v;
}

static inline bool has_map(const shading_site *at, mwi_map_role role) {
    return mwi_vertex_buffer_uvs(at->buffer, &at->shader->maps[role]) != NULL;
}

static mwi_rgba read_map(const shading_site *at, mwi_map_role role) {
    const mwi_shader_map *map = &at->shader->maps[role];
    mwi_footprint footprint;
    interpolate_uvs(at, map, at->weights, footprint.at);
    interpolate_uvs(at, map, at->across, footprint.across);
    interpolate_uvs(at, map, at->down, footprint.down);
    footprint.at[0] += map->axes[2][0];
    footprint.at[1] += map->axes[2][1];
    return mwi_mipmap_read(map->mipmap, &map->filter, &footprint);
}

static inline mwi_rgba map_or_white(const shading_site *at, mwi_map_role role) {
    return has_map(at, role) ? read_map(at, role) : mwi_rgba_grey(1);
}

/* The usual weight painting colour ramp: blue, cyan, green, yellow and red. */
static mwi_rgba heat_map_color(double weight) {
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

static mwi_rgba base_color(const shading_site *at) {
    const mwi_vertex_buffer *buffer = at->buffer;
    if (at->shader->tint == MWI_TINT_WEIGHTS) {
        return heat_map_color(interpolate(at, at->weights, buffer->weights, 1));
    }
    mwi_rgba color = at->shader->base * map_or_white(at, MWI_MAP_BASE);
    const size_t components = at->shader->tint == MWI_TINT_COLORS ? buffer->color_components : 0;
    for (size_t k = 0; k < components; k++) {
        color[k] *=
            mwi_saturate((float)interpolate(at, at->weights, buffer->colors + k, components));
    }
    return color;
}

float mwi_primitive_alpha(const mwi_primitive_setup *setup, double x, double y) {
    shading_site at;
    locate(&at, setup, x, y);
    return base_color(&at)[3];
}

/* The tangent and the bitangent from a triangle's UVs. The bitangent points towards decreasing V.
 * */
static void tangent_frame_from_uvs(const shading_site *at, mwi_vec3 normal, mwi_vec3 axes[2]) {
    static const double first_side[3] = {-1, 1, 0};
    static const double second_side[3] = {-1, 0, 1};
    double first[2];
    double second[2];
    interpolate_uvs(at, &at->shader->maps[MWI_MAP_NORMAL], first_side, first);
    interpolate_uvs(at, &at->shader->maps[MWI_MAP_NORMAL], second_side, second);
    const mwi_vec3 *points = at->setup->primitive.points;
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

static void tangent_frame_from_tangents(const shading_site *at, mwi_vec3 normal, mwi_vec3 axes[2]) {
    const mwi_draw *draw = at->setup->primitive.draw;
    const double *tangents = at->buffer->vertices.tangents;
    const bool flipped = (interpolate(at, at->weights, tangents + 3, 4) < 0) != draw->mirrored;
    const mw_view view = mw_view_make(tangents, MW_F64, 4, draw->mesh->vertex_count);
    axes[0] = mwi_unit(mwi_matrix_vector(&draw->matrix, interpolate_vectors(at, &view)));
    axes[1] = mwi_scale(mwi_cross(normal, axes[0]), flipped ? -1 : 1);
}

static mwi_vec3 apply_normal_map(const shading_site *at, mwi_vec3 normal) {
    mwi_vec3 axes[2];
    (at->buffer->vertices.tangents != NULL ? tangent_frame_from_tangents
                                           : tangent_frame_from_uvs)(at, normal, axes);
    const mwi_rgba lean = read_map(at, MWI_MAP_NORMAL) * 2 - 1;
    const float strength = at->shader->maps[MWI_MAP_NORMAL].strength;
    mwi_vec3 bent = mwi_scale(normal, (double)lean[2]);
    for (size_t k = 0; k < 2; k++) {
        bent = mwi_add_scaled(bent, axes[k], (double)(lean[k] * strength));
    }
    return mwi_unit_or(bent, normal);
}

/* The normal of the visible side. A mesh without normals is shaded flat. */
static mwi_vec3 normal_at(const shading_site *at, mwi_vec3 to_eye) {
    const mwi_primitive *primitive = &at->setup->primitive;
    const mw_view *normals = &at->buffer->normals;
    mwi_vec3 normal = {0, 0, 0};
    if (normals->count > 0) {
        normal = mwi_matrix_vector(&primitive->draw->for_normals, interpolate_vectors(at, normals));
    }
    if (!(mwi_dot(normal, normal) > 0)) {
        normal =
            mwi_triangle_cross(primitive->points[0], primitive->points[1], primitive->points[2]);
        normal = primitive->draw->mirrored ? mwi_negate(normal) : normal;
    }
    normal = mwi_unit_or(normal, to_eye);
    if (has_map(at, MWI_MAP_NORMAL)) {
        normal = apply_normal_map(at, normal);
    }
    const bool turned =
        primitive->draw->corner_count == 3 ? at->setup->back : mwi_dot(normal, to_eye) < 0;
    return turned ? mwi_negate(normal) : normal;
}

static mwi_vec3 direction_to_eye(const shading_site *at, const mwi_camera *camera) {
    const mwi_vec3 back = {0, 0, 1};
    if (camera->viewport.parallel) {
        return back;
    }
    mwi_vec3 sum = {0, 0, 0};
    for (size_t k = 0; k < 3; k++) {
        sum = mwi_add_scaled(sum, at->setup->primitive.points[k], -at->weights[k]);
    }
    return mwi_unit_or(sum, back);
}

/* Fills in the point's BRDF parameters. Returns its dielectric fraction, 1 - metallic. */
static float read_surface(const shading_site *at, mwi_rgba base, mwi_lit_point *point) {
    const mwi_shader *shader = at->shader;
    const float occluded = 1 - map_or_white(at, MWI_MAP_OCCLUSION)[0];
    point->occlusion = 1 - shader->maps[MWI_MAP_OCCLUSION].strength * occluded;
    if (shader->glossy) {
        const mwi_rgba map = map_or_white(at, MWI_MAP_SPECULAR_GLOSS);
        point->reflectance = shader->reflectance * map;
        point->diffuse = base * (1 - mwi_rgba_brightest(point->reflectance));
        point->roughness = 1 - (1 - shader->roughness) * map[3];
        return 1;
    }
    const mwi_rgba map = map_or_white(at, MWI_MAP_METAL_ROUGH);
    const float metallic = shader->metallic * map[2];
    point->reflectance = mwi_rgba_mix(shader->reflectance, base, metallic);
    point->diffuse = base * (1 - metallic);
    point->roughness = shader->roughness * map[1];
    return 1 - metallic;
}

static mwi_rgba lit_color(const shading_site *at, mwi_rgba base, mwi_lit_point *point) {
    const mwi_shader *shader = at->shader;
    const float not_metal = read_surface(at, base, point);
    const float clear =
        shader->transmission * map_or_white(at, MWI_MAP_TRANSMISSION)[0] * (1 - glass_opacity);

    /* The light that tinted glass absorbs is approximated by drawing its own colour. */
    const float passed = clear * (0.5F + 0.5F * mwi_rgba_darkest(base));
    point->diffuse *= 1 - passed;
    const mwi_rgba glow = shader->emissive * map_or_white(at, MWI_MAP_EMISSIVE);
    const mwi_rgba color = tone_map(light_point(point) + glow);
    const float opacity = 1 - passed * not_metal;
    const float peak = mwi_rgba_brightest(color);
    return mwi_rgba_with_alpha(color, opacity > peak ? opacity : peak);
}

static mwi_rgba marked_color(mwi_lit_point *point) {
    point->diffuse = warning_color;
    point->reflectance = mwi_rgba_grey(0.04F);
    point->roughness = 1;
    point->occlusion = 1;
    return mwi_rgba_with_alpha(tone_map(light_point(point)), 1);
}

mwi_rgba mwi_primitive_shade(const mwi_primitive_setup *setup, const mwi_camera *camera,
                             bool marks_backs, double x, double y) {
    shading_site at;
    locate(&at, setup, x, y);
    const mwi_rgba base = base_color(&at);
    const bool marked = marks_backs && setup->back;

    /* glTF leaves lines and points unlit unless they have normals. */
    const bool has_normal =
        setup->primitive.draw->corner_count == 3 || at.buffer->normals.count > 0;
    mwi_rgba color = mwi_rgba_with_alpha(base, 1);
    if (marked || (has_normal && !at.shader->unlit)) {
        mwi_lit_point point;
        point.to_eye = direction_to_eye(&at, camera);
        point.normal = normal_at(&at, point.to_eye);
        color = marked ? marked_color(&point) : lit_color(&at, base, &point);
    }
    for (size_t k = 0; k < 4; k++) {
        color[k] = mwi_saturate(color[k]);
    }
    return at.shader->alpha_mode == MW_ALPHA_BLEND ? color * mwi_saturate(base[3]) : color;
}
