/* Tells binary STL from ASCII. The word "solid" cannot, since many binary files begin with it. */
#include "formats/stl/stl.h"

#include "base/bytes.h"
#include "base/unicode.h"
#include "formats/stl/solid.h"
#include "formats/word_reader.h"

static bool has_binary_size(mwi_slice file) {
    if (file.size < MWI_STL_HEADER_SIZE) {
        return false;
    }
    const uint64_t count = mwi_load_u32(file.data + MWI_STL_HEADER_SIZE - 4);
    return file.size == MWI_STL_HEADER_SIZE + count * MWI_STL_FACET_SIZE;
}

/* A binary file that is cut short or padded still has a NUL in its count or its first facet. */
static bool is_binary(mwi_slice file) {
    const size_t looked_at = mwi_min(file.size, MWI_STL_HEADER_SIZE + MWI_STL_FACET_SIZE);
    return has_binary_size(file) ||
           (mwi_utf16_encoding(file) == NULL && memchr(file.data, 0, looked_at) != NULL);
}

bool mwi_stl_recognize(mwi_slice bytes) {
    mwi_word_reader reader = mwi_word_reader_begin(NULL, bytes);
    return (bytes.size > MWI_STL_HEADER_SIZE && has_binary_size(bytes)) ||
           mwi_word_is(mwi_word_next(&reader), "solid");
}

bool mwi_stl_read(mwi_source *source, mw_scene *scene) {
    mwi_stl_solid solid = {.job = source->job, .scene = scene};
    const bool ok = is_binary(source->bytes) ? mwi_stl_read_binary(&solid, source->bytes)
                                             : mwi_stl_read_ascii(&solid, source->bytes);
    mwi_stl_solid_free(&solid);
    return ok;
}
