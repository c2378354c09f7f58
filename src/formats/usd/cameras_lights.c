/* UsdGeomCamera and UsdLux. As in glTF, both aim along their node's -Z. */
#include "formats/usd/importer.h"

#include <float.h>

#define DEGREE (MWI_PI / 180)

typedef struct reader {
    mwi_usd_importer *im;
    const mwi_usd_prim *prim;
    bool changes; /* something that was read is animated */
} reader;

/* Lights from before USD 21.02 lack the prefix "inputs:". `out` stays if there is no value. */
static void read_numbers(reader *r, const char *name, size_t width, double *out) {
    mwi_usd_attribute attribute = mwi_usd_attribute_of(r->prim, name);
    if (attribute.value == NULL && mwi_starts_with(name, "inputs:")) {
        attribute = mwi_usd_attribute_of(r->prim, name + strlen("inputs:"));
    }
    double values[3] = {0};
    if (!mwi_usd_vector_at(&attribute, r->im->start, width, values)) {
        return;
    }
    if (!(fabs(values[0]) + fabs(values[1]) + fabs(values[2]) <= (double)FLT_MAX)) {
        mwi_warn(r->im->job, "value-mended", "%s.%s is out of range, and took its default",
                 mwi_usd_show(r->prim->path).text, name);
        return;
    }
    memcpy(out, values, width * sizeof *out);
    for (size_t i = 0; i < attribute.sample_count; i++) {
        r->changes |= mwi_usd_vector(&attribute.samples[i], width, values) &&
                      !mwi_all_equal(values, out, width);
    }
}

static double number(reader *r, const char *name, double usual) {
    read_numbers(r, name, 1, &usual);
    return usual;
}

static double positive(reader *r, const char *name, double usual) {
    const double value = number(r, name, usual);
    return value > (double)FLT_MIN ? value : usual;
}

static void warn_of(const reader *r, const char *what) {
    mwi_warn_as(r->im->job, "feature-dropped", what, "%s has %s, which was left out",
                mwi_usd_show(r->prim->path).text, what);
}

static const char *name_of(const reader *r) {
    return mwi_arena_string(r->im->job, r->im->scene->arena, r->prim->name);
}

/* Apertures and the focal length are in tenths of the stage's unit. */
static mw_camera read_camera(reader *r) {
    const double unit = r->im->unit;
    const double width = positive(r, "horizontalAperture", 20.955);
    const double height = positive(r, "verticalAperture", 15.2908);
    double range[2] = {1, 1e6};
    read_numbers(r, "clippingRange", 2, range);
    const char *projection = mwi_usd_text(mwi_usd_value_of(r->prim, "projection"));
    mw_camera camera = {.name = name_of(r),
                        .parallel = mwi_same_string(projection, "orthographic"),
                        .near_plane = unit * fmax(range[0], 0),
                        .far_plane = unit * range[1]};
    if (camera.parallel) {
        camera.half_width = unit * width / 20;
        camera.half_height = unit * height / 20;
    } else {
        const double fov = 2 * atan(height / 2 / positive(r, "focalLength", 50));
        camera.vertical_fov = mwi_clamp(fov, 1e-6, 179 * DEGREE);
        camera.aspect_ratio = mwi_clamp(width / height, 1e-3, 1e3);
        camera.near_plane = camera.near_plane > 0 ? camera.near_plane : 0.01;
    }
    if (camera.far_plane <= camera.near_plane) {
        camera.far_plane = camera.parallel ? 2 * camera.near_plane + 1000 : 0;
    }
    return camera;
}

bool mwi_usd_add_camera(mwi_usd_importer *im, const mwi_usd_prim *prim) {
    reader r = {im, prim, false};
    if (!MWI_ADD(im->job, &im->scene->cameras, read_camera(&r))) {
        return false;
    }
    im->scene->nodes.items[mwi_usd_object_of(im, prim)->node].camera =
        (mw_index)im->scene->cameras.count - 1;
    if (number(&r, "horizontalApertureOffset", 0) != 0 ||
        number(&r, "verticalApertureOffset", 0) != 0) {
        warn_of(&r, "a lens shift");
    }
    if (r.changes) {
        warn_of(&r, "an animation of its lens");
    }
    return mwi_ok(im->job);
}

/* A black body's colour in linear Rec. 709 at a luminance of 1, by Krystek's (1985) rational
 * approximation of the Planckian locus in CIE 1960 coordinates. */
static mwi_vec3 black_body(double kelvin) {
    const double t = mwi_clamp(kelvin, 1000, 10000);
    const double u = (0.860117757 + 1.54118254e-4 * t + 1.28641212e-7 * t * t) /
                     (1 + 8.42420235e-4 * t + 7.08145163e-7 * t * t);
    const double v = (0.317398726 + 4.22806245e-5 * t + 4.20481691e-8 * t * t) /
                     (1 - 2.89741816e-5 * t + 1.61456053e-7 * t * t);
    const double x = 1.5 * u / v;
    const double z = (4 - u - 10 * v) / (2 * v);
    return (mwi_vec3){3.2406 * x - 1.5372 - 0.4986 * z, -0.9689 * x + 1.8758 + 0.0415 * z,
                      0.0557 * x - 0.2040 + 1.0570 * z};
}

static void read_color(reader *r, double color[3]) {
    double tint[3] = {1, 1, 1};
    if (number(r, "inputs:enableColorTemperature", 0) != 0) {
        mwi_vec3_store(tint, black_body(number(r, "inputs:colorTemperature", 6500)));
    }
    read_numbers(r, "inputs:color", 3, color);
    for (size_t k = 0; k < 3; k++) {
        color[k] = fmax(color[k], 0) * fmax(tint[k], 0);
    }
}

/* UsdLux's intensity is a luminance, unless `normalize` divides it by the light's size. The factors
 * below give the lux, or the candelas, for each unit of it. */
static double distant_factor(reader *r) {
    const double half_angle = mwi_clamp(number(r, "inputs:angle", 0.53), 0, 180) * DEGREE / 2;
    const bool normalized = number(r, "inputs:normalize", 0) != 0;
    return normalized || half_angle == 0 ? 1 : MWI_PI * sin(half_angle) * sin(half_angle);
}

static bool is_flat(const mwi_usd_prim *prim) {
    return mwi_usd_is_a(prim, "RectLight") || mwi_usd_is_a(prim, "DiskLight");
}

/* In the stage's units. */
static double surface_area(reader *r) {
    const mwi_matrix world = mwi_usd_world_matrix(r->im->job, r->prim, r->im->start);
    const double scale = cbrt(mwi_matrix_determinant(&world));
    if (is_flat(r->prim)) {
        const double face =
            mwi_length(mwi_cross(mwi_matrix_column(&world, 0), mwi_matrix_column(&world, 1)));
        if (mwi_usd_is_a(r->prim, "RectLight")) {
            const double width = number(r, "inputs:width", 1);
            return face * fabs(width * number(r, "inputs:height", 1));
        }
        return face * MWI_PI * pow(number(r, "inputs:radius", 0.5), 2);
    }
    const double radius = number(r, "inputs:radius", 0.5);
    const double length =
        mwi_usd_is_a(r->prim, "CylinderLight") ? number(r, "inputs:length", 1) : 2 * radius;
    return 2 * MWI_PI * fabs(radius * length) * scale * scale;
}

/* A flat light shows all of its area ahead, and a convex one a quarter on average. One with no size
 * counts as normalised. */
static double local_factor(reader *r) {
    const double area = surface_area(r);
    const bool normalized = number(r, "inputs:normalize", 0) != 0 || area == 0;
    return (normalized ? 1 : area) / (is_flat(r->prim) ? 1 : 4) * r->im->unit * r->im->unit;
}

static void read_cone(reader *r, mw_light *light) {
    const double usual = mwi_usd_has_api(r->prim, "ShapingAPI") ? 90 : 180;
    const double angle = number(r, "inputs:shaping:cone:angle", usual);
    if (is_flat(r->prim) && angle >= 90) {
        light->type = MW_LIGHT_SPOT;
        light->outer_cone = MWI_PI / 2;
    } else if (angle <= 90) {
        const double softness = number(r, "inputs:shaping:cone:softness", 0);
        light->type = MW_LIGHT_SPOT;
        light->outer_cone = fmax(angle, 0.01) * DEGREE;

        /* glTF needs the inner cone to be the narrower. */
        light->inner_cone = light->outer_cone * (1 - mwi_clamp(softness, 1e-3, 1));
    } else if (angle < 180) {
        warn_of(r, "a cone wider than a hemisphere");
    }
    const char *profile = mwi_usd_text(mwi_usd_value_of(r->prim, "inputs:shaping:ies:file"));
    if (number(r, "inputs:shaping:focus", 0) > 0 || mwi_name_or_empty(profile)[0] != '\0') {
        warn_of(r, "a focus or an IES profile");
    }
}

static mw_light read_light(reader *r, bool distant) {
    mw_light light = {.name = name_of(r),
                      .type = distant ? MW_LIGHT_DIRECTIONAL : MW_LIGHT_POINT,
                      .color = {1, 1, 1}};
    read_color(r, light.color);
    double intensity = number(r, "inputs:intensity", distant ? 50000 : 1);
    intensity *= exp2(number(r, "inputs:exposure", 0));
    intensity *= distant ? distant_factor(r) : local_factor(r);
    intensity *= mwi_color_split_brightness(light.color);
    light.intensity = intensity > 0 ? fmin(intensity, (double)FLT_MAX) : 0;
    if (!distant) {
        read_cone(r, &light);
    }
    return light;
}

bool mwi_usd_add_light(mwi_usd_importer *im, const mwi_usd_prim *prim) {
    const bool distant = mwi_usd_is_a(prim, "DistantLight");
    if (is_flat(prim) || mwi_usd_is_a(prim, "CylinderLight")) {
        mwi_warn(im->job, "light-approximated", "the area light %s now shines from one point",
                 mwi_usd_show(prim->path).text);
    } else if (!distant && !mwi_usd_is_a(prim, "SphereLight")) {
        mwi_warn_as(im->job, "feature-dropped", prim->type_name,
                    "the %.60s %s was left out: glTF has only point, spot and directional lights",
                    prim->type_name, mwi_usd_show(prim->path).text);
        return mwi_ok(im->job);
    }
    reader r = {im, prim, false};
    const mw_index node = mwi_usd_switched_node(im, prim, im->start, HUGE_VAL);
    if (node != MW_NONE && MWI_ADD(im->job, &im->scene->lights, read_light(&r, distant))) {
        im->scene->nodes.items[node].light = (mw_index)im->scene->lights.count - 1;
    }
    if (r.changes) {
        warn_of(&r, "an animation of its light");
    }
    return mwi_ok(im->job);
}
