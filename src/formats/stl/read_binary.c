/* Binary STL. A facet's last 16 bits may be a colour, in one of two conventions:
 * - Materialise's has "COLOR=" and the solid's colour in the header. Red is in the low five bits,
 *   and the top bit is clear when the facet has a colour of its own.
 * - VisCAM's and SolidView's has blue in the low bits, and the top bit set for a colour. */
#include "base/bytes.h"
#include "base/sizes.h"
#include "formats/stl/solid.h"

enum {
    COUNT_OFFSET = 80,
    COLOR_OFFSET = 48,
    TOP_BIT = 0x8000,
    CHANNEL_BITS = 5,
    CHANNEL_MAX = 31,
    FACETS_IN_STEP = 1 << 16
};

typedef struct palette {
    bool materialise;
    bool by_facet;
    double solid_color[3];
    double levels[CHANNEL_MAX + 1];
} palette;

static const uint8_t *facet_at(mwi_slice file, size_t facet) {
    return file.data + MWI_STL_HEADER_SIZE + facet * MWI_STL_FACET_SIZE;
}

static palette find_palette(mwi_slice file, size_t count) {
    static const char mark[] = "COLOR=";
    const size_t mark_size = sizeof mark - 1;
    palette found = {.solid_color = {1, 1, 1}};
    for (size_t at = 0; !found.materialise && at + mark_size + 4 <= COUNT_OFFSET; at++) {
        found.materialise = memcmp(file.data + at, mark, mark_size) == 0;
        for (size_t i = 0; found.materialise && i < 3; i++) {
            found.solid_color[i] = mwi_srgb_to_linear(file.data[at + mark_size + i] / 255.0);
        }
    }
    /* Zeros throughout come from a writer that knows no colours, and do not mean black. */
    for (size_t facet = 0; !found.by_facet && facet < count; facet++) {
        const uint16_t bits = mwi_load_u16(facet_at(file, facet) + COLOR_OFFSET);
        found.by_facet = found.materialise ? bits != 0 : (bits & TOP_BIT) != 0;
    }
    for (int level = 0; level <= CHANNEL_MAX; level++) {
        found.levels[level] = mwi_srgb_to_linear((double)level / CHANNEL_MAX);
    }
    return found;
}

static void decode_color(const palette *colors, unsigned bits, double color[3]) {
    const bool own = colors->by_facet && ((bits & TOP_BIT) == 0) == colors->materialise;
    for (unsigned i = 0; i < 3; i++) {
        const unsigned shift = CHANNEL_BITS * (colors->materialise ? i : 2 - i);
        color[i] = own ? colors->levels[bits >> shift & CHANNEL_MAX] : colors->solid_color[i];
    }
}

static bool read_facet(mwi_stl_solid *solid, const palette *colors, const uint8_t *bytes) {
    double *points = MWI_EXTEND(solid->job, &solid->points, 9);
    if (points == NULL) {
        return false;
    }
    float numbers[12];
    memcpy(numbers, bytes, sizeof numbers);
    for (size_t i = 0; i < 9; i++) {
        points[i] = (double)numbers[3 + i];
    }
    const double normal[3] = {(double)numbers[0], (double)numbers[1], (double)numbers[2]};
    double color[3];
    decode_color(colors, mwi_load_u16(bytes + COLOR_OFFSET), color);
    return mwi_stl_end_facet(solid, normal, colors->materialise || colors->by_facet ? color : NULL);
}

static bool count_facets(mwi_job *job, mwi_slice file, size_t *count) {
    if (file.size < MWI_STL_HEADER_SIZE) {
        return mwi_fail(job, MW_ERROR_MALFORMED,
                        "byte %zu: the file ends within the 84 bytes of a binary STL's header",
                        file.size);
    }
    const size_t body = file.size - MWI_STL_HEADER_SIZE;
    const size_t room = body / MWI_STL_FACET_SIZE;
    *count = mwi_load_u32(file.data + COUNT_OFFSET);
    /* A program that writes to a pipe cannot go back to fill the count in. */
    if (*count == 0 && room > 0 && body % MWI_STL_FACET_SIZE == 0) {
        mwi_warn(job, "value-mended", "byte 80: the header counts no facets, but %zu follow", room);
        *count = room;
    } else if (body > (uint64_t)*count * MWI_STL_FACET_SIZE) {
        mwi_warn(job, "data-dropped", "%zu bytes after the last facet were left out",
                 body - *count * MWI_STL_FACET_SIZE);
    }
    if (*count > mwi_plain_element_limit(job) / 3) {
        return mwi_fail(job, MW_ERROR_LIMIT,
                        "byte 80: the header counts %zu facets, which pass the limit of %zu "
                        "corners; the file has room for %zu" MWI_32_BIT_NOTE,
                        *count, mwi_plain_element_limit(job), room);
    }
    if (*count > room) {
        return mwi_fail(job, MW_ERROR_MALFORMED,
                        "byte 80: the header counts %zu facets, but the file ends after %zu",
                        *count, room);
    }
    return true;
}

bool mwi_stl_read_binary(mwi_stl_solid *solid, mwi_slice file) {
    mwi_job *job = solid->job;
    size_t count = 0;
    if (!count_facets(job, file, &count) || !MWI_RESERVE(job, &solid->points, 9 * count)) {
        return false;
    }
    const palette colors = find_palette(file, count);
    for (size_t facet = 0; facet < count; facet++) {
        if ((facet % FACETS_IN_STEP == 0 && !mwi_progress(job, "reading", facet, count)) ||
            !read_facet(solid, &colors, facet_at(file, facet))) {
            return false;
        }
    }
    return mwi_stl_end_solid(solid);
}
