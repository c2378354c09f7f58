/* Cameras, which look along -Z as glTF's do. */
#include "formats/alembic/importer.h"

/* Places in `.core`. The focal length is in millimetres, and the film in centimetres. */
enum {
    FOCAL_LENGTH = 0,
    FILM_WIDTH = 1,
    FILM_OFFSET_X = 2,
    FILM_HEIGHT = 3,
    FILM_OFFSET_Y = 4,
    SQUEEZE = 5,
    NEAR_PLANE = 14,
    FAR_PLANE = 15,
    CORE_SIZE = 16
};

static mw_camera read_camera(mwi_abc_importer *im, const mwi_abc_property *property,
                             const char *name) {
    double core[CORE_SIZE] = {35, 3.6, 0, 2.4, 0, 1, [NEAR_PLANE] = 0.1, [FAR_PLANE] = 100000};
    const double posed = isnan(im->opts->only_time) ? 0 : im->opts->only_time;
    const mwi_abc_sample sample = mwi_abc_at(im, property, mwi_clamp(posed, 0, im->length));
    for (size_t i = 0; i < mwi_min(sample.count, CORE_SIZE); i++) {
        const double value = mwi_abc_number(sample, i);
        const bool is_size = core[i] > 0;
        if (!is_size || (value > 1e-9 && value < 1e30)) {
            core[i] = value;
        } else {
            mwi_warn(im->job, "value-mended", "camera \"%s\" has a size that cannot be", name);
        }
    }
    if (mwi_abc_changes(property) || core[FILM_OFFSET_X] != 0 || core[FILM_OFFSET_Y] != 0) {
        mwi_warn(im->job, "feature-dropped",
                 "camera \"%s\" has a lens that changes or is shifted, which is left out", name);
    }
    const double angle = 2 * atan(10 * core[FILM_HEIGHT] / (2 * core[FOCAL_LENGTH]));
    return (mw_camera){.name = mwi_abc_name(im, name, NULL),
                       .vertical_fov = fmin(angle, 3.14),
                       .aspect_ratio = core[FILM_WIDTH] * core[SQUEEZE] / core[FILM_HEIGHT],
                       .near_plane = core[NEAR_PLANE],
                       .far_plane = core[FAR_PLANE] > core[NEAR_PLANE] ? core[FAR_PLANE] : 0};
}

bool mwi_abc_add_camera(mwi_abc_importer *im, const mwi_abc_place *place) {
    mwi_abc_content *content = &im->contents[place->object];
    if (!content->made) {
        mw_camera *camera = MWI_PUSH(im->job, &im->scene->cameras);
        if (camera == NULL) {
            return false;
        }
        *camera = read_camera(im, mwi_abc_numeric(content->schema, ".core"), place->name);
        content->camera = (mw_index)im->scene->cameras.count - 1;
        content->made = true;
    }
    im->scene->nodes.items[place->node].camera = content->camera;
    return mwi_ok(im->job);
}
