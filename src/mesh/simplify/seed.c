/* What each point and wedge stands for at the start: its faces, and the lines that it must keep. */
#include "base/sort.h"
#include "base/threads.h"
#include "mesh/simplify/simplifier.h"

/* How stiffly each kind of line is held, beside a face as wide as the edge is long. */
#define BORDER_WEIGHT 4.0
#define SEAM_WEIGHT 1.0
#define CREASE_WEIGHT 0.25

typedef struct seeding {
    const mwi_simplifier *s;
    const mwi_patch *patch;
    const double *values; /* the features of the patch's wedges */
    double crease_cosine;
} seeding;

/* A face at the point in hand. */
typedef struct face {
    uint32_t corner;
    mwi_vec3 normal; /* unit, or zero */
} face;

typedef struct scratch {
    MWI_LIST(face) faces;
    MWI_LIST(uint64_t)
    sides; /* a neighbour, with twice its face's place, plus 1 if it comes before */
} scratch;

/* Between equal weights, which favour the source's vertices, and areas, which favour its surface.
 */
static double weight_of(const seeding *work, double area) {
    return sqrt(area) * work->patch->scale;
}

static const double *values_of(const seeding *work, uint32_t wedge) {
    return work->values + (wedge - work->patch->first_wedge) * work->s->layout.count;
}

/* The gradient of a function that is linear on the face is a blend of these two. A sliver's would
 * be huge and mean little, so it is damped. */
static void find_duals(mwi_vec3 u, mwi_vec3 v, mwi_vec3 normal, mwi_vec3 duals[2]) {
    const double sides = mwi_dot(u, u) + mwi_dot(v, v);
    const double divisor = mwi_dot(normal, normal) + 1e-5 * sides * sides;
    const double factor = divisor > 1e-290 ? 1 / divisor : 0;
    duals[0] = mwi_scale(mwi_cross(v, normal), factor);
    duals[1] = mwi_scale(mwi_cross(normal, u), factor);
}

static void add_gradients(const seeding *work, uint32_t corner, const mwi_vec3 duals[2],
                          double weight, mwi_quadric *quadric) {
    const mwi_simplifier *s = work->s;
    const uint32_t wedge = s->corner_wedges[corner];
    const double *own = values_of(work, wedge);
    const double *next = values_of(work, s->corner_wedges[mwi_next_corner(corner)]);
    const double *previous = values_of(work, s->corner_wedges[mwi_previous_corner(corner)]);
    mwi_feature *features = s->features + wedge * s->layout.count;
    const mwi_vec3 first = mwi_scale(duals[0], weight);
    const mwi_vec3 second = mwi_scale(duals[1], weight);
    double sums[3] = {0, 0, 0};
    for (size_t k = 0; k < s->layout.count; k++) {
        const double a = next[k] - own[k];
        const double b = previous[k] - own[k];
        features[k].gradient =
            mwi_add(features[k].gradient, mwi_add(mwi_scale(first, a), mwi_scale(second, b)));
        sums[0] += a * a;
        sums[1] += a * b;
        sums[2] += b * b;
    }

    /* The sum over the features of (a u + b v)², as three squares. */
    mwi_quadric_add_square(quadric, duals[0], weight * (sums[0] - sums[1]));
    mwi_quadric_add_square(quadric, duals[1], weight * (sums[2] - sums[1]));
    mwi_quadric_add_square(quadric, mwi_add(duals[0], duals[1]), weight * sums[1]);
    s->wedge_weights[wedge] -= weight;
}

/* A wedge's weight is negative while its sums are open. */
static void close_wedge(const seeding *work, uint32_t wedge, mwi_vec3 position,
                        mwi_quadric *quadric) {
    const mwi_simplifier *s = work->s;
    const double weight = -s->wedge_weights[wedge];
    mwi_feature *features = s->features + wedge * s->layout.count;
    for (size_t k = 0; weight > 0 && k < s->layout.count; k++) {
        const mwi_vec3 mean = mwi_scale(features[k].gradient, 1 / weight);
        mwi_quadric_add_square(quadric, mean, -weight);
        features[k] = (mwi_feature){mean, values_of(work, wedge)[k] - mwi_dot(mean, position)};
    }
    s->wedge_weights[wedge] = fabs(weight);
}

static face add_face(const seeding *work, uint32_t corner, mwi_summary *summary) {
    const mwi_simplifier *s = work->s;
    const mwi_vec3 own = s->positions[s->corner_points[corner]];
    const mwi_vec3 u = mwi_sub(s->positions[s->corner_points[mwi_next_corner(corner)]], own);
    const mwi_vec3 v = mwi_sub(s->positions[s->corner_points[mwi_previous_corner(corner)]], own);
    const mwi_vec3 normal = mwi_cross(u, v);
    const double length = mwi_length(normal);
    const mwi_vec3 unit = mwi_scale(normal, length > 1e-150 ? 1 / length : 0);
    const double weight = weight_of(work, length / 2);
    const double scale = work->patch->scale;
    mwi_quadric_add_square(&summary->quadric, unit, weight * scale * scale);
    summary->normal = mwi_add(summary->normal, normal);
    summary->weight += weight;
    if (s->layout.count > 0) {
        mwi_vec3 duals[2];
        find_duals(u, v, normal, duals);
        add_gradients(work, corner, duals, weight, &summary->quadric);
    }
    return (face){corner, unit};
}

static const face *face_of(const scratch *room, uint64_t side) {
    return &room->faces.items[(uint32_t)side / 2];
}

static uint32_t far_corner(const scratch *room, uint64_t side) {
    const uint32_t corner = face_of(room, side)->corner;
    return side % 2 == 0 ? mwi_next_corner(corner) : mwi_previous_corner(corner);
}

static bool same_sheet(const mwi_simplifier *s, uint32_t one, uint32_t other) {
    const uint32_t first = s->corner_wedges[one];
    const uint32_t second = s->corner_wedges[other];
    return first == second || s->original.sheets[first] == s->original.sheets[second];
}

/* Returns the stiffness of the edge that these sides make, and sets the point's flags by it. */
static double classify_edge(const seeding *work, const scratch *room, const uint64_t *sides,
                            size_t count, uint8_t *flags) {
    const mwi_simplifier *s = work->s;
    if (count == 1) {
        *flags |= MWI_POINT_BORDER | MWI_POINT_IRREGULAR;
        *flags |= s->opts->lock_borders ? MWI_POINT_LOCKED : 0;
        return BORDER_WEIGHT;
    }
    const face *one = face_of(room, sides[0]);
    const face *other = face_of(room, sides[1]);
    const bool in_step = (sides[0] + sides[1]) % 2 == 1;
    const bool seam = !same_sheet(s, one->corner, other->corner) ||
                      !same_sheet(s, far_corner(room, sides[0]), far_corner(room, sides[1]));
    const double cosine = mwi_dot(one->normal, other->normal) * (in_step ? 1 : -1);
    const bool has_faces =
        mwi_dot(one->normal, one->normal) * mwi_dot(other->normal, other->normal) > 0;
    const bool crease = count > 2 || (has_faces && cosine < work->crease_cosine);
    const bool locked = (seam && s->opts->lock_seams) || (crease && s->opts->lock_creases);
    *flags |= count > 2 || !in_step ? MWI_POINT_IRREGULAR : 0;
    *flags |= locked ? MWI_POINT_LOCKED : 0;
    return seam * SEAM_WEIGHT + crease * CREASE_WEIGHT;
}

/* A line is held by planes through it, at right angles to its faces. */
static void hold_lines(const seeding *work, const scratch *room, uint32_t point) {
    const mwi_simplifier *s = work->s;
    const uint64_t *sides = room->sides.items;
    const double scale = work->patch->scale;
    for (size_t first = 0, end = 0; first < room->sides.count; first = end) {
        while (end < room->sides.count && mwi_key_of(sides[end]) == mwi_key_of(sides[first])) {
            end++;
        }
        const double stiffness =
            classify_edge(work, room, sides + first, end - first, &s->flags[point]);
        for (size_t i = first; stiffness > 0 && i < end; i++) {
            const mwi_vec3 along = mwi_sub(s->positions[mwi_key_of(sides[i])], s->positions[point]);
            mwi_quadric_add_square(&s->summaries[point].quadric,
                                   mwi_unit(mwi_cross(along, face_of(room, sides[i])->normal)),
                                   stiffness * weight_of(work, mwi_dot(along, along)) * scale *
                                       scale);
        }
    }
}

static void open_wedges(const mwi_simplifier *s, const uint32_t *corners, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint32_t wedge = s->corner_wedges[corners[i]];
        if (i == 0 || wedge != s->corner_wedges[corners[i - 1]]) {
            s->wedge_weights[wedge] = 0;
            memset(s->features + wedge * s->layout.count, 0, s->layout.count * sizeof *s->features);
        }
    }
}

/* Most points have one wedge and a closed fan with no crease, and this tells so with no sorting. */
static bool is_plain(const seeding *work, const scratch *room, uint32_t point, size_t count) {
    const uint64_t *sides = room->sides.items;
    const face *faces = room->faces.items;
    bool plain = count <= 16 && (work->s->flags[point] & MWI_POINT_SEAM) == 0;
    uint32_t matched = 0;
    for (size_t i = 0; plain && i < count; i++) {
        size_t twin = i;
        for (size_t k = 0; k < count; k++) {
            twin = mwi_key_of(sides[2 * k + 1]) == mwi_key_of(sides[2 * i]) ? k : twin;
        }
        const uint32_t *wedges = work->s->corner_wedges;
        plain = twin != i && mwi_dot(faces[i].normal, faces[twin].normal) >= work->crease_cosine &&
                wedges[mwi_next_corner(faces[i].corner)] ==
                    wedges[mwi_previous_corner(faces[twin].corner)];
        matched |= 1U << twin;
    }
    return plain && matched + 1 == 1U << count;
}

static bool seed_point(mwi_job *job, const seeding *work, scratch *room, uint32_t point) {
    const mwi_simplifier *s = work->s;
    const uint32_t *corners = s->fans.corners + s->fans.starts[point];
    const uint32_t count = s->fans.starts[point + 1] - s->fans.starts[point];
    room->sides.count = 0;
    if (count > room->faces.capacity || (size_t)4 * count > room->sides.capacity) {
        if (!MWI_RESERVE(job, &room->faces, count) ||
            !MWI_RESERVE(job, &room->sides, (size_t)4 * count)) {
            return false;
        }
    }
    mwi_summary summary = {0};
    open_wedges(s, corners, count);
    uint64_t *sides = room->sides.items;
    for (uint32_t i = 0; i < count; i++) {
        room->faces.items[i] = add_face(work, corners[i], &summary);
        sides[room->sides.count++] =
            mwi_keyed(s->corner_points[mwi_next_corner(corners[i])], 2 * i);
        sides[room->sides.count++] =
            mwi_keyed(s->corner_points[mwi_previous_corner(corners[i])], 2 * i + 1);
    }
    for (uint32_t i = 0; s->layout.count > 0 && i < count; i++) {
        close_wedge(work, s->corner_wedges[corners[i]], s->positions[point], &summary.quadric);
    }
    s->summaries[point] = summary;
    if (count > 0 && !is_plain(work, room, point, count)) {
        mwi_sort_keyed(sides, sides + room->sides.count, room->sides.count);
        hold_lines(work, room, point);
    }
    return true;
}

static bool seed_points(mwi_job *job, void *data, size_t task) {
    const seeding *work = data;
    const size_t end = mwi_min((task + 1) * MWI_VERTEX_GRAIN, work->patch->point_count);
    scratch room = {0};
    bool sound = true;
    for (size_t i = task * MWI_VERTEX_GRAIN; sound && i < end; i++) {
        sound = seed_point(job, work, &room, work->patch->first_point + (uint32_t)i);
    }
    mwi_free(job->ctx, room.faces.items);
    mwi_free(job->ctx, room.sides.items);
    return sound;
}

bool mwi_patch_seed(mwi_job *job, void *simplifier, size_t index) {
    const mwi_simplifier *s = simplifier;
    const mwi_patch *patch = &s->patches[index];
    double *values = mwi_features_read(job, s, patch);
    seeding work = {s, patch, values,
                    cos(fmin(s->opts->crease_degrees, 180) * MWI_PI / 180) - 1e-12};
    const size_t tasks = (patch->point_count + (size_t)MWI_VERTEX_GRAIN - 1) / MWI_VERTEX_GRAIN;

    mwi_parallel_tasks(job, NULL, tasks, seed_points, &work);
    mwi_free(job->ctx, values);
    return mwi_ok(job);
}
