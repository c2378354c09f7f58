/* Snapping positions to a quantisation grid. */
#include "optimize/geometry/grid.h"

void mwi_grid_free(const mw_context *ctx, mwi_grid *grid) {
    mwi_free(ctx, grid->pins.items);
    mwi_map_free(ctx, &grid->pins_by_place);
}

static uint64_t key_of(mwi_vec3 p) {
    const mwi_vec3 without_negative_zeros = mwi_add(p, (mwi_vec3){0, 0, 0});
    return mwi_hash_bytes(&without_negative_zeros, sizeof p);
}

bool mwi_grid_pin(mwi_job *job, mwi_grid *grid, mwi_vec3 from, mwi_vec3 to) {
    return MWI_ADD(job, &grid->pins, (mwi_pin){from, to}) &&
           mwi_map_set(job, &grid->pins_by_place, key_of(from), (mw_index)grid->pins.count - 1);
}

bool mwi_grid_pin_in_place(mwi_job *job, mwi_grid *grid, mwi_vec3 p) {
    if (grid->step.x == 0) {
        return true;
    }
    const double step = grid->fine_step;
    const mwi_grid fine = {.origin = grid->origin, .step = {step, step, step}};
    const mwi_vec3 place = mwi_grid_nearest(&fine, p);
    if (mwi_length(mwi_sub(place, mwi_grid_nearest(grid, p))) < step / 2) {
        return true;
    }
    grid->has_fine_pins = true;
    grid->integers = false;
    return mwi_grid_pin(job, grid, p, place);
}

static const mwi_pin *find_pin(const mwi_grid *grid, mwi_vec3 p) {
    const mw_index index = mwi_map_get(&grid->pins_by_place, key_of(p));
    const mwi_pin *pin = index != MW_NONE ? &grid->pins.items[index] : NULL;
    return pin != NULL && mwi_length(mwi_sub(pin->from, p)) == 0 ? pin : NULL;
}

void mwi_grid_round(const void *data, double *values, size_t count, size_t components) {
    const mwi_grid grid = *(const mwi_grid *)data;
    for (double *value = values; value < values + count * components; value += components) {
        const mwi_vec3 p = mwi_vec3_load(value);
        const mwi_pin *pin = grid.pins.count > 0 ? find_pin(&grid, p) : NULL;
        if (grid.integers) {
            mwi_vec3_store(value, mwi_grid_cell(&grid, pin != NULL ? pin->to : p));
        } else {
            mwi_vec3_store(value, pin != NULL ? pin->to : mwi_grid_nearest(&grid, p));
        }
    }
}
