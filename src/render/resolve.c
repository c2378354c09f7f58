/* From a tile's samples to the colours of its pixels, which are means in linear light. */
#include "render/tile.h"

/* Past this, what lies behind could not change a level of the picture. */
static const float nearly_opaque = 0.9999F;

/* At the middle of the samples, which lies within the piece even if the pixel's own does not. */
static mwi_rgba shade(const mwi_tile *tile, uint32_t piece, int x, int y, unsigned samples) {
    int across = 0;
    int down = 0;
    int count = 0;
    for (; samples != 0; samples &= samples - 1) {
        const int s = __builtin_ctz(samples);
        across += mwi_sample_x[s];
        down += mwi_sample_y[s];
        count++;
    }
    const double step = 1.0 / (MWI_SAMPLE_GRID * count);
    return mwi_facet_shade(&tile->pieces.items[piece].facet, tile->pen->camera,
                           tile->pen->keeps_backs, x + across * step, y + down * step);
}

static unsigned samples_of(const uint32_t owners[MWI_SAMPLES], uint32_t piece) {
    unsigned samples = 0;
    for (size_t s = 0; s < MWI_SAMPLES; s++) {
        samples |= (unsigned)(owners[s] == piece) << s;
    }
    return samples;
}

static void shade_solids(const mwi_tile *tile, int x, int y, mwi_rgba colors[MWI_SAMPLES]) {
    const uint32_t *owners = tile->owners[y * MWI_TILE_SIDE + x];
    for (unsigned left = MWI_ALL_SAMPLES; left != 0;) {
        const uint32_t piece = owners[__builtin_ctz(left)];
        unsigned samples = samples_of(owners, piece);
        const mwi_rgba color = piece != MW_NONE ? shade(tile, piece, x, y, samples) : (mwi_rgba){0};
        left &= ~samples;
        for (; samples != 0; samples &= samples - 1) {
            colors[__builtin_ctz(samples)] = color;
        }
    }
}

static bool is_in_front(const mwi_ranked_veil *a, const mwi_ranked_veil *b) {
    const double lead = a->nearness - b->nearness;
    return fabs(lead) <= MWI_LEVEL * fabs(a->nearness) ? a->veil > b->veil : lead > 0;
}

/* Shell's sort: most lists have two or three, but some have thousands. */
static void sort_front_first(mwi_ranked_veil *ranks, size_t count) {
    size_t gap = 1;
    while (gap < count / 3) {
        gap = 3 * gap + 1;
    }
    for (; gap > 0; gap /= 3) {
        for (size_t i = gap; i < count; i++) {
            const mwi_ranked_veil moved = ranks[i];
            size_t at = i;
            for (; at >= gap && is_in_front(&moved, &ranks[at - gap]); at -= gap) {
                ranks[at] = ranks[at - gap];
            }
            ranks[at] = moved;
        }
    }
}

/* Lists the veils that are in front of the sample's solid, and returns how many. */
static size_t rank_veils(mwi_tile *tile, int x, int y, size_t sample) {
    const int pixel = y * MWI_TILE_SIDE + x;
    size_t count = 0;
    for (uint32_t i = tile->first_veils[pixel]; i != MW_NONE; i = tile->veils.items[i].next) {
        const mwi_veil *veil = &tile->veils.items[i];
        if ((veil->samples >> sample & 1) != 0) {
            const double nearness =
                mwi_tile_primitive_nearness(&tile->pieces.items[veil->piece], x, y, sample);
            tile->ranks.items[count] = (mwi_ranked_veil){nearness, i};
            count += nearness >= tile->nearness[pixel][sample];
        }
    }
    sort_front_first(tile->ranks.items, count);
    return count;
}

static mwi_rgba blend_veils(mwi_tile *tile, int x, int y, size_t sample) {
    const size_t count = rank_veils(tile, x, y, sample);
    mwi_rgba color = {0};
    for (size_t i = 0; i < count && color[3] < nearly_opaque; i++) {
        mwi_veil *veil = &tile->veils.items[tile->ranks.items[i].veil];
        if (!veil->shaded) {
            veil->color = shade(tile, veil->piece, x, y, veil->samples);
            veil->shaded = true;
        }
        color = mwi_rgba_over(color, veil->color);
    }
    return color;
}

static mwi_rgba pixel_color(mwi_tile *tile, int x, int y) {
    mwi_rgba solids[MWI_SAMPLES] = {0};
    shade_solids(tile, x, y, solids);
    const bool veiled = tile->first_veils[y * MWI_TILE_SIDE + x] != MW_NONE;
    mwi_rgba sum = {0};
    for (size_t s = 0; s < MWI_SAMPLES; s++) {
        sum += veiled ? mwi_rgba_over(blend_veils(tile, x, y, s), solids[s]) : solids[s];
    }
    return sum / (float)MWI_SAMPLES;
}

bool mwi_tile_resolve(mwi_tile *tile) {
    if (tile->pieces.count == 0 || !MWI_RESERVE(tile->job, &tile->ranks, tile->veils.count)) {
        return false;
    }
    bool shows = false;
    for (int y = 0; y < tile->height; y++) {
        for (int x = 0; x < tile->width; x++) {
            const mwi_rgba color = pixel_color(tile, x, y);
            mwi_rgba *behind = &tile->colors[y * MWI_TILE_SIDE + x];
            *behind = mwi_rgba_over(color, *behind);
            shows |= color[3] > 0;
        }
    }
    return shows;
}
