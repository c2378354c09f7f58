/* List ops, and the arcs in them. */
#include "formats/usd/crate/crate.h"

static const struct {
    uint8_t flag;
    mwi_usd_edit edit;
} lists[] = {
    {MWI_CRATE_LIST_HAS_EXPLICIT, MWI_USD_EXPLICIT},
    {MWI_CRATE_LIST_HAS_ADDED, MWI_USD_ADDED},
    {MWI_CRATE_LIST_HAS_PREPENDED, MWI_USD_PREPENDED},
    {MWI_CRATE_LIST_HAS_APPENDED, MWI_USD_APPENDED},
    {MWI_CRATE_LIST_HAS_DELETED, MWI_USD_DELETED},
    {MWI_CRATE_LIST_HAS_ORDERED, MWI_USD_ORDERED},
};

static void skip_dictionary(mwi_crate *crate, mwi_crate_cursor *in) {
    const size_t count = mwi_crate_count(in, MWI_CRATE_SMALLEST_ENTRY);
    for (size_t i = 0; i < count && mwi_ok(crate->job); i++) {
        mwi_crate_u32(in);
        mwi_crate_nested_rep(in);
    }
}

static mwi_usd_item read_arc(mwi_crate *crate, mwi_crate_cursor *in, bool is_reference) {
    mwi_usd_item arc = {.scale = 1};
    const mwi_usd_token asset = mwi_crate_string_at(crate, in, mwi_crate_u32(in));
    arc.text = asset != NULL && asset[0] != '\0' ? asset : NULL;
    arc.path = mwi_crate_path_at(crate, in, mwi_crate_u32(in));
    if (is_reference || crate->version >= MWI_CRATE_PAYLOAD_OFFSETS) {
        arc.offset = mwi_crate_double(in);
        arc.scale = mwi_crate_double(in);
    }
    if (is_reference) {
        skip_dictionary(crate, in); /* its custom data */
    }
    return arc;
}

static mwi_usd_item read_item(mwi_crate *crate, mwi_crate_cursor *in, mwi_crate_type type) {
    mwi_usd_item item = {.scale = 1};
    switch (type) {
    case MWI_CRATE_TOKEN_LIST_OP:
        item.text = mwi_crate_token_at(crate, in, mwi_crate_u32(in));
        return item;
    case MWI_CRATE_STRING_LIST_OP:
        item.text = mwi_crate_string_at(crate, in, mwi_crate_u32(in));
        return item;
    case MWI_CRATE_PATH_LIST_OP:
        item.path = mwi_crate_path_at(crate, in, mwi_crate_u32(in));
        return item;
    case MWI_CRATE_INT_LIST_OP:
        item.number = (int32_t)mwi_crate_u32(in);
        return item;
    case MWI_CRATE_UINT_LIST_OP:
        item.number = mwi_crate_u32(in);
        return item;
    case MWI_CRATE_INT64_LIST_OP:
    case MWI_CRATE_UINT64_LIST_OP:
        item.number = (int64_t)mwi_crate_u64(in);
        return item;
    default:
        return read_arc(crate, in, type == MWI_CRATE_REFERENCE_LIST_OP);
    }
}

static mwi_usd_items read_items(mwi_crate *crate, mwi_crate_cursor *in, mwi_crate_type type,
                                size_t count) {
    mwi_usd_item *items = mwi_crate_alloc(crate, in, count, sizeof *items);
    size_t kept = 0;
    for (size_t i = 0; items != NULL && i < count && mwi_ok(crate->job); i++) {
        items[kept] = read_item(crate, in, type);
        kept += type != MWI_CRATE_PATH_LIST_OP || items[kept].path != NULL;
    }
    return (mwi_usd_items){items, kept};
}

static bool keep(mwi_crate *crate, const mwi_usd_list_op *list_op, mwi_usd_value *out) {
    *out = (mwi_usd_value){.type = MWI_USD_LIST_OP};
    out->list_op = mwi_arena_copy(crate->job, crate->store->arena, list_op, 1, sizeof *list_op);
    return mwi_ok(crate->job);
}

bool mwi_crate_read_list_op(mwi_crate *crate, mwi_crate_cursor *in, mwi_crate_type type,
                            mwi_usd_value *out) {
    mwi_usd_list_op list_op = {.is_explicit = true};
    if (type == MWI_CRATE_PAYLOAD) {
        const mwi_usd_items one = read_items(crate, in, type, 1);
        if (one.count > 0 && one.items->text != NULL) { /* with no file, it means None */
            list_op.edits[MWI_USD_EXPLICIT] = one;
        }
        return keep(crate, &list_op, out);
    }
    const uint8_t flags = mwi_crate_u8(in);
    list_op.is_explicit = (flags & MWI_CRATE_LIST_IS_EXPLICIT) != 0;
    for (size_t i = 0; i < MWI_COUNT(lists); i++) {
        if ((flags & lists[i].flag) != 0) {
            list_op.edits[lists[i].edit] = read_items(crate, in, type, mwi_crate_count(in, 4));
        }
    }
    return keep(crate, &list_op, out);
}

bool mwi_crate_join_sublayers(mwi_crate *crate, uint64_t offsets_rep, mwi_usd_value *names) {
    mwi_usd_value offsets;
    if (!mwi_crate_read_value(crate, offsets_rep, &offsets)) {
        return false;
    }
    const size_t count = names->type == MWI_USD_TEXTS ? names->count : 0;
    const size_t offset_count =
        offsets.type == MWI_USD_NUMBERS && offsets.width == 2 ? offsets.count : 0;
    mwi_usd_item *items = mwi_crate_alloc(crate, &crate->fields_place, count, sizeof *items);
    double *pairs = mwi_alloc(crate->job, offset_count, 2 * sizeof *pairs);
    if (items != NULL && pairs != NULL &&
        (offset_count == 0 || mwi_usd_read(crate->job, &offsets, MWI_USD_DOUBLE, pairs))) {
        for (size_t i = 0; i < count; i++) {
            items[i].text = names->texts[i];
            items[i].offset = i < offset_count ? pairs[2 * i] : 0;
            items[i].scale = i < offset_count ? pairs[2 * i + 1] : 1;
        }
    }
    mwi_free(crate->job->ctx, pairs);
    const mwi_usd_list_op list_op = {.is_explicit = true,
                                     .edits[MWI_USD_EXPLICIT] = {items, count}};
    return keep(crate, &list_op, names);
}
