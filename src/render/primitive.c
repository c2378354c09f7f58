/* Primitives are clipped by the Sutherland-Hodgman algorithm and snapped to subpixels. Triangles
 * that share an edge clip and snap it alike, so there are no cracks. Attributes are interpolated as
 * in Olano and Greer, "Triangle scan conversion using 2D homogeneous coordinates": the inverse of
 * the matrix of corners gives perspective-correct weights even for a triangle that reaches behind
 * the eye, so clipping never interpolates an attribute. */
#include "render/primitive.h"

static void weigh_equally(const mwi_primitive *primitive, mwi_vec3 planes[3]) {
    const size_t count = primitive->draw->corner_count;
    double total = 0;
    for (size_t k = 0; k < count; k++) {
        total += fabs(primitive->projected[k].w);
    }
    for (size_t k = 0; k < 3; k++) {
        planes[k] = (mwi_vec3){0, 0, k < count ? 1 / total : 0};
    }
}

void mwi_primitive_planes(const mwi_primitive *primitive, double left, double top,
                          mwi_vec3 planes[3]) {
    const size_t count = primitive->draw->corner_count;
    mwi_vec3 corners[3];
    for (size_t k = 0; k < 3; k++) {
        const mwi_projected *p = &primitive->projected[k];
        corners[k] = (mwi_vec3){p->x - left * p->w, p->y - top * p->w, p->w};
    }
    const mwi_vec3 side = mwi_cross(corners[0], corners[1]);
    if (count == 2) {
        /* A line gets a third corner at infinity, so attributes are constant across its width. */
        corners[2] = (mwi_vec3){side.x, side.y, 0};
    }
    const double determinant = mwi_dot(side, corners[2]);
    if (count == 1 || !isnormal(determinant)) {
        weigh_equally(primitive, planes);
        return;
    }
    const double inverse = 1 / determinant;
    planes[0] = mwi_scale(mwi_cross(corners[1], corners[2]), inverse);
    planes[1] = mwi_scale(mwi_cross(corners[2], corners[0]), inverse);
    planes[2] = mwi_scale(side, count == 3 ? inverse : 0);
}

enum {
    PLANES = 6
};

typedef struct polygon {
    mwi_projected corners[MWI_MOST_OUTLINE];
    size_t count;
} polygon;

/* A point's signed distance from each clip plane, positive inside. */
static inline void plane_distances(const mwi_camera *camera, const mwi_projected *p,
                                   double room[PLANES]) {
    const double guard = MWI_GUARD_BAND * p->w;
    room[0] = p->depth - camera->near_plane;
    room[1] = camera->far_plane - p->depth;
    room[2] = guard - p->x;
    room[3] = guard + p->x;
    room[4] = guard - p->y;
    room[5] = guard + p->y;
}

/* Interpolates from the inside point, so that two triangles cut a shared edge at the same place. */
static mwi_projected intersection(const mwi_projected *in, double in_room, const mwi_projected *out,
                                  double out_room) {
    const double share = in_room / (in_room - out_room);
    return (mwi_projected){in->x + share * (out->x - in->x), in->y + share * (out->y - in->y),
                           in->w + share * (out->w - in->w),
                           in->depth + share * (out->depth - in->depth)};
}

/* Clips against one plane. A line is treated as an open polygon. */
static void clip_to_plane(const mwi_camera *camera, size_t plane, bool closed, polygon *buffer) {
    double rooms[MWI_MOST_OUTLINE][PLANES];
    for (size_t i = 0; i < buffer->count; i++) {
        plane_distances(camera, &buffer->corners[i], rooms[i]);
    }
    polygon kept = {.count = 0};
    for (size_t i = 0; i < buffer->count && kept.count + 2 <= MWI_MOST_OUTLINE; i++) {
        const size_t next = (i + 1) % buffer->count;
        const bool inside = rooms[i][plane] >= 0;
        if (inside) {
            kept.corners[kept.count++] = buffer->corners[i];
        }
        if ((closed || next > 0) && inside != (rooms[next][plane] >= 0)) {
            const size_t in = inside ? i : next;
            const size_t out = inside ? next : i;
            kept.corners[kept.count++] = intersection(&buffer->corners[in], rooms[in][plane],
                                                      &buffer->corners[out], rooms[out][plane]);
        }
    }
    *buffer = kept;
}

/* False if too few corners are left, or a coordinate has overflowed. */
static bool clip(const mwi_camera *camera, polygon *buffer) {
    const size_t count = buffer->count;
    for (size_t plane = 0; plane < PLANES; plane++) {
        clip_to_plane(camera, plane, count == 3, buffer);
    }
    bool sound = buffer->count >= count;
    for (size_t i = 0; i < buffer->count; i++) {
        const mwi_projected *p = &buffer->corners[i];
        sound &= fabs(p->x) < 2 * MWI_GUARD_BAND * p->w && fabs(p->y) < 2 * MWI_GUARD_BAND * p->w;
    }
    return sound;
}

/* Facing is decided after snapping, since a sliver that gains area by snapping must be drawn to
 * avoid a crack. */
static bool outline_face(const mwi_draw *draw, const mwi_raster_state *state,
                         mwi_outline *outline) {
    mwi_screen_point *screen_points = outline->screen_points;
    int64_t area = 0;
    for (size_t i = 2; i < outline->count; i++) {
        area += mwi_screen_area(screen_points[0], screen_points[i - 1], screen_points[i]);
    }
    outline->back = (area > 0) != draw->mirrored;
    if (area == 0 || (outline->back && !draw->shader->double_sided && !state->keeps_backs)) {
        return false;
    }
    for (size_t i = 1, k = outline->count - 1; area < 0 && i < k; i++, k--) {
        const mwi_screen_point other = screen_points[i];
        screen_points[i] = screen_points[k];
        screen_points[k] = other;
    }
    return true;
}

/* The quad extends a little past the line's ends, which closes the joins of a strip. */
static bool outline_line(double radius, mwi_outline *outline) {
    const mwi_screen_point from = outline->screen_points[0];
    const mwi_screen_point to = outline->screen_points[1];
    const mwi_vec3 span = {(double)(to.x - from.x), (double)(to.y - from.y), 0};
    const mwi_vec3 extent = mwi_scale(mwi_unit(span), radius * MWI_SUBPIXELS);
    const int64_t x = mwi_snap_to_subpixel(extent.x);
    const int64_t y = mwi_snap_to_subpixel(extent.y);
    outline->screen_points[0] = (mwi_screen_point){from.x - x / 2 + y, from.y - y / 2 - x};
    outline->screen_points[1] = (mwi_screen_point){to.x + x / 2 + y, to.y + y / 2 - x};
    outline->screen_points[2] = (mwi_screen_point){to.x + x / 2 - y, to.y + y / 2 + x};
    outline->screen_points[3] = (mwi_screen_point){from.x - x / 2 - y, from.y - y / 2 + x};
    outline->count = 4;
    return x != 0 || y != 0;
}

static bool outline_point(double radius, mwi_outline *outline) {
    const mwi_screen_point centre = outline->screen_points[0];
    const int64_t extent = mwi_snap_to_subpixel(radius * MWI_SUBPIXELS);
    outline->screen_points[0] = (mwi_screen_point){centre.x - extent, centre.y - extent};
    outline->screen_points[1] = (mwi_screen_point){centre.x + extent, centre.y - extent};
    outline->screen_points[2] = (mwi_screen_point){centre.x + extent, centre.y + extent};
    outline->screen_points[3] = (mwi_screen_point){centre.x - extent, centre.y + extent};
    outline->count = 4;
    return true;
}

bool mwi_primitive_outline(const mwi_primitive *primitive, const mwi_raster_state *state,
                           mwi_outline *outline) {
    const size_t count = primitive->draw->corner_count;
    const mwi_projected *corners = primitive->projected;
    polygon clipped;
    outline->count = count;
    outline->back = false;
    if (!mwi_needs_no_clipping(state->camera, &corners[0]) ||
        !mwi_needs_no_clipping(state->camera, &corners[1]) ||
        !mwi_needs_no_clipping(state->camera, &corners[2])) {
        memcpy(clipped.corners, corners, sizeof primitive->projected);
        clipped.count = count;
        if (!clip(state->camera, &clipped)) {
            return false;
        }
        corners = clipped.corners;
        outline->count = clipped.count;
    }
    for (size_t i = 0; i < outline->count; i++) {
        outline->screen_points[i] = mwi_screen_point_of(&corners[i]);
    }
    if (count == 3) {
        return outline_face(primitive->draw, state, outline);
    }
    return count == 2 ? outline_line(state->line_radius, outline)
                      : outline_point(state->point_radius, outline);
}
