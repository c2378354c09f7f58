/* Fingers are the branches of a close silhouette of the hand. Its pixels are joined from the
 * farthest to the wrist inwards, and a branch that lasts long enough before it meets another is a
 * finger: Edelsbrunner, Letscher and Zomorodian, "Topological persistence and simplification",
 * 2002. */
#include "base/sets.h"
#include "base/sort.h"
#include "math/bounds.h"
#include "rig/fit/figure.h"

#define HAND_PIXELS 96.0 /* from the wrist to the fingertips */
#define LEAST_BRANCH (0.07 * HAND_PIXELS)
#define LEAST_WIDTH (0.045 * HAND_PIXELS)
#define VIEWS 4 /* round the hand's axis, since the palm may face any way */
#define MAX_BRANCHES 16
#define FINGERS 4
#define GROOVE_REACH 5 /* about half the width of a finger */

/* In pixels, with no depth. */
typedef struct branch {
    uint32_t tip; /* a pixel */
    double length;
    mwi_vec3 sum; /* of its pixels */
    double area;
    bool has_forked;
} branch;

typedef struct hand_search {
    mwi_silhouette image;
    mwi_vec3 wrist;
    uint32_t *sets;
    branch *branches; /* for the root of each set; with no area, the pixel is not reached yet */
    branch digits[MAX_BRANCHES];
    size_t count;
} hand_search;

typedef struct digit {
    mwi_vec3 as_finger[4], as_thumb[4]; /* three joints and the tip, in the surface's frame */
    double reach;                       /* of its tip along the hand, in hands */
    double base;                        /* from the wrist to where it comes free, in hands */
    double length;
} digit;

/* What one view shows, in order across the hand. */
typedef struct digit_list {
    digit items[FINGERS + 1];
    size_t count;
} digit_list;

/* The thumb, and then the fingers from the index on. */
typedef struct hand {
    mwi_vec3 joints[FINGERS + 1][4];
    bool has_thumb;
    size_t fingers;
} hand;

/* Fingers that touch have a groove between them, which is cut out of the silhouette. */
static void cut_grooves(const hand_search *search) {
    const mwi_silhouette *image = &search->image;
    for (int x = (int)(search->wrist.x + 0.55 * HAND_PIXELS); x < image->width; x++) {
        for (int y = 0; y < image->height; y++) {
            mwi_fit_pixel *pixel = &image->pixels[y * image->width + x];
            double sides[2] = {0, 0};
            for (int i = 1; pixel->thickness > 0 && i <= GROOVE_REACH; i++) {
                sides[0] = mwi_greater(mwi_silhouette_at(image, x, y - i)->thickness, sides[0]);
                sides[1] = mwi_greater(mwi_silhouette_at(image, x, y + i)->thickness, sides[1]);
            }
            if (pixel->thickness < 0.8 * mwi_lesser(sides[0], sides[1])) {
                pixel->clearance = 0;
            }
        }
    }
}

static mwi_vec3 from_wrist(const hand_search *search, uint32_t pixel) {
    return mwi_sub(mwi_silhouette_point(&search->image, pixel), search->wrist);
}

static void join_branches(hand_search *search, uint32_t a, uint32_t b, double level) {
    branch pair[2] = {search->branches[a], search->branches[b]};
    for (size_t i = 0; i < 2; i++) {
        pair[i].length = mwi_length(from_wrist(search, pair[i].tip)) - level;
    }
    const bool forks = pair[0].length >= LEAST_BRANCH && pair[1].length >= LEAST_BRANCH;
    for (size_t i = 0; forks && i < 2; i++) {
        if (!pair[i].has_forked && search->count < MAX_BRANCHES) {
            search->digits[search->count++] = pair[i];
        }
    }
    mwi_sets_join(search->sets, a, b);
    search->branches[mwi_sets_find(search->sets, a)] =
        (branch){pair[pair[1].length > pair[0].length].tip, 0, mwi_add(pair[0].sum, pair[1].sum),
                 pair[0].area + pair[1].area, forks || pair[0].has_forked || pair[1].has_forked};
}

static void add_pixel(hand_search *search, uint32_t pixel) {
    const mwi_vec3 p = from_wrist(search, pixel);
    search->branches[pixel] = (branch){.tip = pixel, .sum = p, .area = 1};
    for (int i = 0; i < 9; i++) {
        const uint32_t other =
            (uint32_t)((int)pixel + (i / 3 - 1) * search->image.width + i % 3 - 1);
        const uint32_t a = mwi_sets_find(search->sets, pixel);
        const uint32_t b = mwi_sets_find(search->sets, other);
        if (a != b && search->branches[b].area > 0) {
            join_branches(search, a, b, mwi_length(p));
        }
    }
}

/* Keeps the branches that are joined to the wrist, beyond it, no slivers, and within a hand's
 * reach. */
static void keep_digits(hand_search *search, uint32_t wrist) {
    size_t kept = 0;
    for (size_t i = 0; i < search->count; i++) {
        const branch found = search->digits[i];
        const mwi_vec3 tip = from_wrist(search, found.tip);
        if (mwi_sets_find(search->sets, found.tip) == mwi_sets_find(search->sets, wrist) &&
            found.area > LEAST_WIDTH * found.length && tip.x > 0.15 * HAND_PIXELS &&
            mwi_length(tip) < 1.35 * HAND_PIXELS) {
            search->digits[kept++] = found;
        }
    }
    search->count = kept;
}

static bool find_branches(mwi_job *job, hand_search *search) {
    const size_t size = mwi_silhouette_size(&search->image);
    uint64_t *order = mwi_alloc(job, 2 * size, sizeof *order);
    search->sets = mwi_sets_create(job, size);
    search->branches = mwi_alloc_zeroed(job, size, sizeof *search->branches);
    if (order != NULL && search->sets != NULL && search->branches != NULL) {
        size_t count = 0;
        for (uint32_t i = 0; i < size; i++) {
            if (search->image.pixels[i].clearance > 0) {
                order[count++] = mwi_keyed((uint32_t)(64 * mwi_length(from_wrist(search, i))), i);
            }
        }
        mwi_sort_keyed(order, order + size, count);
        for (size_t i = count; i-- > 0;) {
            add_pixel(search, (uint32_t)order[i]);
        }
        keep_digits(search, count > 0 ? (uint32_t)order[0] : 0);
    }
    mwi_free(job->ctx, order);
    mwi_free(job->ctx, search->sets);
    mwi_free(job->ctx, search->branches);
    return mwi_ok(job);
}

static double slope(const branch *found) {
    return found->sum.y / mwi_length(found->sum);
}

static void sort_across(hand_search *search) {
    for (size_t i = 1; i < search->count; i++) {
        const branch moved = search->digits[i];
        size_t at = i;
        for (; at > 0 && slope(&search->digits[at - 1]) > slope(&moved); at--) {
            search->digits[at] = search->digits[at - 1];
        }
        search->digits[at] = moved;
    }
}

/* Gives depth to four points that are measured from the wrist. */
static void lift(const hand_search *search, const mwi_vec3 flat[4], mwi_vec3 joints[4]) {
    double z = 0;
    for (size_t k = 0; k < 4; k++) {
        mwi_vec3 p = mwi_add(search->wrist, flat[k]);
        const mwi_fit_pixel *pixel = mwi_silhouette_at(&search->image, p.x, p.y);
        p.z = z = pixel->thickness > 0 ? pixel->z : z;
        joints[k] = mwi_silhouette_to_world(&search->image, p);
    }
}

/* A knuckle lies inside the palm, and the thumb's first joint is near the wrist. */
static digit place_digit(const hand_search *search, const branch *found) {
    const mwi_vec3 tip = from_wrist(search, found->tip);
    const mwi_vec3 middle = mwi_scale(found->sum, 1 / found->area);
    const double reach = mwi_length(tip);
    const mwi_vec3 back = found->length > 0.2 * reach ? mwi_sub(middle, tip) : mwi_negate(tip);
    const double length = mwi_clamp(1.2 * found->length, 0.42 * reach, 0.6 * reach);
    const mwi_vec3 knuckle = mwi_add_scaled(tip, mwi_unit(back), length);
    digit placed = {.reach = tip.x / HAND_PIXELS,
                    .base = (reach - found->length) / HAND_PIXELS,
                    .length = found->length};
    lift(search,
         (mwi_vec3[]){knuckle, mwi_fit_between(knuckle, tip, 0.45),
                      mwi_fit_between(knuckle, tip, 0.75), tip},
         placed.as_finger);
    lift(search,
         (mwi_vec3[]){mwi_scale(middle, 0.3), knuckle, mwi_fit_between(knuckle, tip, 0.5), tip},
         placed.as_thumb);
    return placed;
}

/* The view's X runs along the hand, from a little behind the wrist. */
static mwi_fit_view view_of_hand(mwi_vec3 wrist, mwi_vec3 tip, size_t turn) {
    static const double turns[VIEWS][2] = {{1, 0}, {1, 1}, {0, 1}, {-1, 1}};
    const double length = mwi_fit_distance(wrist, tip);
    const mwi_vec3 along = mwi_unit(mwi_sub(tip, wrist));
    const mwi_vec3 up = mwi_unit_or(mwi_cross((mwi_vec3){0, 0, 1}, along), (mwi_vec3){0, 1, 0});
    const mwi_vec3 across = mwi_unit(
        mwi_add_scaled(mwi_scale(mwi_cross(along, up), turns[turn][0]), up, turns[turn][1]));
    mwi_fit_view view = {.axes = {along, across, mwi_cross(along, across)},
                         .box = mwi_bounds_empty(),
                         .cell = length / HAND_PIXELS};
    const mwi_vec3 at = mwi_fit_view_point(&view, wrist);
    mwi_bounds_add(&view.box, mwi_add_scaled(at, (mwi_vec3){-0.1, -0.9, -0.6}, length));
    mwi_bounds_add(&view.box, mwi_add_scaled(at, (mwi_vec3){1.4, 0.9, 0.6}, length));
    return view;
}

static digit_list look_at_hand(mwi_job *job, const mwi_surface *surface, const mwi_fit_view *view) {
    hand_search search = {0};
    if (mwi_silhouette_create(job, surface, view, &search.image)) {
        search.wrist = (mwi_vec3){(search.image.width - 1) / 2.0 - 0.65 * HAND_PIXELS,
                                  (search.image.height - 1) / 2.0, 0};
        cut_grooves(&search);
        find_branches(job, &search);
    }
    sort_across(&search);
    digit_list seen = {.count = search.count <= FINGERS + 1 ? search.count : 0};
    for (size_t i = 0; i < seen.count; i++) {
        seen.items[i] = place_digit(&search, &search.digits[i]);
    }
    mwi_free(job->ctx, search.image.pixels);
    return seen;
}

/* The digit that is nearest to the wrist in any view, if it is near enough or one of five. */
static const digit *choose_thumb(const digit_list views[VIEWS]) {
    const digit *thumb = NULL;
    for (size_t turn = 0; turn < VIEWS; turn++) {
        for (size_t i = 0; i < views[turn].count; i++) {
            const digit *each = &views[turn].items[i];
            if ((each->reach < 0.75 || views[turn].count > FINGERS) &&
                (thumb == NULL || each->reach + each->base < thumb->reach + thumb->base)) {
                thumb = each;
            }
        }
    }
    return thumb;
}

/* From the view that shows most. One branch beside the thumb is a mitten, and no finger. */
static digit_list choose_fingers(const digit_list views[VIEWS], const digit *thumb, double size) {
    digit_list best = {0};
    double best_length = 0;
    for (size_t turn = 0; turn < VIEWS; turn++) {
        digit_list fingers = {0};
        double length = 0;
        for (size_t i = 0; i < views[turn].count; i++) {
            const digit *each = &views[turn].items[i];
            if (thumb == NULL ||
                mwi_fit_distance(each->as_thumb[3], thumb->as_thumb[3]) > 0.25 * size) {
                fingers.items[fingers.count++] = *each;
                length += HAND_PIXELS + each->length;
            }
        }
        if (fingers.count >= 2 && fingers.count <= FINGERS && length > best_length) {
            best = fingers;
            best_length = length;
        }
    }
    return best;
}

/* The index finger is beside the thumb, or else in front. */
static hand name_digits(const digit_list views[VIEWS], double size) {
    const digit *thumb = choose_thumb(views);
    const digit_list fingers = choose_fingers(views, thumb, size);
    hand named = {.has_thumb = thumb != NULL, .fingers = fingers.count};
    if (thumb != NULL) {
        memcpy(named.joints[0], thumb->as_thumb, sizeof thumb->as_thumb);
    }
    for (size_t i = 0; i < fingers.count; i++) {
        const mwi_vec3 first = fingers.items[0].as_finger[0];
        const mwi_vec3 last = fingers.items[fingers.count - 1].as_finger[0];
        const bool reversed = thumb != NULL ? mwi_fit_distance(last, thumb->as_thumb[2]) <
                                                  mwi_fit_distance(first, thumb->as_thumb[2])
                                            : last.z > first.z;
        memcpy(named.joints[reversed ? fingers.count - i : 1 + i], fingers.items[i].as_finger,
               sizeof named.joints[0]);
    }
    return named;
}

static bool find_hand(mwi_job *job, const mwi_surface *surface, mwi_vec3 wrist, mwi_vec3 tip,
                      hand *out) {
    const mwi_vec3 centre = mwi_fit_between(wrist, tip, 0.6);
    const double radius = mwi_fit_distance(wrist, tip);
    MWI_LIST(uint32_t) corners = {0};
    MWI_RESERVE(job, &corners, surface->triangle_count);
    for (size_t i = 0; i < 3 * surface->triangle_count; i += 3) {
        bool is_near = false;
        for (size_t k = 0; k < 3; k++) {
            const mwi_vec3 p =
                mwi_sub(mwi_vec3_at(surface->positions, surface->corners[i + k]), centre);
            is_near |= mwi_dot(p, p) < radius * radius;
        }
        for (size_t k = 0; is_near && k < 3; k++) {
            MWI_ADD(job, &corners, surface->corners[i + k]);
        }
    }
    const mwi_surface part = {.triangle_count = corners.count / 3,
                              .positions = surface->positions,
                              .corners = corners.items};
    digit_list views[VIEWS] = {0};
    for (size_t turn = 0; turn < VIEWS && corners.count > 0 && mwi_ok(job); turn++) {
        const mwi_fit_view view = view_of_hand(wrist, tip, turn);
        views[turn] = look_at_hand(job, &part, &view);
    }
    *out = name_digits(views, radius);
    mwi_free(job->ctx, corners.items);
    return mwi_ok(job);
}

static void add_digits(const hand *found, size_t side, mwi_fitted_person *person) {
    for (size_t i = found->has_thumb ? 0 : 1; i <= found->fingers; i++) {
        for (size_t k = 0; k < 3; k++) {
            const size_t bone = (size_t)mwi_human_sided(MWI_LEFT_THUMB, side) + 3 * i + k;
            person->present[bone] = true;
            person->heads[bone] = found->joints[i][k];
            person->tails[bone] = found->joints[i][k + 1];
        }
    }
    if (found->fingers > 0) {
        person->tails[mwi_human_sided(MWI_LEFT_HAND, side)] =
            mwi_fit_between(found->joints[1][0], found->joints[found->fingers][0], 0.4);
    }
}

bool mwi_fit_fingers(mwi_job *job, const mwi_surface *surface, const double *mirror_x,
                     mwi_fitted_person *person) {
    hand hands[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        const mwi_human_bone bone = mwi_human_sided(MWI_LEFT_HAND, side);
        find_hand(job, surface, person->heads[bone], person->tails[bone], &hands[side]);
    }
    if (mirror_x != NULL) {
        const size_t clearer =
            hands[1].fingers + hands[1].has_thumb > hands[0].fingers + hands[0].has_thumb;
        hand *other = &hands[1 - clearer];
        *other = hands[clearer];
        for (size_t i = 0; i < 4 * (other->fingers + 1); i++) {
            other->joints[i / 4][i % 4].x = 2 * *mirror_x - other->joints[i / 4][i % 4].x;
        }
    }
    add_digits(&hands[0], 0, person);
    add_digits(&hands[1], 1, person);
    return mwi_ok(job);
}
