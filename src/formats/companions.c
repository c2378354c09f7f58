#include "formats/companions.h"

#include "base/path.h"
#include "base/unicode.h"
#include "image/probe.h"

void mwi_companion_add_stem(mwi_text *text, const mwi_output *output) {
    const char *name = mwi_path_name(output->path);
    mwi_text_add(text, name, mwi_path_stem_length(name));
}

void mwi_companion_add_image_name(mwi_text *text, const mwi_output *output, const mw_scene *scene,
                                  mw_index image) {
    mwi_companion_add_stem(text, output);
    mwi_text_format(text, "_%u.%s", image, mwi_image_ending(scene->images.items[image].mime_type));
}

/* Readers take a backslash for a folder's end, or to continue the line. */
static bool fits_on_a_line(const char *name) {
    for (const char *end = name + strlen(name); name < end;) {
        uint32_t character = 0;
        const size_t length = mwi_utf8_decode(name, (size_t)(end - name), &character);
        if (length > 0 && (mwi_is_control(character) || character == '\\')) {
            return false;
        }
        name += mwi_max(length, 1);
    }
    return true;
}

void mwi_companion_begin_reference(mwi_text *text, const mwi_output *output) {
    const char *name = mwi_path_name(output->path);
    if (!fits_on_a_line(name)) {
        mwi_set_error(output->job, MW_ERROR_ARGUMENT,
                      "it must name the files beside it, and cannot if its own name has a control "
                      "character or a backslash");
    }
    /* The start could pass for a gap, an option, a comment or a Windows drive. */
    const bool misleads = strchr(" -#", name[0]) != NULL || mwi_path_is_absolute(name);
    mwi_text_put(text, misleads ? " ./" : " ");
}

void mwi_companion_write(mwi_output *output, const char *name, const void *bytes, size_t size) {
    mwi_text path = mwi_text_begin(output->job);
    mwi_text_add(&path, output->path, (size_t)(mwi_path_name(output->path) - output->path));
    mwi_text_put(&path, name);
    if (mwi_output_open(output, mwi_text_string(&path), size)) {
        mwi_output_write(output, bytes, size);
    }
    mwi_text_free(&path);
}

void mwi_companion_write_image(mwi_output *output, const mw_scene *scene, mw_index image) {
    const mw_image *record = &scene->images.items[image];
    const char *ending = mwi_image_ending(record->mime_type);
    if (strcmp(ending, "png") != 0 && strcmp(ending, "jpg") != 0) {
        mwi_warn(output->job, "image-unusable",
                 "image %u is neither PNG nor JPEG, and few readers will show it", image);
    }
    const mw_view bytes = mw_array_view(record->bytes);
    mwi_text name = mwi_text_begin(output->job);
    mwi_companion_add_image_name(&name, output, scene, image);
    mwi_companion_write(output, mwi_text_string(&name), bytes.data, bytes.count);
    mwi_text_free(&name);
}
