/* Cameras and lights. As in glTF they point along their node's -Z, but in the file's own axes. */
#include "formats/collada/importer.h"

static double positive(mwi_job *job, const mwi_xml *parent, const char *name) {
    return fmax(mwi_dae_number(job, mwi_xml_child(parent, name), 0), 0);
}

/* Any two of width, height and their ratio give the third. */
static void complete_view(double *across, double *up, double *ratio) {
    if (*across > 0 && *up > 0) {
        *ratio = *across / *up;
    }
    *ratio = *ratio > 0 ? mwi_clamp(*ratio, 1e-3, 1e3) : 0;
    const double ratio_or_square = *ratio > 0 ? *ratio : 1;
    *up = *up > 0 ? *up : *across / ratio_or_square;
    *across = *up * ratio_or_square;
}

static double half_tangent(double degrees) {
    return tan(fmin(degrees, 179) * MWI_DAE_DEGREE / 2);
}

static bool add_camera(mwi_dae_importer *im, const mwi_xml *element) {
    mwi_job *job = im->job;
    const double unit = im->frame.unit;
    const mwi_xml *common = mwi_dae_common(mwi_xml_child(element, "optics"));
    const mwi_xml *parallel = mwi_xml_child(common, "orthographic");
    const mwi_xml *view = parallel != NULL ? parallel : mwi_xml_child(common, "perspective");
    mw_camera *camera = MWI_PUSH(job, &im->scene->cameras);
    if (camera == NULL) {
        return false;
    }
    *camera = (mw_camera){.name = mwi_dae_name(im, element),
                          .parallel = parallel != NULL,
                          .near_plane = unit * positive(job, view, "znear"),
                          .far_plane = unit * positive(job, view, "zfar")};
    double ratio = positive(job, view, "aspect_ratio");
    double across = camera->parallel ? unit * positive(job, view, "xmag")
                                     : half_tangent(positive(job, view, "xfov"));
    double up = camera->parallel ? unit * positive(job, view, "ymag")
                                 : half_tangent(positive(job, view, "yfov"));
    complete_view(&across, &up, &ratio);
    if (camera->parallel) {
        camera->half_width = up > 0 ? across : 1;
        camera->half_height = up > 0 ? up : 1;
    } else {
        camera->vertical_fov = up > 0 ? 2 * atan(up) : 45 * MWI_DAE_DEGREE;
        camera->aspect_ratio = ratio;
        camera->near_plane = camera->near_plane > 0 ? camera->near_plane : 0.01;
    }
    if (camera->far_plane <= camera->near_plane) {
        camera->far_plane = camera->parallel ? 2 * camera->near_plane + 1000 : 0;
    }
    return mwi_ok(job);
}

/* The file's light is divided by constant + linear d + quadratic d^2, and glTF's by d^2. */
static void warn_of_attenuation(mwi_job *job, const mwi_xml *kind) {
    const bool stated = mwi_xml_child(kind, "constant_attenuation") != NULL;
    if (positive(job, kind, "linear_attenuation") > 0 ||
        (stated && positive(job, kind, "quadratic_attenuation") == 0)) {
        mwi_xml_warn(job, kind, "feature-dropped",
                     "a lamp has its own attenuation, and now fades with the square of distance");
    }
}

/* A spot's angle is that of its whole cone. */
static bool add_light(mwi_dae_importer *im, const mwi_xml *element) {
    const double lumens_of_white = 800;
    const mwi_xml *common = mwi_dae_common(element);
    const mwi_xml *kind = common != NULL ? common->first_child : NULL;
    if (kind == NULL || mwi_xml_is(kind, "ambient")) {
        mwi_xml_warn(im->job, element, "feature-dropped", "an ambient light was left out");
        return false;
    }
    mw_light *light = MWI_PUSH(im->job, &im->scene->lights);
    if (light == NULL) {
        return false;
    }
    *light = (mw_light){.name = mwi_dae_name(im, element), .color = {1, 1, 1}};
    light->type = mwi_xml_is(kind, "directional") ? MW_LIGHT_DIRECTIONAL : MW_LIGHT_POINT;
    if (mwi_xml_is(kind, "spot")) {
        const double angle = mwi_dae_number(im->job, mwi_xml_child(kind, "falloff_angle"), 180);
        light->type = MW_LIGHT_SPOT;
        light->outer_cone = mwi_clamp(angle, 0.01, 180) * MWI_DAE_DEGREE / 2;
    }
    warn_of_attenuation(im->job, kind);
    mwi_dae_numbers(im->job, mwi_xml_child(kind, "color"), light->color, 3);
    const mwi_xml *factor = mwi_xml_descendant(&im->doc, element, "intensity");
    factor = factor != NULL ? factor : mwi_xml_descendant(&im->doc, element, "multiplier");
    const double lumens = fmax(mwi_dae_number(im->job, factor, 1), 0) * lumens_of_white;

    /* A spot is a point light that its cone masks. */
    const double spread = light->type == MW_LIGHT_DIRECTIONAL ? 1 : 4 * MWI_PI;
    light->intensity = lumens / spread * mwi_color_split_brightness(light->color);
    return mwi_ok(im->job);
}

/* The scene's camera or light for an instance, which is made on first use, or MW_NONE. */
static mw_index find_camera_or_light(mwi_dae_importer *im, const mwi_xml *instance, bool camera) {
    mwi_xml *element = mwi_dae_follow(im, instance, camera ? "camera" : "light");
    if (element != NULL && element->made == NULL) {
        const size_t next = camera ? im->scene->cameras.count : im->scene->lights.count;
        const bool added = camera ? add_camera(im, element) : add_light(im, element);
        const mw_index index = added ? (mw_index)next : MW_NONE;
        element->made = mwi_arena_copy(im->job, im->doc.arena, &index, 1, sizeof index);
    }
    return element != NULL && element->made != NULL ? *(const mw_index *)element->made : MW_NONE;
}

static mw_index *slot_of(const mwi_dae_importer *im, mw_index node, bool camera) {
    return camera ? &im->scene->nodes.items[node].camera : &im->scene->nodes.items[node].light;
}

/* Uses a helper child if the node's axes were converted, or it already has a camera or light. */
static void attach(mwi_dae_importer *im, mw_index scene_node, mw_index item, bool camera) {
    const bool aimed = im->instances.items[scene_node].node->stack.aimed ||
                       mwi_matrix_is_identity(&im->frame.turn);
    const bool fits = aimed && *slot_of(im, scene_node, camera) == MW_NONE;
    const mw_index holder =
        fits ? scene_node : mwi_node_add_helper(im->job, im->scene, scene_node, "aim");
    if (holder == MW_NONE) {
        return;
    }
    if (!aimed) {
        mwi_quat_store(im->scene->nodes.items[holder].transform.rotation, im->frame.rotation);
    }
    *slot_of(im, holder, camera) = item;
}

bool mwi_dae_add_cameras_lights(mwi_dae_importer *im) {
    for (mw_index scene_node = 0; scene_node < im->instances.count && mwi_ok(im->job);
         scene_node++) {
        const mwi_xml *element = im->instances.items[scene_node].node->animatable.element;
        for (const mwi_xml *child = element->first_child; child != NULL; child = child->next) {
            const bool camera = mwi_xml_is(child, "instance_camera");
            const mw_index item = camera || mwi_xml_is(child, "instance_light")
                                      ? find_camera_or_light(im, child, camera)
                                      : MW_NONE;
            if (item != MW_NONE) {
                attach(im, scene_node, item, camera);
            }
        }
    }
    return mwi_ok(im->job);
}
