/* An <image> is a file's URI, a data URI, or bytes in hexadecimal. */
#include "base/base64.h"
#include "base/number.h"
#include "base/unicode.h"
#include "formats/collada/importer.h"
#include "formats/uri.h"

static bool decode_hex(const char *text, uint8_t *out, size_t *size) {
    size_t digits = 0;
    for (; *text != '\0'; text++) {
        const int digit = mwi_hex_digit(*text);
        if (digit >= 0) {
            out[digits / 2] = (uint8_t)(digits % 2 == 0 ? digit << 4 : out[digits / 2] | digit);
            digits++;
        } else if (!mwi_xml_is_space(*text)) {
            return false;
        }
    }
    *size = digits / 2;
    return digits % 2 == 0;
}

static bool decode_data_uri(const char *uri, uint8_t *out, size_t *size) {
    const char *mark = strstr(uri, ";base64,");
    const char *text = mark != NULL ? mark + strlen(";base64,") : NULL;
    return text != NULL && mwi_base64_decode(text, strlen(text), out, size);
}

static mw_index embedded_picture(mwi_dae_importer *im, const mwi_xml *image, const mwi_xml *holder,
                                 bool hex) {
    mwi_blob *blob = mwi_blob_create(im->job, holder->text_size / (hex ? 2 : 1) + 3, 1);
    size_t size = 0;
    mw_index picture = MW_NONE;
    if (blob != NULL && (hex ? decode_hex : decode_data_uri)(holder->text, blob->data, &size)) {
        picture = mwi_pictures_find(&im->pictures, mwi_subslice(mwi_blob_slice(blob), 0, size),
                                    mwi_dae_name(im, image), NULL);
    } else {
        mwi_xml_warn(im->job, holder, "image-unusable",
                     "the text of an embedded image is damaged, so it was left out");
    }
    mwi_blob_release(blob);
    return picture;
}

/* "file://a.png" and "file:///C:/a.png" are both met with. */
static const char *without_scheme(const char *uri) {
    if (!mwi_equal_ignoring_case(uri, "file:", 5)) {
        return uri;
    }
    uri += mwi_starts_with(uri + 5, "//") ? 7 : 5;
    return uri[0] == '/' && uri[1] != '\0' && uri[2] == ':' ? uri + 1 : uri;
}

/* Not all exporters encode their paths, so one is also tried as it stands. */
static mw_index file_picture(mwi_dae_importer *im, const char *uri) {
    const char *path = without_scheme(uri);
    char *decoded = mwi_copy_string(im->job, path, strlen(path));
    if (decoded == NULL) {
        return MW_NONE;
    }
    decoded[mwi_uri_decode(path, strlen(path), decoded)] = '\0';
    const bool legible = mwi_utf8_valid(decoded, strlen(decoded));
    const mw_index picture =
        mwi_pictures_find(&im->pictures, (mwi_slice){0}, legible ? decoded : path, path);
    mwi_free(im->job->ctx, decoded);
    return picture;
}

static mw_index read_picture(mwi_dae_importer *im, const mwi_xml *image) {
    const mwi_xml *hex = mwi_xml_descendant(&im->doc, image, "hex");
    hex = hex != NULL ? hex : mwi_xml_child(image, "data");
    if (hex != NULL) {
        return embedded_picture(im, image, hex, true);
    }
    const mwi_xml *uri = mwi_xml_descendant(&im->doc, image, "ref");
    uri = uri != NULL ? uri : mwi_xml_child(image, "init_from");
    if (uri != NULL && mwi_uri_is_data(uri->text, uri->text_size)) {
        return embedded_picture(im, image, uri, false);
    }
    return file_picture(im, mwi_xml_text(uri));
}

mw_index mwi_dae_picture(mwi_dae_importer *im, mwi_xml *image) {
    if (image->made == NULL) {
        const mw_index picture = read_picture(im, image);
        image->made = mwi_arena_copy(im->job, im->doc.arena, &picture, 1, sizeof picture);
    }
    return image->made != NULL ? *(const mw_index *)image->made : MW_NONE;
}
