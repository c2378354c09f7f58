/* The plane of symmetry, the ground, and the joints from the hips to the head. */
#include "rig/fit/figure.h"

mwi_fit_section mwi_figure_section(const mwi_figure *figure, size_t side, mwi_vec3 from,
                                   double reach) {
    const double y = from.y;
    const double sign = mwi_side_sign(side);
    double x = side == 0 ? ceil(from.x) : floor(from.x);
    while (!mwi_silhouette_has(&figure->image, x, y) && fabs(x - from.x) < reach) {
        x += sign;
    }
    mwi_fit_section section = {.front = -HUGE_VAL};
    mwi_vec3 moment = {0, 0, 0};
    while (mwi_silhouette_has(&figure->image, x, y)) {
        const mwi_fit_pixel *pixel = mwi_silhouette_at(&figure->image, x, y);
        section.area += pixel->thickness;
        section.width++;
        section.depth = mwi_greater(pixel->thickness, section.depth);
        section.front = mwi_greater(pixel->z + pixel->thickness / 2, section.front);
        moment = mwi_add_scaled(moment, (mwi_vec3){x, y, pixel->z}, pixel->thickness);
        x += sign;
    }
    section.centre = section.area > 0 ? mwi_scale(moment, 1 / section.area) : moment;
    return section;
}

/* Both sides of what crosses the middle. */
static mwi_fit_section central_section(const mwi_figure *figure, double y) {
    const mwi_vec3 from = {figure->middle, y, 0};
    const mwi_fit_section left = mwi_figure_section(figure, 0, from, 1);
    const mwi_fit_section right = mwi_figure_section(figure, 1, from, 1);
    return (mwi_fit_section){.area = left.area + right.area,
                             .width = left.width + right.width,
                             .depth = mwi_greater(left.depth, right.depth)};
}

/* The volume that is shared with the mirror image which takes column x to `twice` - x. */
static double mirrored_volume(const mwi_silhouette *image, int twice) {
    double volume = 0;
    for (int y = 0; y < image->height; y++) {
        const mwi_fit_pixel *row = image->pixels + (size_t)y * (size_t)image->width;
        for (int x = twice < image->width ? 0 : twice - image->width + 1;
             x < image->width && x <= twice; x++) {
            volume += mwi_lesser(row[x].thickness, row[twice - x].thickness);
        }
    }
    return volume;
}

/* Climbs from the centre of volume, which a prop pulls aside. */
static void find_middle(mwi_figure *figure) {
    const mwi_silhouette *image = &figure->image;
    double volume = 0;
    double moment = 0;
    for (size_t i = 0; i < mwi_silhouette_size(image); i++) {
        volume += image->pixels[i].thickness;
        moment += image->pixels[i].thickness * mwi_silhouette_point(image, i).x;
    }
    if (volume == 0) {
        return;
    }
    int twice = (int)(2 * moment / volume + 0.5);
    double best = mirrored_volume(image, twice);
    for (int step = -1; step <= 1; step += 2) {
        for (double next; (next = mirrored_volume(image, twice + step)) > best; twice += step) {
            best = next;
        }
    }
    figure->middle = twice / 2.0;
    figure->symmetry = best / volume;
}

/* Only what is near the middle counts, and so not a staff. A statue stands on its base. */
static void find_ground_and_top(mwi_figure *figure) {
    const double reach = 0.2 * figure->image.height;
    double below[2] = {0, 0};
    for (int y = 0; y < figure->image.height; y++) {
        const mwi_vec3 from = {figure->middle, y, 0};
        const mwi_fit_section left = mwi_figure_section(figure, 0, from, reach);
        const mwi_fit_section right = mwi_figure_section(figure, 1, from, reach);
        const double area = left.area + right.area;
        const bool leaves_base =
            y < 0.25 * figure->image.height && below[y % 2] > 3.5 * area &&
            central_section(figure, y - 2).width > 1.5 * (left.width + right.width);
        if (left.area > 0 && right.area > 0 && (figure->ground == 0 || leaves_base)) {
            figure->ground = y - leaves_base;
        }
        below[y % 2] = area;
        figure->top = mwi_silhouette_has(&figure->image, figure->middle, y) ? y : figure->top;
    }
    figure->height = figure->top - figure->ground;
}

static bool is_longer_than_tall(const mwi_figure *figure) {
    int long_rows = 0;
    for (int y = 0; y < figure->image.height; y++) {
        long_rows += central_section(figure, y).depth > 0.7 * figure->height;
    }
    return long_rows > 0.2 * figure->height;
}

bool mwi_figure_find_outline(mwi_figure *figure) {
    find_middle(figure);
    if (figure->symmetry < 0.55) {
        return mwi_figure_refuse(figure, "its left and right sides are not alike");
    }
    find_ground_and_top(figure);
    if (figure->height < 0.4 * figure->image.height) {
        return mwi_figure_refuse(figure, "it has no trunk and head along its middle");
    }
    return !is_longer_than_tall(figure) ||
           mwi_figure_refuse(figure, "its body is about as long from front to back as it is tall");
}

/* The thinnest cut above the shoulders. Low ones are preferred, as a head narrows at its top. */
static double find_neck(const mwi_figure *figure, double shoulders) {
    const double reach = fmin(0.5 * (figure->top - shoulders), 0.2 * (shoulders - figure->ground));
    double neck = shoulders + reach / 2;
    double least = HUGE_VAL;
    for (int rise = (int)(0.3 * reach); rise <= reach; rise++) {
        const double area = central_section(figure, shoulders + rise).area;
        const double score = (area + 1) * (1 + 0.5 * rise / reach);
        if (score < least) {
            least = score;
            neck = shoulders + rise;
        }
    }
    return neck;
}

/* `share` is how far through the body it is, from the back. */
static mwi_vec3 on_middle(const mwi_figure *figure, double y, double share, double fallback_z) {
    const mwi_fit_pixel *pixel = mwi_silhouette_at(&figure->image, figure->middle, y);
    return (mwi_vec3){figure->middle, y,
                      pixel->thickness > 0 ? pixel->z + (share - 0.5) * pixel->thickness
                                           : fallback_z};
}

static bool has_trunk(const mwi_figure *figure, double hips, double shoulders) {
    int solid = 0;
    for (int y = (int)hips; y < shoulders; y++) {
        solid += mwi_silhouette_has(&figure->image, figure->middle, y);
    }
    return solid > 0.7 * (shoulders - hips) && solid > 0.1 * figure->height;
}

/* A robe is wide and round near the ground, and has a neck above it. A post or a tail is otherwise.
 */
static bool is_robed(const mwi_figure *figure, double waist_level, double neck) {
    const mwi_fit_section waist = central_section(figure, waist_level);
    const mwi_fit_section hem = central_section(figure, figure->ground + 0.08 * figure->height);
    return central_section(figure, neck).area < 0.85 * waist.area &&
           hem.width > 0.45 * waist.width && hem.depth > 0.2 * hem.width;
}

bool mwi_figure_find_spine(mwi_figure *figure) {
    const mwi_vec3 hips = mwi_fit_between(figure->legs[0].hip, figure->legs[1].hip, 0.5);
    const double shoulders = mwi_figure_shoulder_level(figure);
    if (!has_trunk(figure, hips.y, shoulders)) {
        return mwi_figure_refuse(figure, "it has no trunk between its arms and its legs");
    }
    const double neck = find_neck(figure, shoulders);
    const double trunk = shoulders - hips.y;
    if (!figure->has_crotch && !is_robed(figure, hips.y + 0.3 * trunk, neck)) {
        return mwi_figure_refuse(figure,
                                 "it has neither two legs nor the shape of a person in a robe");
    }
    static const double rises[] = {0.08, 0.27, 0.5, 0.75};
    mwi_vec3 *spine = figure->spine;
    for (size_t i = MWI_HIPS; i <= MWI_UPPER_CHEST; i++) {
        spine[i] = on_middle(figure, hips.y + rises[i] * trunk, 0.45, hips.z);
    }
    const double skull = fmin(neck + 0.02 * figure->height, (neck + figure->top) / 2);
    const double z = on_middle(figure, neck, 0.45, spine[MWI_UPPER_CHEST].z).z;
    spine[MWI_NECK] = on_middle(figure, shoulders + 0.65 * (neck - shoulders), 0.45, z);

    /* A belly, a bust or a backpack moves the body's middle more than it does the spine. */
    for (size_t i = MWI_HIPS; i <= MWI_UPPER_CHEST; i++) {
        spine[i].z = (spine[i].z + mwi_fit_between(hips, spine[MWI_NECK], rises[i]).z) / 2;
    }
    spine[MWI_HEAD] = (mwi_vec3){figure->middle, skull, z};
    spine[MWI_HEAD + 1] = (mwi_vec3){figure->middle, figure->top, z};
    return true;
}
