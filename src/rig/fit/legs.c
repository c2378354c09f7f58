/* The crotch and the legs' joints, from horizontal cuts. */
#include "rig/fit/figure.h"

#include <stdlib.h>

#define CROTCH_SHARE 0.72 /* the most, of the shoulders' height */
#define TRUNK_SHARE 0.36  /* from the hips to the shoulders, of the shoulders' height */

/* Whether there is a gap between two legs here. Legs that touch still have a groove. */
static bool divides(const mwi_figure *figure, mwi_vec3 at) {
    const double reach = 0.3 * figure->height;
    const double depth = fmin(mwi_figure_section(figure, 0, at, reach).depth,
                              mwi_figure_section(figure, 1, at, reach).depth);
    return mwi_silhouette_at(&figure->image, at.x, at.y)->thickness < 0.55 * depth;
}

static mwi_vec3 on_divide(const mwi_figure *figure, double y) {
    return (mwi_vec3){figure->divide + round(figure->slant * (y - figure->ground)), y, 0};
}

static mwi_fit_section leg_section(const mwi_figure *figure, size_t side, double y) {
    return mwi_figure_section(figure, side, on_divide(figure, y), 0.3 * figure->height);
}

static bool legs_are_apart(const mwi_figure *figure, double y) {
    return divides(figure, on_divide(figure, y));
}

/* A person may lean a little, so the gap is also sought beside the middle and aslant, where it
 * must be clearly taller to count. */
static void find_divide(mwi_figure *figure, double shoulders) {
    const int reach = (int)(0.04 * figure->height);
    const double highest = CROTCH_SHARE * (shoulders - figure->ground);
    mwi_figure trial = *figure;
    double best = -1;
    for (int tilt = -2; tilt <= 2; tilt++) {
        for (int offset = -reach; offset <= reach; offset++) {
            trial.slant = 0.04 * tilt;
            trial.divide = figure->middle + offset - round(trial.slant * 0.7 * highest);
            int rows = 0;
            for (int rise = 0; rise < highest; rise++) {
                rows += legs_are_apart(&trial, figure->ground + rise);
            }
            const double score = (rows + 1) / (1 + 0.015 * abs(offset) + 0.015 * abs(tilt));
            if (score > best) {
                best = score;
                figure->divide = trial.divide;
                figure->slant = trial.slant;
            }
        }
    }
}

/* A hole with no legs under it is no crotch. */
static bool has_legs_below(const mwi_figure *figure, int top) {
    int apart = 0;
    for (int y = top - 1; y >= figure->ground; y--) {
        apart += legs_are_apart(figure, y);
    }
    return apart > 0.5 * (top - figure->ground);
}

/* The top of the highest stretch of rows with two legs, or the ground. */
static double find_crotch(const mwi_figure *figure, double shoulders) {
    const int needed = (int)(0.02 * figure->height);
    int rows = 0;
    for (int y = (int)(figure->ground + CROTCH_SHARE * (shoulders - figure->ground));
         y >= figure->ground; y--) {
        rows = legs_are_apart(figure, y) ? rows + 1 : 0;
        if (rows == needed + 1 && has_legs_below(figure, y + rows)) {
            return y + rows;
        }
    }
    return figure->ground;
}

static double both_areas(const mwi_figure *figure, double y) {
    return leg_section(figure, 0, y).area + leg_section(figure, 1, y).area;
}

/* From the middle to the outside of the thigh. */
static double thigh_reach(const mwi_figure *figure, size_t side, double crotch) {
    const mwi_fit_section thigh = leg_section(figure, side, crotch - 2);
    return fabs(thigh.centre.x - figure->middle) + thigh.width / 2;
}

/* The hips are a little above the crotch. What looks like one may be the hem of a skirt or a coat,
 * where the body widens at once; then the trunk's usual length decides. */
static double find_hip_level(const mwi_figure *figure, double crotch, double shoulders) {
    const double chest = (figure->arms[0].armpit.x - figure->arms[1].armpit.x) / 2;
    const double standing = shoulders - figure->ground;
    const double usual =
        shoulders - mwi_clamp(2.2 * chest, TRUNK_SHARE * standing, 0.65 * standing);
    if (!figure->has_crotch) {
        return usual;
    }
    const double pelvis = fmin(thigh_reach(figure, 0, crotch), thigh_reach(figure, 1, crotch));
    const double seen =
        crotch + fmin(0.42 * fmin(pelvis, 1.3 * chest), 0.25 * (shoulders - crotch));
    const double highest = fmax(figure->ground + 0.67 * standing, crotch + 0.02 * standing);
    const bool is_hem = both_areas(figure, crotch + 2) > 1.5 * both_areas(figure, crotch - 3);
    return fmin(is_hem ? fmax(seen, usual) : seen, highest);
}

/* Where the foot's length has nearly shrunk to the shin's depth. Boots and bulges mislead, so
 * the usual height counts as much. */
static double find_ankle_level(const mwi_figure *figure, size_t side, double length) {
    double foot = 0;
    double shin = HUGE_VAL;
    int longest = 0;
    for (int rise = 0; rise < 0.35 * length; rise++) {
        const double depth = leg_section(figure, side, figure->ground + rise).depth;
        if (depth > foot && rise < 0.15 * length) {
            foot = shin = depth;
            longest = rise;
        }
        shin = depth > 0 ? fmin(depth, shin) : shin;
    }
    int rise = longest;
    while (rise < 0.25 * length &&
           leg_section(figure, side, figure->ground + rise).depth > shin + 0.25 * (foot - shin)) {
        rise++;
    }
    const double usual = fmin(0.05 * figure->height, 0.2 * length);
    return figure->ground + (foot > 1.25 * shin ? (rise + usual) / 2 : usual);
}

/* The middle of the leg in the nearest row at or under `y` that has one. */
static mwi_vec3 leg_centre(const mwi_figure *figure, size_t side, double y) {
    while (y > figure->ground && leg_section(figure, side, y).area == 0) {
        y--;
    }
    return leg_section(figure, side, fmax(y, figure->ground)).centre;
}

static void place_foot(const mwi_figure *figure, size_t side, mwi_fit_leg *leg) {
    const double rise = leg->ankle.y - figure->ground;
    const mwi_fit_section sole = leg_section(figure, side, figure->ground + 0.25 * rise);
    const bool is_seen = figure->has_crotch && sole.area > 0;
    const double front =
        is_seen ? fmax(sole.front, leg->ankle.z + 0.5 * rise) : leg->ankle.z + rise;
    leg->tip =
        (mwi_vec3){is_seen ? sole.centre.x : leg->ankle.x, figure->ground + 0.2 * rise, front};
    leg->ball = mwi_fit_between(leg->ankle, leg->tip, 0.65);
    leg->ball.y = leg->tip.y;
}

static void place_leg(mwi_figure *figure, size_t side, double crotch, double hips) {
    mwi_fit_leg *leg = &figure->legs[side];
    const double length = hips - figure->ground;
    const double chest = fabs(figure->arms[side].armpit.x - figure->middle);
    const mwi_vec3 thigh = leg_centre(figure, side, figure->has_crotch ? crotch - 2 : hips);
    leg->hip = (mwi_vec3){figure->middle + mwi_side_sign(side) *
                                               fmin(fabs(thigh.x - figure->middle), 0.7 * chest),
                          hips, (leg_centre(figure, side, hips).z + thigh.z) / 2};
    leg->ankle = (mwi_vec3){leg->hip.x, figure->ground + 0.1 * length, leg->hip.z};
    if (figure->has_crotch) {
        const double ankle = find_ankle_level(figure, side, length);
        leg->ankle = leg_centre(figure, side, fmin(ankle + 0.04 * length, crotch - 2));
        leg->ankle.y = ankle;

        /* A high instep pulls the middle forward, so the shin has a say. */
        const mwi_vec3 shin = leg_centre(figure, side, fmin(ankle + 0.18 * length, crotch - 2));
        leg->ankle.z = fmin(leg->ankle.z, shin.z);
    }
    leg->knee = mwi_fit_between(leg->hip, leg->ankle, 0.49);
    if (leg->knee.y < crotch - 2) {
        const mwi_vec3 centre = leg_centre(figure, side, leg->knee.y);
        leg->knee = (mwi_vec3){centre.x, leg->knee.y, centre.z};
    }

    /* A knee that is a little forward tells inverse kinematics which way it bends. */
    leg->knee.z = fmax(leg->knee.z, (leg->hip.z + leg->ankle.z) / 2 + 0.01 * length);
    place_foot(figure, side, leg);
}

static void match_legs(mwi_figure *figure) {
    mwi_fit_leg *legs = figure->legs;
    mwi_figure_match(figure, &legs[0].hip, &legs[1].hip, 0.5);
    if (mwi_fit_distance(legs[0].ankle, mwi_figure_mirror(figure, legs[1].ankle)) <
        0.03 * figure->height) {
        mwi_figure_match(figure, &legs[0].knee, &legs[1].knee, 0.5);
        mwi_figure_match(figure, &legs[0].ankle, &legs[1].ankle, 0.5);
        mwi_figure_match(figure, &legs[0].ball, &legs[1].ball, 0.5);
        mwi_figure_match(figure, &legs[0].tip, &legs[1].tip, 0.5);
    }
}

/* Whether the sole reaches clearly farther behind the ankle than in front of it. Round feet say
 * little, so a head that hangs backwards counts too. */
static bool points_backwards(const mwi_figure *figure, size_t side) {
    const mwi_fit_leg *leg = &figure->legs[side];
    const mwi_fit_section sole =
        leg_section(figure, side, figure->ground + 0.25 * (leg->ankle.y - figure->ground));
    const mwi_fit_pixel *head = mwi_silhouette_at(
        &figure->image, figure->middle, (figure->top + mwi_figure_shoulder_level(figure)) / 2);
    const double hang = head->thickness > 0 ? fmax(leg->hip.z - head->z, 0) / figure->height : 0;
    const double heel = leg->ankle.z - sole.centre.z;
    return sole.area > 0 && heel > 0 &&
           heel + 1.5 * hang * sole.depth > fmax(0.12 * sole.depth, 1.5);
}

bool mwi_figure_find_legs(mwi_figure *figure) {
    const double shoulders = mwi_figure_shoulder_level(figure);
    find_divide(figure, shoulders);
    const double crotch = find_crotch(figure, shoulders);
    figure->has_crotch = crotch > figure->ground;
    const double hips = find_hip_level(figure, crotch, shoulders);
    if (hips - figure->ground <
        0.3 * mwi_fit_distance(figure->arms[0].shoulder, figure->arms[0].tip)) {
        return mwi_figure_refuse(figure, "it has no legs to match its arms");
    }
    for (size_t side = 0; side < 2; side++) {
        place_leg(figure, side, crotch, hips);
        if (fabs(figure->legs[side].ankle.z - figure->arms[side].shoulder.z) >
            0.25 * figure->height) {
            return mwi_figure_refuse(figure, "its feet are not under its shoulders");
        }
    }
    if (figure->has_crotch && points_backwards(figure, 0) && points_backwards(figure, 1)) {
        return mwi_figure_refuse(figure, "its feet point backwards");
    }
    match_legs(figure);
    return true;
}
