/* A surface as a solid, seen along Z: an image of its thickness and depth. */
#ifndef MWI_RIG_FIT_SILHOUETTE_H
#define MWI_RIG_FIT_SILHOUETTE_H

#include "math/vec3.h"
#include "mesh/surface.h"

/* A box to look at. A point's coordinates are its dot products with the axes. */
typedef struct mwi_fit_view {
    mwi_vec3 axes[3]; /* orthonormal */
    mw_bounds box;
    double cell;        /* the size of a pixel */
    bool is_whole_body; /* pits are filled, and capes, wings and tails well behind are left out */
} mwi_fit_view;

/* Of the longest solid run behind a pixel. All are in pixels, and 0 outside the silhouette. */
typedef struct mwi_fit_pixel {
    double thickness;
    double z;         /* of the run's middle */
    double clearance; /* the distance to the outline */
} mwi_fit_pixel;

/* Pixels have their centres at whole coordinates, and the outermost are empty. */
typedef struct mwi_silhouette {
    mwi_fit_view view;
    int width, height;
    mwi_fit_pixel *pixels; /* the caller frees them, even on failure */
} mwi_silhouette;

bool mwi_silhouette_create(mwi_job *job, const mwi_surface *surface, const mwi_fit_view *view,
                           mwi_silhouette *out);

/* A point in pixels, in the surface's frame. */
mwi_vec3 mwi_silhouette_to_world(const mwi_silhouette *image, mwi_vec3 point);

static inline mwi_vec3 mwi_fit_view_point(const mwi_fit_view *view, mwi_vec3 p) {
    return (mwi_vec3){mwi_dot(p, view->axes[0]), mwi_dot(p, view->axes[1]),
                      mwi_dot(p, view->axes[2])};
}

static inline size_t mwi_silhouette_size(const mwi_silhouette *image) {
    return (size_t)image->width * (size_t)image->height;
}

/* The nearest pixel, which is empty outside the image. */
static inline const mwi_fit_pixel *mwi_silhouette_at(const mwi_silhouette *image, double x,
                                                     double y) {
    const bool inside = x >= 0 && y >= 0 && x <= image->width - 1 && y <= image->height - 1;
    return image->pixels + (inside ? (int)(y + 0.5) * image->width + (int)(x + 0.5) : 0);
}

static inline bool mwi_silhouette_has(const mwi_silhouette *image, double x, double y) {
    return mwi_silhouette_at(image, x, y)->thickness > 0;
}

static inline mwi_vec3 mwi_silhouette_point(const mwi_silhouette *image, size_t pixel) {
    const size_t row = pixel / (size_t)image->width;
    return (mwi_vec3){(double)(pixel % (size_t)image->width), (double)row, 0};
}

/* paths.c: the cheapest way from a pixel to a vertical line. */
typedef struct mwi_fit_path {
    double cost;
    double length;
    double outside; /* how much of the length crosses gaps */
    uint32_t next;  /* a pixel, or MW_NONE at the line and where there is no way */
} mwi_fit_path;

/* A path for each pixel, which keeps to the middle of limbs and may cross gaps of `max_outside` in
 * all. The caller frees them. */
mwi_fit_path *mwi_silhouette_paths(mwi_job *job, const mwi_silhouette *image, double line,
                                   double max_outside);

#endif
