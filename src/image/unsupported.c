/* Recognizes files that are not readable images, so that a message can name the kind and a
 * remedy. */

#include "base/text.h"
#include "base/unicode.h"
#include "image/kinds.h"

#define MARK(offset, literal) offset, literal, sizeof(literal) - 1
#define UNREAD(kind) "it is " kind ", which cannot be read" MWI_IMAGE_REMEDY, false
#define WEB_PAGE "it is a web page, not the image: download the file itself", true

typedef struct unsupported_kind {
    size_t offset;
    const char *mark;
    size_t mark_size;
    const char *description;
    bool placeholder;
} unsupported_kind;

static const unsupported_kind kinds[] = {
    {MARK(0, "version https://git-lfs"), "it is a Git LFS pointer: run `git lfs pull`", true},
    {MARK(0, "/annex/objects/"), "it is a git-annex pointer: run `git annex get`", true},
    {MARK(0, "<!DOCTYPE html"), WEB_PAGE},
    {MARK(0, "<!doctype html"), WEB_PAGE},
    {MARK(0, "<html"), WEB_PAGE},
    {MARK(0, "v/1\1"), UNREAD("an OpenEXR image (EXR)")},
    {MARK(0, "#?RADIANCE"), UNREAD("a Radiance HDR image")},
    {MARK(0, "#?RGBE"), UNREAD("a Radiance HDR image")},
    {MARK(0, "\xabKTX 11"), UNREAD("a KTX 1 texture")},
    {MARK(0, "PVR\3"), UNREAD("a PVR texture")},
    {MARK(0, "VTF\0"), UNREAD("a Valve texture (VTF)")},
    {MARK(0, "\x13\xab\xa1\x5c"), UNREAD("an ASTC texture")},
    {MARK(0, "gimp xcf"), UNREAD("a GIMP document (XCF)")},
    {MARK(0, "FOR4"), UNREAD("a Maya IFF image")},
    {MARK(0, "\1\xda"), UNREAD("an SGI image")},
    {MARK(0, "qoif"), UNREAD("a QOI image")},
    {MARK(0, "\xff\x0a"), UNREAD("a JPEG XL image")},
    {MARK(4, "JXL "), UNREAD("a JPEG XL image")},
    {MARK(4, "jP  "), UNREAD("a JPEG 2000 image")},
    {MARK(4, "ftyphei"), UNREAD("a HEIF image")},
    {MARK(4, "ftypmif1"), UNREAD("a HEIF image")},
    {MARK(4, "ftypisom"), UNREAD("a video")},
    {MARK(4, "ftypmp4"), UNREAD("a video")},
    {MARK(4, "ftypqt"), UNREAD("a video")},
    {MARK(8, "AVI "), UNREAD("a video")},
    {MARK(0, "<svg"), UNREAD("an SVG drawing")},
    {MARK(0, "<?xml"), UNREAD("XML, such as an SVG drawing")},
    {MARK(0, "%PDF"), UNREAD("a PDF document")},
    {MARK(0, "PK\3\4"), UNREAD("a zip archive, such as a Krita document")},
};

static const unsupported_kind *find_kind(const uint8_t *bytes, size_t size) {
    size_t start = size > 0 ? mwi_utf8_marks_size((const char *)bytes, size) : 0;
    while (start < size && (bytes[start] == '\n' || bytes[start] == '\r')) {
        start++;
    }
    for (size_t i = 0; i < MWI_COUNT(kinds); i++) {
        const size_t at = kinds[i].offset > 0 ? kinds[i].offset : start;
        if (size >= at + kinds[i].mark_size &&
            memcmp(bytes + at, kinds[i].mark, kinds[i].mark_size) == 0) {
            return &kinds[i];
        }
    }
    return NULL;
}

const char *mwi_image_unsupported_kind(const uint8_t *bytes, size_t size) {
    const unsupported_kind *kind = find_kind(bytes, size);
    return kind != NULL ? kind->description : NULL;
}

bool mwi_image_is_placeholder(const uint8_t *bytes, size_t size) {
    const unsupported_kind *kind = find_kind(bytes, size);
    return kind != NULL && kind->placeholder;
}

const char *mwi_image_why_unread(const uint8_t *bytes, size_t size) {
    if (size == 0) {
        return "its file is empty: copy or export it again";
    }
    const mwi_image_facts facts = mwi_image_probe(bytes, size);
    if (facts.mime_type != NULL) {
        const char *no_decoder = mwi_image_kind_of(facts.mime_type)->no_decoder;
        return facts.width > 0 && no_decoder != NULL ? no_decoder : MWI_IMAGE_DAMAGED;
    }
    const char *known = mwi_image_unsupported_kind(bytes, size);
    return known != NULL ? known
                         : "it is damaged, or of a kind that cannot be read" MWI_IMAGE_REMEDY;
}

mw_status mwi_image_fault_status(const char *fault) {
    const bool damaged =
        mwi_starts_with(fault, MWI_IMAGE_DAMAGED_START) || strcmp(fault, MWI_IMAGE_TOO_SHORT) == 0;
    return damaged ? MW_ERROR_MALFORMED : MW_ERROR_UNSUPPORTED;
}
