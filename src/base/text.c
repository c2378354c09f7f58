#include "base/text.h"

#include "base/number.h"
#include "base/unicode.h"

#include <stdio.h>

void mwi_text_free(mwi_text *text) {
    mwi_free(text->job->ctx, text->bytes.items);
    *text = mwi_text_begin(text->job);
}

void mwi_text_repeat(mwi_text *text, char character, size_t count) {
    char *out = mwi_text_reserve(text, count);
    if (out != NULL) {
        memset(out, character, count);
        mwi_text_commit(text, out + count);
    }
}

void mwi_text_double(mwi_text *text, double value) {
    char *out = mwi_text_reserve(text, MWI_NUMBER_SIZE);
    if (out != NULL) {
        mwi_text_commit(text, mwi_write_double(out, value));
    }
}

void mwi_text_unsigned(mwi_text *text, uint64_t value) {
    char *out = mwi_text_reserve(text, MWI_NUMBER_SIZE);
    if (out != NULL) {
        mwi_text_commit(text, mwi_write_unsigned(out, value));
    }
}

void mwi_text_format_list(mwi_text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, arguments);
    char *out = length > 0 ? mwi_text_reserve(text, (size_t)length) : NULL;
    if (out != NULL) {
        vsnprintf(out, (size_t)length + 1, format, again);
        mwi_text_commit(text, out + length);
    }
    va_end(again);
}

void mwi_text_format(mwi_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mwi_text_format_list(text, format, arguments);
    va_end(arguments);
}

void mwi_text_printable(mwi_text *text, const char *name) {
    const size_t start = text->bytes.count;
    mwi_text_put(text, name);
    if (text->bytes.count > start) {
        mwi_make_printable(text->bytes.items + start, text->bytes.count - start);
    }
}

const char *mwi_text_string(mwi_text *text) {
    char *end = mwi_text_reserve(text, 0);
    if (end == NULL) {
        return "";
    }
    *end = '\0';
    return text->bytes.items;
}

char *mwi_text_take(mwi_text *text) {
    mwi_text_string(text);
    if (!mwi_ok(text->job)) {
        mwi_text_free(text);
    }
    char *taken = text->bytes.items;
    *text = mwi_text_begin(text->job);
    return taken;
}
