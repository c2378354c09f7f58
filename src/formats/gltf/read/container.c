/* Finding the JSON and the binary chunk in a file. */
#include "base/bytes.h"
#include "base/unicode.h"
#include "formats/gltf/gltf.h"
#include "formats/gltf/read/reader.h"

bool mwi_glb_recognize(mwi_slice bytes) {
    return bytes.size >= 4 && mwi_load_u32(bytes.data) == MWI_GLB_MAGIC;
}

bool mwi_gltf_recognize(mwi_slice bytes) {
    return mwi_text_first_character(bytes) == '{';
}

static bool read_text(mwi_source *source, mw_scene *scene, mwi_slice encoded, mwi_slice binary) {
    mwi_slice text;
    if (!mwi_text_decode(source->job, encoded, &text)) {
        return false;
    }
    const bool in_place = text.blob == encoded.blob;
    const size_t offset = (size_t)((in_place ? text.data : encoded.data) - source->bytes.data);
    scene->structure_bytes = encoded.size;
    const bool read = mwi_gltf_read_document(source, scene, text, offset, binary);
    mwi_blob_release(text.blob);
    return read;
}

bool mwi_gltf_read(mwi_source *source, mw_scene *scene) {
    return read_text(source, scene, source->bytes, (mwi_slice){0});
}

/* Checks the header, and cuts `file` to the length that it gives. */
static bool read_header(mwi_job *job, mwi_slice *file) {
    if (file->size < MWI_GLB_HEADER_SIZE) {
        return mwi_fail(job, MW_ERROR_MALFORMED, "byte %zu: the file ends inside its header",
                        file->size);
    }
    if (!mwi_glb_recognize(*file)) {
        return mwi_fail(job, MW_ERROR_MALFORMED, "byte 0: a GLB must start with \"glTF\"");
    }
    const uint32_t version = mwi_load_u32(file->data + 4);
    const uint32_t length = mwi_load_u32(file->data + 8);
    if (version != 2) {
        return mwi_fail(job, MW_ERROR_UNSUPPORTED,
                        "byte 4: this is GLB version %u, and only version 2 can be read", version);
    }
    if (length > file->size) {
        return mwi_fail(job, MW_ERROR_MALFORMED,
                        "byte %zu: the file is cut short: its header promises %u bytes", file->size,
                        length);
    }
    if (length < MWI_GLB_HEADER_SIZE + MWI_GLB_CHUNK_HEADER_SIZE) {
        return mwi_fail(job, MW_ERROR_MALFORMED, "byte 8: a length of %u leaves no room for JSON",
                        length);
    }
    if (length < file->size) {
        mwi_warn(job, "data-dropped", "byte %u: %zu bytes after the end of the GLB were ignored",
                 length, file->size - length);
    }
    file->size = length;
    return true;
}

static bool read_chunk(mwi_job *job, mwi_slice file, size_t at, mwi_slice *contents) {
    const size_t start = at + MWI_GLB_CHUNK_HEADER_SIZE;
    const uint32_t length = mwi_load_u32(file.data + at);
    if (length > file.size - start) {
        return mwi_fail(job, MW_ERROR_MALFORMED,
                        "byte %zu: the chunk claims %u bytes, but only %zu are left", at, length,
                        file.size - start);
    }
    *contents = mwi_subslice(file, start, length);
    return true;
}

bool mwi_glb_read(mwi_source *source, mw_scene *scene) {
    mwi_job *job = source->job;
    mwi_slice file = source->bytes;
    mwi_slice text = {0};
    mwi_slice binary = {0};
    if (!read_header(job, &file) || !read_chunk(job, file, MWI_GLB_HEADER_SIZE, &text)) {
        return false;
    }
    if (mwi_load_u32(file.data + MWI_GLB_HEADER_SIZE + 4) != MWI_GLB_JSON_CHUNK) {
        return mwi_fail(job, MW_ERROR_MALFORMED, "byte 16: the first chunk is not JSON");
    }
    mwi_slice chunk = text;
    for (;;) {
        const size_t at = (size_t)(chunk.data - file.data) + chunk.size;
        if (file.size - at < MWI_GLB_CHUNK_HEADER_SIZE) {
            return read_text(source, scene, text, binary);
        }
        if (!read_chunk(job, file, at, &chunk)) {
            return false;
        }
        if (binary.data == NULL && mwi_load_u32(file.data + at + 4) == MWI_GLB_BINARY_CHUNK) {
            binary = chunk;
        } else {
            mwi_warn(job, "data-dropped", "byte %zu: a chunk of an unknown kind was dropped", at);
        }
    }
}

mw_scene *mwi_glb_read_unbounded(mwi_job *job, const mw_bytes *glb) {
    mw_load_opts opts;
    mw_load_opts_init(&opts, sizeof opts);
    mwi_blob *file = mwi_blob_create(job, glb->size, 1);
    mw_scene *scene = file != NULL ? mwi_scene_create(job) : NULL;
    mwi_source source = {job, &opts, mwi_blob_slice(file), .unbounded = true};
    if (scene != NULL) {
        memcpy(file->data, glb->data, glb->size);
        const size_t start = MWI_GLB_HEADER_SIZE + MWI_GLB_CHUNK_HEADER_SIZE;
        const size_t length = mwi_load_u32(source.bytes.data + MWI_GLB_HEADER_SIZE);
        const size_t buffer = mwi_min(start + length + MWI_GLB_CHUNK_HEADER_SIZE, glb->size);
        read_text(&source, scene, mwi_subslice(source.bytes, start, length),
                  mwi_subslice(source.bytes, buffer, glb->size - buffer));
    }
    mwi_source_close(&source);
    mwi_blob_release(file);
    return scene;
}
