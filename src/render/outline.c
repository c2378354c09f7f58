/* Clipping an element, and rounding it to subpixels. Two triangles that share an edge cut and round
 * it alike, so there is never a gap between them. */
#include "render/element.h"

enum {
    PLANES = 6,
    GUARD = 1 << 20 /* pixels from the corner, within which areas in subpixels fit 64 bits */
};

typedef struct polygon {
    mwi_projected corners[MWI_MOST_OUTLINE];
    size_t count;
} polygon;

/* How far a point is on the inner side of each plane. */
static inline void measure_room(const mwi_camera *camera, const mwi_projected *p,
                                double room[PLANES]) {
    const double guard = GUARD * p->w;
    room[0] = p->depth - camera->near_plane;
    room[1] = camera->far_plane - p->depth;
    room[2] = guard - p->x;
    room[3] = guard + p->x;
    room[4] = guard - p->y;
    room[5] = guard + p->y;
}

static inline bool is_within(const mwi_camera *camera, const mwi_projected *p) {
    const double guard = GUARD * p->w;
    return p->depth >= camera->near_plane && p->depth <= camera->far_plane && fabs(p->x) < guard &&
           fabs(p->y) < guard;
}

/* Always from the inner point, so that the direction of the edge makes no difference. */
static mwi_projected crossing(const mwi_projected *in, double in_room, const mwi_projected *out,
                              double out_room) {
    const double share = in_room / (in_room - out_room);
    return (mwi_projected){in->x + share * (out->x - in->x), in->y + share * (out->y - in->y),
                           in->w + share * (out->w - in->w),
                           in->depth + share * (out->depth - in->depth)};
}

/* Sutherland and Hodgman's step. A line is a polygon that is not closed. */
static void cut(const mwi_camera *camera, size_t plane, bool closed, polygon *shape) {
    double rooms[MWI_MOST_OUTLINE][PLANES];
    for (size_t i = 0; i < shape->count; i++) {
        measure_room(camera, &shape->corners[i], rooms[i]);
    }
    polygon kept = {.count = 0};
    for (size_t i = 0; i < shape->count && kept.count + 2 <= MWI_MOST_OUTLINE; i++) {
        const size_t next = (i + 1) % shape->count;
        const bool inside = rooms[i][plane] >= 0;
        if (inside) {
            kept.corners[kept.count++] = shape->corners[i];
        }
        if ((closed || next > 0) && inside != (rooms[next][plane] >= 0)) {
            const size_t in = inside ? i : next;
            const size_t out = inside ? next : i;
            kept.corners[kept.count++] = crossing(&shape->corners[in], rooms[in][plane],
                                                  &shape->corners[out], rooms[out][plane]);
        }
    }
    *shape = kept;
}

/* False if too little is left, or overflow has made nonsense of it. */
static bool clip(const mwi_camera *camera, polygon *shape) {
    const size_t count = shape->count;
    for (size_t plane = 0; plane < PLANES; plane++) {
        cut(camera, plane, count == 3, shape);
    }
    bool sound = shape->count >= count;
    for (size_t i = 0; i < shape->count; i++) {
        const mwi_projected *p = &shape->corners[i];
        sound &= fabs(p->x) < 2 * GUARD * p->w && fabs(p->y) < 2 * GUARD * p->w;
    }
    return sound;
}

static inline int64_t nearest_step(double subpixels) {
    return (int64_t)mwi_nearest_whole(subpixels);
}

static inline mwi_spot spot_of(const mwi_projected *p) {
    const double scale = MWI_SUBPIXELS / p->w;
    return (mwi_spot){nearest_step(p->x * scale), nearest_step(p->y * scale)};
}

/* The side is told from the rounded corners: a sliver that rounding opens must fill its gap. */
static bool outline_face(const mwi_draw *draw, const mwi_pen *pen, mwi_outline *outline) {
    mwi_spot *spots = outline->spots;
    int64_t area = 0;
    for (size_t i = 2; i < outline->count; i++) {
        area += mwi_spots_area(spots[0], spots[i - 1], spots[i]);
    }
    outline->back = (area > 0) != draw->mirrored;
    if (area == 0 || (outline->back && !draw->paint->double_sided && !pen->keeps_backs)) {
        return false;
    }
    for (size_t i = 1, k = outline->count - 1; area < 0 && i < k; i++, k--) {
        const mwi_spot other = spots[i];
        spots[i] = spots[k];
        spots[k] = other;
    }
    return true;
}

/* It reaches a little past its ends, which closes the joints of a strip. */
static bool outline_line(double radius, mwi_outline *outline) {
    const mwi_spot from = outline->spots[0];
    const mwi_spot to = outline->spots[1];
    const mwi_vec3 span = {(double)(to.x - from.x), (double)(to.y - from.y), 0};
    const mwi_vec3 reach = mwi_scale(mwi_unit(span), radius * MWI_SUBPIXELS);
    const int64_t x = nearest_step(reach.x);
    const int64_t y = nearest_step(reach.y);
    outline->spots[0] = (mwi_spot){from.x - x / 2 + y, from.y - y / 2 - x};
    outline->spots[1] = (mwi_spot){to.x + x / 2 + y, to.y + y / 2 - x};
    outline->spots[2] = (mwi_spot){to.x + x / 2 - y, to.y + y / 2 + x};
    outline->spots[3] = (mwi_spot){from.x - x / 2 - y, from.y - y / 2 + x};
    outline->count = 4;
    return x != 0 || y != 0;
}

static bool outline_point(double radius, mwi_outline *outline) {
    const mwi_spot centre = outline->spots[0];
    const int64_t reach = nearest_step(radius * MWI_SUBPIXELS);
    outline->spots[0] = (mwi_spot){centre.x - reach, centre.y - reach};
    outline->spots[1] = (mwi_spot){centre.x + reach, centre.y - reach};
    outline->spots[2] = (mwi_spot){centre.x + reach, centre.y + reach};
    outline->spots[3] = (mwi_spot){centre.x - reach, centre.y + reach};
    outline->count = 4;
    return true;
}

bool mwi_element_outline(const mwi_element *element, const mwi_pen *pen, mwi_outline *outline) {
    const size_t count = element->draw->corner_count;
    const mwi_projected *corners = element->projected;
    polygon clipped;
    outline->count = count;
    outline->back = false;
    if (!is_within(pen->camera, &corners[0]) || !is_within(pen->camera, &corners[1]) ||
        !is_within(pen->camera, &corners[2])) {
        memcpy(clipped.corners, corners, sizeof element->projected);
        clipped.count = count;
        if (!clip(pen->camera, &clipped)) {
            return false;
        }
        corners = clipped.corners;
        outline->count = clipped.count;
    }
    for (size_t i = 0; i < outline->count; i++) {
        outline->spots[i] = spot_of(&corners[i]);
    }
    if (count == 3) {
        return outline_face(element->draw, pen, outline);
    }
    return count == 2 ? outline_line(pen->line_radius, outline)
                      : outline_point(pen->point_radius, outline);
}
