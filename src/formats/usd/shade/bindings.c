/* Resolves material bindings, by the rules of UsdShadeMaterialBindingAPI. */
#include "formats/usd/shade/shade.h"

enum {
    MAX_COLLECTION_DEPTH = 64
};

/* In order of preference. A binding for final renders is better than none. */
typedef enum purpose {
    PREVIEW,
    ALL_PURPOSES,
    FULL,
    OTHER_PURPOSE
} purpose;

typedef enum rule {
    EXCLUDED,
    INCLUDED,
    INCLUDED_WITH_DESCENDANTS
} rule;

typedef struct binding {
    const mwi_usd_prim *material;
    const mwi_usd_path *collection; /* NULL for a direct binding */
    purpose purpose;
    bool beats_descendants;
} binding;

typedef struct mwi_usd_bindings {
    binding *items;
    size_t count;
} mwi_usd_bindings;

static uint64_t member_key(const mwi_usd_path *collection, const mwi_usd_path *path) {
    return mwi_hash_mix(mwi_hash_mix(0, mwi_pointer_key(collection)), mwi_pointer_key(path));
}

static bool is_collection(const mwi_usd_path *path) {
    return path->kind == MWI_USD_PATH_PROPERTY && mwi_starts_with(path->name, "collection:");
}

/* A collection with those that it includes, which all add their rules to its own. */
typedef struct expansion {
    mwi_usd_importer *im;
    const mwi_usd_path *collection;
    mwi_text name;
} expansion;

static const char *property_name(expansion *e, const mwi_usd_path *collection, const char *part) {
    mwi_text_free(&e->name);
    e->name = mwi_text_begin(e->im->job);
    mwi_text_format(&e->name, "%s:%s", collection->name, part);
    return mwi_text_string(&e->name);
}

static void set_rule(const expansion *e, const mwi_usd_path *path, rule value) {
    mwi_map_set(e->im->job, &e->im->materials->members, member_key(e->collection, path), value);
}

static void expand(expansion *e, const mwi_usd_path *collection, size_t depth);

static void add_targets(expansion *e, const mwi_usd_path *collection, rule value, size_t depth) {
    mwi_usd_importer *im = e->im;
    const mwi_usd_prim *prim = mwi_usd_prim_at(&im->stage, collection);
    const char *name = property_name(e, collection, value == EXCLUDED ? "excludes" : "includes");
    mwi_usd_item_list targets = {0};
    if (prim != NULL && mwi_usd_targets(&im->stage, prim, name, &targets) &&
        mwi_usd_budget(im->job, prim, targets.count, 64)) {
        for (size_t i = 0; i < targets.count && mwi_ok(im->job); i++) {
            if (!is_collection(targets.items[i].path)) {
                set_rule(e, targets.items[i].path, value);
            } else if (value != EXCLUDED) {
                expand(e, targets.items[i].path, depth + 1);
            }
        }
    }
    mwi_free(im->job->ctx, targets.items);
}

static void expand(expansion *e, const mwi_usd_path *collection, size_t depth) {
    mwi_usd_importer *im = e->im;
    if (mwi_map_get(&im->materials->members, member_key(e->collection, collection)) != MW_NONE) {
        return;
    }
    set_rule(e, collection, EXCLUDED); /* which marks it as visited */
    const mwi_usd_prim *prim = mwi_usd_prim_at(&im->stage, collection);
    if (depth > MAX_COLLECTION_DEPTH ||
        mwi_usd_value_of(prim, property_name(e, collection, "membershipExpression")) != NULL) {
        mwi_warn(im->job, "feature-dropped",
                 "the collection %s is a pattern or is nested too deeply, so prims may lack its "
                 "material",
                 mwi_usd_show(collection).text);
    }
    if (depth > MAX_COLLECTION_DEPTH) {
        return;
    }
    const char *expands =
        mwi_usd_text(mwi_usd_value_of(prim, property_name(e, collection, "expansionRule")));
    const rule value =
        mwi_same_string(expands, "explicitOnly") ? INCLUDED : INCLUDED_WITH_DESCENDANTS;
    if (mwi_usd_number(mwi_usd_value_of(prim, property_name(e, collection, "includeRoot")), 0) !=
        0) {
        set_rule(e, im->stage.store.root, value);
    }
    add_targets(e, collection, value, depth);
    add_targets(e, collection, EXCLUDED, depth);
}

/* The nearest path that has a rule decides. */
static bool has_member(const mwi_usd_importer *im, const mwi_usd_path *collection,
                       const mwi_usd_path *path) {
    for (const mwi_usd_path *at = path; at != NULL; at = at->parent) {
        const mw_index found = mwi_map_get(&im->materials->members, member_key(collection, at));
        if (found != MW_NONE && (found != INCLUDED || at == path)) {
            return found != EXCLUDED;
        }
    }
    return false;
}

/* Names are material:binding[:PURPOSE] and material:binding:collection[:PURPOSE]:NAME. */
static purpose purpose_of(const char *name, bool *by_collection) {
    const char *rest = name + strlen("material:binding");
    *by_collection = mwi_starts_with(rest, ":collection:");
    rest += *by_collection ? strlen(":collection") : 0;
    const size_t length = *by_collection ? (size_t)(strrchr(rest, ':') - rest) : strlen(rest);
    static const char *const purposes[OTHER_PURPOSE] = {":preview", "", ":full"};
    for (size_t i = 0; i < MWI_COUNT(purposes); i++) {
        if (strlen(purposes[i]) == length && mwi_starts_with(rest, purposes[i])) {
            return (purpose)i;
        }
    }
    return OTHER_PURPOSE;
}

/* False if it binds nothing that we can use. */
static bool read_binding(mwi_usd_importer *im, const mwi_usd_prim *prim, const char *name,
                         mwi_usd_item_list *targets, binding *out) {
    bool by_collection;
    *out = (binding){.purpose = purpose_of(name, &by_collection)};
    if (out->purpose == OTHER_PURPOSE || !mwi_usd_targets(&im->stage, prim, name, targets) ||
        targets->count < (by_collection ? 2U : 1U)) {
        return false;
    }
    const size_t place = by_collection && is_collection(targets->items[0].path);
    const mwi_usd_path *path = targets->items[place].path;
    out->material = mwi_usd_prim_at(&im->stage, path);
    if (!mwi_usd_is_a(out->material, "Material")) {
        mwi_warn(im->job, "material-missing", "%s is bound to %s, which %s",
                 mwi_usd_show(prim->path).text, mwi_usd_show(path).text,
                 out->material != NULL ? "is not a Material" : "does not exist");
        return false;
    }
    const mwi_usd_value *strength =
        mwi_usd_property_field(prim, name, MWI_USD_FIELD_BIND_MATERIAL_AS);
    out->beats_descendants = mwi_same_string(mwi_usd_text(strength), "strongerThanDescendants");
    if (by_collection) {
        out->collection = targets->items[1 - place].path;
        expansion e = {im, out->collection, mwi_text_begin(im->job)};
        expand(&e, out->collection, 0);
        mwi_text_free(&e.name);
    }
    return true;
}

static const mwi_usd_bindings *bindings_of(mwi_usd_importer *im, const mwi_usd_prim *prim) {
    mwi_usd_bindings **known = &im->materials->bindings[prim->index];
    if (*known != NULL) {
        return *known;
    }
    *known = mwi_arena_alloc(im->job, im->arena, 1, sizeof **known);
    mwi_usd_token_list names = {0};
    mwi_usd_item_list targets = {0};
    if (*known != NULL && mwi_usd_property_names(im->job, prim, "material:binding", &names)) {
        for (size_t i = 0; i < names.count; i++) {
            binding read;
            binding *added = read_binding(im, prim, names.items[i], &targets, &read)
                                 ? MWI_APPEND(im->job, im->arena, (*known)->items, (*known)->count)
                                 : NULL;
            if (added != NULL) {
                *added = read;
            }
        }
    }
    mwi_free(im->job->ctx, names.items);
    mwi_free(im->job->ctx, targets.items);
    return *known;
}

/* The binding on one prim that beats `winner`, a descendant's, or else `winner`. As in OpenUSD, a
 * collection beats the prim's direct binding even where only that one is strong. */
static const binding *contest(const mwi_usd_importer *im, const mwi_usd_bindings *bindings,
                              purpose wanted, const mwi_usd_prim *member, const binding *winner) {
    bool is_open = winner == NULL;
    for (size_t i = 0; i < bindings->count; i++) {
        const binding *own = &bindings->items[i];
        if (own->purpose == wanted && own->collection == NULL &&
            (is_open || own->beats_descendants)) {
            winner = own;
            is_open = true;
        }
    }
    for (size_t i = 0; i < bindings->count; i++) {
        const binding *own = &bindings->items[i];
        if (own->purpose == wanted && own->collection != NULL &&
            (is_open || own->beats_descendants) && has_member(im, own->collection, member->path)) {
            return own;
        }
    }
    return winner;
}

const mwi_usd_prim *mwi_usd_bound_material(mwi_usd_importer *im, const mwi_usd_prim *prim) {
    const binding *winner = NULL;
    for (int wanted = PREVIEW; wanted < OTHER_PURPOSE && winner == NULL; wanted++) {
        for (const mwi_usd_prim *at = prim; at->parent != NULL; at = at->parent) {
            const mwi_usd_bindings *bindings = bindings_of(im, at);
            if (bindings != NULL) {
                winner = contest(im, bindings, (purpose)wanted, prim, winner);
            }
        }
    }
    return winner != NULL ? winner->material : NULL;
}
