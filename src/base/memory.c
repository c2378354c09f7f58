#include "base/memory.h"

#include "base/platform/platform.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

typedef MWI_LIST(char) any_list;

/* Touching fresh memory costs a fault for each page, which is most of the time that a simple pass
 * over a large array takes. Huge pages need 512 times fewer. */
static void *system_resize(void *user, void *block, size_t size) {
    (void)user;
    void *resized = realloc(block, size);
    if (resized != NULL && size >= (size_t)4 << 20) {
        mwi_os_prefer_huge_pages(resized, size);
    }
    return resized;
}

static void system_release(void *user, void *block) {
    (void)user;
    free(block);
}

mw_allocator mwi_system_allocator(void) {
    return (mw_allocator){system_resize, system_release, NULL};
}

void *mwi_resize(mwi_job *job, void *block, size_t count, size_t size) {
    const mw_allocator *allocator = &job->ctx->opts.allocator;
    size_t bytes = 0;
    void *resized = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes <= PTRDIFF_MAX) {
        resized = allocator->resize(allocator->user, block, mwi_max(bytes, 1));
    }
    if (resized == NULL) {
        mwi_set_error(job, MW_ERROR_MEMORY,
                      "out of memory for %zu items of %zu bytes" MWI_32_BIT_NOTE, count, size);
    }
    return resized;
}

void *mwi_alloc(mwi_job *job, size_t count, size_t size) {
    return mwi_resize(job, NULL, count, size);
}

void *mwi_alloc_zeroed(mwi_job *job, size_t count, size_t size) {
    void *block = mwi_alloc(job, count, size);
    return block != NULL ? memset(block, 0, count * size) : NULL;
}

void mwi_free(const mw_context *ctx, void *block) {
    if (block != NULL) {
        ctx->opts.allocator.release(ctx->opts.allocator.user, block);
    }
}

char *mwi_copy_string(mwi_job *job, const char *text, size_t length) {
    char *copy = mwi_alloc(job, length + 1, 1);
    if (copy != NULL) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

/* Lists of all types share a layout. Copying it in and out keeps to C's aliasing rules. */
bool mwi_list_reserve(mwi_job *job, void *list, size_t more, size_t item_size) {
    any_list fields;
    memcpy(&fields, list, sizeof fields);
    if (fields.items != NULL && more <= fields.capacity - fields.count) {
        return true;
    }
    const size_t needed = more > SIZE_MAX - fields.count ? SIZE_MAX : fields.count + more;
    const size_t doubled = mwi_min(2 * fields.capacity, PTRDIFF_MAX / item_size);
    fields.capacity = mwi_max(needed, mwi_max(doubled, 4));
    fields.items = mwi_resize(job, fields.items, fields.capacity, item_size);
    if (fields.items == NULL) {
        return false;
    }
    memcpy(list, &fields, sizeof fields);
    return true;
}

void *mwi_list_extend(mwi_job *job, void *list, size_t more, size_t item_size) {
    if (!mwi_list_reserve(job, list, more, item_size)) {
        return NULL;
    }
    any_list fields;
    memcpy(&fields, list, sizeof fields);
    char *added = fields.items + fields.count * item_size;
    fields.count += more;
    memcpy(list, &fields, sizeof fields);
    return memset(added, 0, more * item_size);
}
