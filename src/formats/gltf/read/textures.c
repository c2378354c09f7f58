/* Images, samplers and textures. */
#include "base/path.h"
#include "formats/gltf/read/reader.h"
#include "formats/search.h"
#include "formats/source.h"
#include "image/encode.h"
#include "image/kinds.h"

static bool accept_image(void *user, mwi_blob *file, const char *path,
                         const mwi_file_problem *problem) {
    (void)user;
    (void)path;
    (void)problem;
    return file != NULL && mwi_image_suits_gltf(file->data, file->size);
}

/* An extension's image often has a fallback of the same stem, which the search must not take for
 * it. */
static bool may_have_fallback(const char *path) {
    bool found = mwi_path_has_ending(path, "dds"); /* MSFT_texture_dds, which is passed through */
    for (size_t k = 1; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
        found |= mwi_path_has_ending(path, mwi_image_kind_of_source(k)->endings[0]);
    }
    return found;
}

static mwi_blob *search_for_image(mwi_gltf_reader *r, const char *uri,
                                  const mwi_file_problem *problem) {
    char *path = mwi_copy_string(r->job, uri, strlen(uri));
    if (path == NULL) {
        return NULL;
    }
    path[mwi_uri_decode(uri, strlen(uri), path)] = '\0';
    const mwi_search search = {mwi_path_straighten(path), MWI_REFERENCE_IMAGE,
                               !may_have_fallback(path), accept_image, NULL};
    const mwi_found found = mwi_source_search(r->source, &search);
    if (found.file != NULL) {
        mwi_warn_of_substitute(r->job, path, &found, problem);
    }
    mwi_free(r->job->ctx, path);
    return found.file;
}

static void replace_image_file(mwi_gltf_reader *r, mwi_json_value *uri, mw_image *image,
                               const mwi_file_problem *problem) {
    const char *name = mwi_name_or_empty(image->uri);
    mwi_blob *file =
        problem->status != MW_ERROR_MALFORMED ? search_for_image(r, name, problem) : NULL;
    if (file != NULL) {
        image->bytes = mwi_array_of_bytes(r->job, mwi_blob_slice(file));
    } else if (problem->status != MW_ERROR_IO) {
        mwi_json_warn(&r->json, uri, "image-unusable", "the image \"%.120s\" was left out: %s",
                      name, problem->reason);
    } else {
        mwi_json_warn(&r->json, uri, "image-missing", "the image \"%.120s\" is missing: %s%s", name,
                      problem->reason, mwi_search_remedy(r->source, problem));
    }
}

/* Bytes of an unknown kind stay, since an extension may know them. */
static void read_image_file(mwi_gltf_reader *r, mwi_json_value *uri, mw_image *image) {
    mwi_slice bytes = {0};
    mwi_file_problem problem;
    bool opened = mwi_gltf_open_uri(r, uri, MWI_REFERENCE_IMAGE, &bytes, &image->uri, &problem);
    if (opened && mwi_image_is_placeholder(bytes.data, bytes.size)) {
        mwi_file_set_problem(&problem, MW_ERROR_UNSUPPORTED, "%s",
                             mwi_image_why_unread(bytes.data, bytes.size));
        opened = false;
    }
    if (opened) {
        image->bytes = mwi_array_of_bytes(r->job, bytes);
    } else if (problem.status == MW_ERROR_DENIED || problem.status == MW_ERROR_LIMIT) {
        mwi_json_set_error(&r->json, uri, problem.status, "\"%.120s\" cannot be read: %s",
                           mwi_name_or_empty(image->uri), problem.reason);
    } else if (mwi_uri_is_remote(image->uri)) {
        mwi_json_warn(&r->json, uri, "image-remote", "\"%.120s\" was not fetched, and stays a link",
                      image->uri);
    } else {
        replace_image_file(r, uri, image, &problem);
    }
    mwi_blob_release(bytes.blob);
}

static void read_image_view(mwi_gltf_reader *r, mwi_json_value *reference, mw_image *image) {
    mwi_stored_view *view = mwi_gltf_claim_view(r, reference);
    if (view != NULL) {
        view->image = view->image != NULL ? view->image : mwi_array_of_bytes(r->job, view->bytes);
        image->bytes = mwi_array_retain(view->image);
    }
}

static void read_image(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    const mwi_json *json = &r->json;
    mw_image *image = &r->scene->images.items[index];
    mwi_json_value *view = mwi_json_take(json, object, "bufferView");
    mwi_json_value *uri = mwi_json_take(json, object, "uri");
    if (view != NULL) {
        read_image_view(r, view, image);
    } else if (uri != NULL) {
        read_image_file(r, uri, image);
    } else {
        mwi_json_warn(json, object, "image-missing", "the image has no \"uri\" or \"bufferView\"");
    }
    image->mime_type =
        mwi_json_string(json, mwi_json_take(json, object, "mimeType"), r->scene->arena);
    if (image->bytes != NULL) {
        const mw_view *bytes = &image->bytes->view;
        const mwi_image_facts facts = mwi_image_probe(bytes->data, bytes->count);
        image->mime_type = facts.mime_type != NULL ? facts.mime_type : image->mime_type;
        image->width = facts.width;
        image->height = facts.height;
    }
    mwi_gltf_read_name_and_json(r, object, &image->name, &image->json);
}

static uint32_t read_code(mwi_gltf_reader *r, mwi_json_value *object, const char *key,
                          uint32_t fallback) {
    const uint64_t code =
        mwi_json_unsigned(&r->json, mwi_json_take(&r->json, object, key), fallback);
    return code <= UINT32_MAX ? (uint32_t)code : fallback;
}

static void read_sampler(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    mw_sampler *sampler = &r->scene->samplers.items[index];
    sampler->mag_filter = read_code(r, object, "magFilter", 0);
    sampler->min_filter = read_code(r, object, "minFilter", 0);
    sampler->wrap_s = read_code(r, object, "wrapS", MW_WRAP_REPEAT);
    sampler->wrap_t = read_code(r, object, "wrapT", MW_WRAP_REPEAT);
    mwi_gltf_read_name_and_json(r, object, &sampler->name, &sampler->json);
}

/* Some converters give a texture the TGA or TIFF that it had, which no viewer would show. */
static void convert_image(mwi_gltf_reader *r, mwi_json_value *texture, mw_index index) {
    mw_image *image = &r->scene->images.items[index];
    const mwi_slice bytes = {NULL, image->bytes->view.data, image->bytes->view.count};
    const char *type = mwi_image_probe(bytes.data, bytes.size).mime_type;
    if (type != NULL ? mwi_image_kind_of(type)->in_gltf
                     : mwi_image_unsupported_kind(bytes.data, bytes.size) == NULL) {
        return;
    }
    mwi_pixels pixels;
    const char *fault = mwi_pixels_decode(r->job, bytes, &pixels);
    mwi_blob *png =
        fault == NULL ? mwi_pixels_encode(r->job, &pixels, (mwi_encoding){MWI_CODEC_PNG, 0}) : NULL;
    if (fault != NULL) {
        mwi_json_warn(&r->json, texture, "image-unusable", "image %u, \"%.120s\", was left out: %s",
                      index, mwi_name_or_empty(image->uri != NULL ? image->uri : image->name),
                      fault);
    }
    mwi_array_release(image->bytes);
    image->bytes = png != NULL ? mwi_array_of_bytes(r->job, mwi_blob_slice(png)) : NULL;
    image->mime_type = MWI_PNG;
    mwi_blob_release(png);
    mwi_free(r->job->ctx, pixels.rgba);
}

static void read_texture(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    mw_texture *texture = &r->scene->textures.items[index];
    texture->sampler = mwi_gltf_link(r, object, "sampler", MW_SAMPLERS);
    texture->image = mwi_gltf_link(r, object, "source", MW_IMAGES);
    if (texture->image != MW_NONE && r->scene->images.items[texture->image].bytes != NULL) {
        convert_image(r, object, texture->image);
    }
    for (size_t k = 1; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
        mwi_json_value *extension =
            mwi_gltf_extension(r, object, mwi_image_kind_of_source(k)->extension);
        mwi_texture_sources(texture)[k] = mwi_gltf_link(r, extension, "source", MW_IMAGES);
    }
    mwi_gltf_read_name_and_json(r, object, &texture->name, &texture->json);
}

bool mwi_gltf_read_textures(mwi_gltf_reader *r) {
    return mwi_gltf_read_each(r, mwi_gltf_list(r, r->root, "images"), read_image) &&
           mwi_gltf_read_each(r, mwi_gltf_list(r, r->root, "samplers"), read_sampler) &&
           mwi_gltf_read_each(r, mwi_gltf_list(r, r->root, "textures"), read_texture);
}
