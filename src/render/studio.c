/* The built-in environment: a grey room with soft boxes, as studio.def lists them. */
#include "base/memory.h"
#include "render/environment.h"

static const struct {
    double from, to, change;
} room[] = {
#define ROOM(...) {__VA_ARGS__},
#define PANEL(...)
#include "render/studio.def"
#undef ROOM
#undef PANEL
};

static const struct {
    double yaw, pitch, half_width, half_height, softness, radiance;
} panels[] = {
#define ROOM(...)
#define PANEL(...) {__VA_ARGS__},
#include "render/studio.def"
#undef ROOM
#undef PANEL
};

typedef struct placed_panel {
    mwi_direction axes[2];
    mwi_direction centre;
    float half_sizes[2];
    float sharpness;    /* 1 over the width of an edge */
    float least_cosine; /* between its centre and a direction that it lights */
} placed_panel;

/* Edges are at least as soft as a texel is wide, or the panel's light would depend on the grid. */
static placed_panel place_panel(size_t index, int side) {
    const double yaw = panels[index].yaw * M_PI / 180;
    const double pitch = panels[index].pitch * M_PI / 180;
    const double softness = fmax(panels[index].softness, 1.5 / side);
    const mwi_vec3 centre = {sin(yaw) * cos(pitch), sin(pitch), cos(yaw) * cos(pitch)};
    const mwi_vec3 across = {cos(yaw), 0, -sin(yaw)};
    const mwi_vec3 corner = {panels[index].half_width + softness,
                             panels[index].half_height + softness, 1};
    return (placed_panel){{mwi_direction_of(across), mwi_direction_of(mwi_cross(centre, across))},
                          mwi_direction_of(centre),
                          {(float)panels[index].half_width, (float)panels[index].half_height},
                          (float)(0.5 / softness),
                          (float)(1 / mwi_length(corner))};
}

static inline float smoothstep(float share) {
    const float t = mwi_saturate(share);
    return t * t * (3 - 2 * t);
}

static inline float coverage(const placed_panel *panel, mwi_direction towards) {
    const float cosine = mwi_direction_dot(towards, panel->centre);
    if (cosine < panel->least_cosine) {
        return 0;
    }
    float covered = 1;
    for (size_t k = 0; k < 2; k++) {
        const float offset = fabsf(mwi_direction_dot(towards, panel->axes[k])) / cosine;
        covered *= smoothstep(0.5F + (panel->half_sizes[k] - offset) * panel->sharpness) -
                   smoothstep(0.5F - (panel->half_sizes[k] + offset) * panel->sharpness);
    }
    return covered;
}

static mwi_rgba studio_light(const void *data, mwi_direction towards) {
    const placed_panel *placed = data;
    float light = 0;
    for (size_t i = 0; i < MWI_COUNT(room); i++) {
        const float steepness = (float)(1 / (room[i].to - room[i].from));
        light += (float)room[i].change * smoothstep((towards[1] - (float)room[i].from) * steepness);
    }
    for (size_t i = 0; i < MWI_COUNT(panels); i++) {
        light += (float)panels[i].radiance * coverage(&placed[i], towards);
    }
    return mwi_rgba_grey(light);
}

mw_environment *mwi_studio_create(mwi_job *job, int side) {
    placed_panel placed[MWI_COUNT(panels)];
    for (size_t i = 0; i < MWI_COUNT(panels); i++) {
        placed[i] = place_panel(i, side);
    }
    return mwi_environment_create(job, side, studio_light, placed);
}
