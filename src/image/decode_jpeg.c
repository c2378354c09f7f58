/* JPEG through libjpeg's own interface, since TurboJPEG does not say which warnings it met. */
#include "image/decoders.h"

#if MWI_WITH_IMAGES

#include "base/memory.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

enum {
    MAX_SCANS = 500 /* each passes over the whole image, so a small file could take minutes */
};

typedef struct reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf failure;
    bool lacks_end;
} reader;

static void fail(j_common_ptr jpeg) {
    longjmp(((reader *)jpeg->client_data)->failure, 1);
}

/* The warnings that are ignored lose no pixels. Missing data has a warning of its own. */
static void on_message(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && code == JWRN_JPEG_EOF) {
        ((reader *)jpeg->client_data)->lacks_end = true;
    } else if (level < 0 && !harmless) {
        fail(jpeg);
    }
}

static void limit_scans(j_common_ptr jpeg) {
    if (((reader *)jpeg->client_data)->jpeg.input_scan_number > MAX_SCANS) {
        fail(jpeg);
    }
}

/* For a file with no end marker, which may have been cut between two scans. */
static bool has_all_scans(struct jpeg_decompress_struct *jpeg) {
    if (!jpeg->progressive_mode) {
        return !jpeg_has_multiple_scans(jpeg) || jpeg->input_scan_number >= jpeg->num_components;
    }
    bool all = true;
    for (int i = 0; i < jpeg->num_components * DCTSIZE2; i++) {
        all &= jpeg->coef_bits[i / DCTSIZE2][i % DCTSIZE2] == 0;
    }
    return all;
}

static bool read_pixels(reader *r, mwi_slice bytes, const mwi_pixels *pixels) {
    struct jpeg_decompress_struct *jpeg = &r->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &r->progress;
    /* It takes the size as a long, which has 32 bits on Windows. */
    jpeg_mem_src(jpeg, bytes.data, (uint32_t)mwi_min(bytes.size, UINT32_MAX));
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->image_width != pixels->width || jpeg->image_height != pixels->height) {
        return false;
    }
    const bool cmyk = jpeg->out_color_space == JCS_CMYK;
    jpeg->out_color_space = cmyk ? JCS_CMYK : JCS_EXT_RGBA;
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < pixels->height) {
        JSAMPROW row = pixels->rgba[(size_t)jpeg->output_scanline * pixels->width];
        jpeg_read_scanlines(jpeg, &row, 1);
    }
    for (size_t i = 0; cmyk && i < mwi_pixel_count(pixels); i++) {
        mwi_cmyk_to_rgba(pixels->rgba[i]);
    }

    /* The arithmetic decoder makes up missing data with no warning. */
    return !r->lacks_end || (!jpeg->arith_code && has_all_scans(jpeg));
}

static bool read_guarded(reader *r, mwi_slice bytes, const mwi_pixels *pixels) {
    if (setjmp(r->failure) != 0) {
        return false;
    }
    return read_pixels(r, bytes, pixels);
}

const char *mwi_decode_jpeg(mwi_slice bytes, const mwi_pixels *pixels) {
    reader r = {.progress.progress_monitor = limit_scans};
    r.jpeg.client_data = &r;
    r.jpeg.err = jpeg_std_error(&r.errors);
    r.errors.error_exit = fail;
    r.errors.emit_message = on_message;
    const bool decoded = read_guarded(&r, bytes, pixels);
    const int code = r.errors.msg_code;
    jpeg_destroy_decompress(&r.jpeg);
    if (!decoded && (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)) {
        return "it is a lossless or 12-bit JPEG, which cannot be read" MWI_IMAGE_REMEDY;
    }
    return decoded ? NULL : MWI_IMAGE_DAMAGED;
}

#endif
