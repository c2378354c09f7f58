/* The points that a group's positions are rounded to. */
#ifndef MWI_OPTIMIZE_GEOMETRY_GRID_H
#define MWI_OPTIMIZE_GEOMETRY_GRID_H

#include "base/map.h"
#include "base/memory.h"
#include "math/vec3.h"

/* A position that goes elsewhere than to its nearest point, to stay with another group's. */
typedef struct mwi_pin {
    mwi_vec3 from;
    mwi_vec3 to;
} mwi_pin;

typedef struct mwi_grid {
    mwi_vec3 origin;
    mwi_vec3 step;    /* all 0 when positions stay as they are */
    double fine_step; /* for pins that are between the points */
    bool integers;    /* positions are stored as counts of steps from the origin */
    bool has_fine_pins;
    MWI_LIST(mwi_pin) pins;
    mwi_map pins_by_place;
} mwi_grid;

void mwi_grid_free(const mw_context *ctx, mwi_grid *grid);

/* Counts of steps from the origin, and back. The grid must have a step. */
static inline mwi_vec3 mwi_grid_cell(const mwi_grid *grid, mwi_vec3 p) {
    return (mwi_vec3){mwi_nearest_whole((p.x - grid->origin.x) / grid->step.x),
                      mwi_nearest_whole((p.y - grid->origin.y) / grid->step.y),
                      mwi_nearest_whole((p.z - grid->origin.z) / grid->step.z)};
}

static inline mwi_vec3 mwi_grid_point(const mwi_grid *grid, mwi_vec3 cell) {
    const mwi_vec3 offset = {cell.x * grid->step.x, cell.y * grid->step.y, cell.z * grid->step.z};
    return mwi_add(grid->origin, offset);
}

/* Where a position goes, pins aside. */
static inline mwi_vec3 mwi_grid_nearest(const mwi_grid *grid, mwi_vec3 p) {
    return grid->step.x > 0 ? mwi_grid_point(grid, mwi_grid_cell(grid, p)) : p;
}

bool mwi_grid_pin(mwi_job *job, mwi_grid *grid, mwi_vec3 from, mwi_vec3 to);

/* Keeps a position where it is, to within the fine step. */
bool mwi_grid_pin_in_place(mwi_job *job, mwi_grid *grid, mwi_vec3 p);

/* An mwi_element_editor that makes positions into what is stored for them. Its data is a grid. */
void mwi_grid_round(const void *data, double *values, size_t count, size_t components);

/* The largest power of two that is no more than `value`. */
static inline double mwi_power_of_two_below(double value) {
    return ldexp(1, ilogb(value));
}

#endif
