#include "physics/scene/node_finder.h"

#include "base/glob.h"
#include "base/text.h"
#include "scene/select.h"
#include "scene/transform.h"

#include <stdio.h>

static const char *name_of(const mwi_node_finder *finder, mw_index node) {
    return mwi_name_or_empty(finder->run->source->nodes.items[node].name);
}

/* A file may have a rule for each of thousands of nodes, so names are looked up and not scanned. */
bool mwi_node_finder_index(mwi_node_finder *finder) {
    mwi_simulation *run = finder->run;
    finder->next_same_name =
        mwi_alloc(run->job, run->source->nodes.count, sizeof *finder->next_same_name);
    finder->is_shown = mwi_alloc_zeroed(run->job, run->source->nodes.count, sizeof(bool));
    MWI_RESERVE(run->job, &finder->found, run->order.count);
    for (size_t i = 0; i < run->order.count && mwi_ok(run->job); i++) {
        const mw_index node = run->order.items[i];
        const mw_index first = mwi_names_get(&finder->names, name_of(finder, node));
        finder->is_shown[node] = true;
        if (first == MW_NONE) {
            finder->next_same_name[node] = MW_NONE;
            mwi_names_add(run->job, &finder->names, name_of(finder, node), node);
        } else {
            finder->next_same_name[node] = finder->next_same_name[first];
            finder->next_same_name[first] = node;
        }
    }
    return mwi_ok(run->job);
}

void mwi_node_finder_free(mwi_node_finder *finder) {
    const mw_context *ctx = finder->run->job->ctx;
    mwi_names_free(ctx, &finder->names);
    mwi_free(ctx, finder->next_same_name);
    mwi_free(ctx, finder->is_shown);
    mwi_free(ctx, finder->found.items);
}

static void find_numbered(mwi_node_finder *finder, mw_index node) {
    if (node < finder->run->source->nodes.count && finder->is_shown[node]) {
        finder->found.items[finder->found.count++] = node;
    }
}

/* "crate*" must find the same nodes after the model has been grounded. */
static bool glob_finds(const mwi_node_finder *finder, const char *pattern, mw_index index) {
    const mw_node *node = &finder->run->source->nodes.items[index];
    return mwi_glob_matches(pattern, name_of(finder, index)) &&
           !(mwi_node_is_placement(node) && node->geometry == MW_NONE);
}

void mwi_find_nodes(mwi_node_finder *finder, const char *pattern, mw_index number) {
    const mwi_indices *order = &finder->run->order;
    finder->found.count = 0;
    if (pattern == NULL) {
        find_numbered(finder, number);
        return;
    }
    const mw_index named = mwi_names_match(&finder->names, pattern);
    for (mw_index node = named; node != MW_NONE; node = finder->next_same_name[node]) {
        finder->found.items[finder->found.count++] = node;
    }
    for (size_t i = 0; named == MW_NONE && i < order->count; i++) {
        if (glob_finds(finder, pattern, order->items[i])) {
            finder->found.items[finder->found.count++] = order->items[i];
        }
    }
    if (finder->found.count == 0) {
        find_numbered(finder, mwi_read_object_number(pattern));
    }
}

mwi_node_label mwi_quote_pattern(const char *pattern, mw_index number) {
    mwi_node_label label;
    if (pattern != NULL) {
        snprintf(label.text, sizeof label.text, "\"%.100s\"", pattern);
    } else {
        snprintf(label.text, sizeof label.text, "number %u", number);
    }
    return label;
}
