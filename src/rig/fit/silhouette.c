/* Voxelises a surface with a word of bits behind each pixel, and fills it. A voxel is solid if it
 * has surface on both sides along Z and along one other axis. Behind a hole, X and Y will do. That
 * asks nothing of winding or connectivity, so open, overlapping and inside-out parts all fill. */
#include "rig/fit/silhouette.h"

#include "base/memory.h"
#include "math/bounds.h"
#include "mesh/toolkit/parts.h"

#define LAYERS 64
#define MARGIN 2
#define SPACING 0.6      /* of samples, in voxels: close enough to leave no holes */
#define SAMPLE_LIMIT 2e7 /* a heap of huge triangles is sampled more thinly */

typedef struct voxel_grid {
    const mwi_silhouette *image;
    mwi_vec3 centre;
    double layer; /* a voxel's depth, in pixels */
    uint64_t *columns;
} voxel_grid;

static void load_triangle(const voxel_grid *grid, const mwi_surface *surface, size_t triangle,
                          mwi_vec3 corners[3]) {
    const mwi_silhouette *image = grid->image;
    for (size_t k = 0; k < 3; k++) {
        const mwi_vec3 world = mwi_vec3_at(surface->positions, surface->corners[3 * triangle + k]);
        const mwi_vec3 p = mwi_scale(mwi_sub(mwi_fit_view_point(&image->view, world), grid->centre),
                                     1 / image->view.cell);
        corners[k] = (mwi_vec3){p.x + image->width / 2.0, p.y + image->height / 2.0,
                                p.z / grid->layer + LAYERS / 2.0};
    }
}

static int step_count(double length, double spacing) {
    return 1 + (int)mwi_lesser(length / spacing, 2048);
}

static void mark_line(const voxel_grid *grid, mwi_vec3 from, mwi_vec3 line, int steps) {
    const int width = grid->image->width;
    const int height = grid->image->height;
    for (int i = 0; i <= steps; i++) {
        const double t = (double)i / steps;
        const mwi_vec3 p = {from.x + t * line.x, from.y + t * line.y, from.z + t * line.z};
        if (p.x >= 1 && p.x < width - 1 && p.y >= 1 && p.y < height - 1 && p.z >= 0 &&
            p.z < LAYERS) {
            grid->columns[(int)p.y * width + (int)p.x] |= (uint64_t)1 << (int)p.z;
        }
    }
}

/* Lines fan out to the shortest edge, so a sliver costs only its length. */
static void mark_triangle(const voxel_grid *grid, const mwi_vec3 corners[3], double spacing) {
    double lengths[3];
    size_t apex = 0;
    for (size_t k = 0; k < 3; k++) {
        lengths[k] = mwi_length(mwi_sub(corners[(k + 1) % 3], corners[(k + 2) % 3]));
        apex = lengths[k] < lengths[apex] ? k : apex;
    }
    const mwi_vec3 side = mwi_sub(corners[(apex + 1) % 3], corners[apex]);
    const mwi_vec3 base = mwi_sub(corners[(apex + 2) % 3], corners[(apex + 1) % 3]);
    const int lines = step_count(lengths[apex], spacing);
    const int steps =
        step_count(mwi_greater(lengths[(apex + 1) % 3], lengths[(apex + 2) % 3]), spacing);
    for (int i = 0; i <= lines; i++) {
        mark_line(grid, corners[apex], mwi_add_scaled(side, base, (double)i / lines), steps);
    }
}

static void mark_surface(const voxel_grid *grid, const mwi_surface *surface) {
    const double unit = 1 / grid->image->view.cell;
    double area = 0;
    for (size_t i = 0; i < surface->triangle_count; i++) {
        area += mwi_length(mwi_face_cross(surface->positions, surface->corners + 3 * i));
    }
    const double spacing = mwi_greater(sqrt(area / SAMPLE_LIMIT) * unit, SPACING);
    for (size_t i = 0; i < surface->triangle_count; i++) {
        mwi_vec3 corners[3];
        load_triangle(grid, surface, i, corners);
        mark_triangle(grid, corners, spacing);
    }
}

/* Adds to `between` the voxels of a row or column of pixels that have surface on both sides. */
static void enclose(const uint64_t *surface, uint64_t *between, uint64_t *before, size_t count,
                    size_t stride) {
    uint64_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        before[i] = seen |= surface[i * stride];
    }
    seen = 0;
    for (size_t i = count; i-- > 0;) {
        seen |= surface[i * stride];
        between[i * stride] |= seen & before[i];
    }
}

/* The bits from the lowest that is set to the highest. */
static uint64_t span_of(uint64_t bits) {
    return bits != 0 ? (UINT64_MAX >> __builtin_clzll(bits)) & (UINT64_MAX << __builtin_ctzll(bits))
                     : 0;
}

static mwi_fit_pixel longest_run(uint64_t bits, double layer) {
    int longest = 0;
    uint64_t starts = 0;
    for (; bits != 0; bits &= bits >> 1) {
        starts = bits;
        longest++;
    }
    const double first = starts != 0 ? 63 - __builtin_clzll(starts) : LAYERS / 2.0;
    return (mwi_fit_pixel){longest * layer, (first + (longest - LAYERS) / 2.0) * layer, 0};
}

/* The runs of `bits` that touch a seed. */
static uint64_t spread(uint64_t seeds, uint64_t bits) {
    for (uint64_t before = 0; seeds != before; seeds |= (seeds << 1 | seeds >> 1) & bits) {
        before = seeds;
    }
    return seeds;
}

static bool fill(mwi_job *job, const voxel_grid *grid) {
    const size_t width = (size_t)grid->image->width;
    const size_t height = (size_t)grid->image->height;
    const size_t size = width * height;
    uint64_t *along_x = mwi_alloc_zeroed(job, 2 * size + width + height, sizeof *along_x);
    if (along_x == NULL) {
        return false;
    }
    uint64_t *along_y = along_x + size;
    for (size_t y = 0; y < height; y++) {
        enclose(grid->columns + y * width, along_x + y * width, along_y + size, width, 1);
    }
    for (size_t x = 0; x < width; x++) {
        enclose(grid->columns + x, along_y + x, along_y + size, height, width);
    }
    for (size_t i = 0; i < size; i++) {
        const uint64_t closed = span_of(grid->columns[i]) & (along_x[i] | along_y[i]);
        grid->image->pixels[i] = longest_run(spread(closed, along_x[i] & along_y[i]), grid->layer);
    }
    mwi_free(job->ctx, along_x);
    return true;
}

/* Takes thickness as a terrain that drains at the border, and finds where water would stand. The
 * sweeps stop early, so the drain must not wind much. */
static void find_water_levels(const mwi_silhouette *image, double *levels) {
    const int width = image->width;
    const int count = width * image->height;
    for (int i = 0; i < count; i++) {
        const bool is_inner = i > width && i < count - width && (i + 1) % width > 1;
        levels[i] = is_inner ? HUGE_VAL : 0;
    }
    for (int sweep = 0; sweep < 4; sweep++) {
        const int way = sweep % 2 == 0 ? 1 : -1;
        for (int k = width + 1; k < count - width - 1; k++) {
            const int i = way > 0 ? k : count - 1 - k;
            const double *row = levels + (i - way * width);
            const double drain =
                mwi_lesser(mwi_lesser(row[-1], row[1]), mwi_lesser(row[0], levels[i - way]));
            levels[i] = mwi_lesser(levels[i], mwi_greater(drain, image->pixels[i].thickness));
        }
    }
}

/* Missing faces leave pits that would pass for an armpit or a crotch. A true gap is open at one
 * end, or is shut by something thin, or is tall and low, as between legs on a base. */
static bool fill_pits(mwi_job *job, const mwi_silhouette *image) {
    double *levels = mwi_alloc(job, mwi_silhouette_size(image), sizeof *levels);
    if (levels == NULL) {
        return false;
    }
    find_water_levels(image, levels);
    const int width = image->width;
    mwi_fit_pixel *pixels = image->pixels;
    for (int x = 0; x < width; x++) {
        int rim = x;
        for (int i = x; i < width * image->height; i += width) {
            if (levels[i] >
                mwi_greater(pixels[i].thickness + 0.03 * image->height, 0.06 * image->height)) {
                continue;
            }
            const bool is_pit =
                i - rim < width * (image->height / 8) || rim > width * (image->height / 4);
            for (int k = rim + width; is_pit && k < i; k += width) {
                pixels[k] = (mwi_fit_pixel){levels[k], (pixels[rim].z + pixels[i].z) / 2, 0};
            }
            rim = i;
        }
    }
    mwi_free(job->ctx, levels);
    return true;
}

static void remove_back_wear(const mwi_silhouette *image) {
    double volume = 0;
    double moment = 0;
    for (size_t i = 0; i < mwi_silhouette_size(image); i++) {
        volume += image->pixels[i].thickness;
        moment += image->pixels[i].thickness * image->pixels[i].z;
    }
    for (size_t i = 0; volume > 0 && i < mwi_silhouette_size(image); i++) {
        const mwi_fit_pixel pixel = image->pixels[i];
        const double behind = moment / volume - pixel.z - pixel.thickness / 2;
        if (behind > (pixel.thickness < 0.035 * image->height ? 0.055 : 0.1) * image->height) {
            image->pixels[i] = (mwi_fit_pixel){0};
        }
    }
}

/* A chamfer distance transform, in a pass each way. */
static void measure_clearance(const mwi_silhouette *image) {
    const int width = image->width;
    const int count = width * image->height;
    for (int way = 1; way >= -1; way -= 2) {
        const int row = way * width;
        for (int i = 0; i < count; i++) {
            mwi_fit_pixel *pixel = image->pixels + (way > 0 ? i : count - 1 - i);
            if (pixel->thickness > 0) {
                const double straight = mwi_lesser(pixel[-way].clearance, pixel[-row].clearance);
                const double slanted =
                    mwi_lesser(pixel[-row - 1].clearance, pixel[-row + 1].clearance);
                const double nearest = mwi_lesser(straight + 1, slanted + sqrt(2));
                pixel->clearance = way > 0 ? nearest : mwi_lesser(nearest, pixel->clearance);
            }
        }
    }
}

bool mwi_silhouette_create(mwi_job *job, const mwi_surface *surface, const mwi_fit_view *view,
                           mwi_silhouette *out) {
    const mwi_vec3 size = mwi_scale(mwi_bounds_size(&view->box), 1 / view->cell);

    /* Odd counts put the box's centre, where a symmetric mesh has its seam, inside a pixel. */
    *out = (mwi_silhouette){*view, ((int)(size.x + 0.5) + 2 * MARGIN) | 1,
                            ((int)(size.y + 0.5) + 2 * MARGIN) | 1, NULL};
    out->pixels = mwi_alloc(job, mwi_silhouette_size(out), sizeof *out->pixels);
    const voxel_grid grid = {out, mwi_bounds_centre(&view->box),
                             mwi_greater(size.z / (LAYERS - 1), 1),
                             mwi_alloc_zeroed(job, mwi_silhouette_size(out), sizeof(uint64_t))};
    bool made = out->pixels != NULL && grid.columns != NULL;
    if (made) {
        mark_surface(&grid, surface);
        made = fill(job, &grid);
    }
    if (made && view->is_whole_body) {
        made = fill_pits(job, out);
        remove_back_wear(out);
    }
    if (made) {
        measure_clearance(out);
    }
    mwi_free(job->ctx, grid.columns);
    return made;
}

mwi_vec3 mwi_silhouette_to_world(const mwi_silhouette *image, mwi_vec3 point) {
    const mwi_fit_view *view = &image->view;
    const mwi_vec3 middle = {(image->width - 1) / 2.0, (image->height - 1) / 2.0, 0};
    const mwi_vec3 p =
        mwi_add_scaled(mwi_bounds_centre(&view->box), mwi_sub(point, middle), view->cell);
    return mwi_add_scaled(mwi_add_scaled(mwi_scale(view->axes[0], p.x), view->axes[1], p.y),
                          view->axes[2], p.z);
}
