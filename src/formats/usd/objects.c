/* What each prim is, and whether it is drawn. */
#include "formats/usd/importer.h"

#include "base/text.h"

static const struct {
    const char *type_name;
    mwi_usd_role role;
} roles[] = {
    {"Xform", MWI_USD_ROLE_GROUP},
    {"Mesh", MWI_USD_ROLE_MESH},
    {"", MWI_USD_ROLE_NONE},
    {"Scope", MWI_USD_ROLE_NONE},
    {"Material", MWI_USD_ROLE_NONE},
    {"Shader", MWI_USD_ROLE_NONE},
    {"NodeGraph", MWI_USD_ROLE_NONE},
    {"Backdrop", MWI_USD_ROLE_NONE},
    {"GeomSubset", MWI_USD_ROLE_NONE},
    {"SkelRoot", MWI_USD_ROLE_GROUP},
    {"Skeleton", MWI_USD_ROLE_SKELETON},
    {"SkelAnimation", MWI_USD_ROLE_NONE},
    {"BlendShape", MWI_USD_ROLE_NONE},
    {"PointInstancer", MWI_USD_ROLE_INSTANCER},
    {"Camera", MWI_USD_ROLE_CAMERA},
    {"Points", MWI_USD_ROLE_POINTS},
    {"BasisCurves", MWI_USD_ROLE_CURVES},
    {"NurbsCurves", MWI_USD_ROLE_CURVES},
    {"HermiteCurves", MWI_USD_ROLE_CURVES},
    {"RenderSettings", MWI_USD_ROLE_NONE},
    {"RenderProduct", MWI_USD_ROLE_NONE},
    {"RenderVar", MWI_USD_ROLE_NONE},
};

/* False for a type that is left out. */
static bool find_role(const mwi_usd_prim *prim, mwi_usd_role *role) {
    for (size_t i = 0; i < MWI_COUNT(roles); i++) {
        if (mwi_usd_is_a(prim, roles[i].type_name)) {
            *role = roles[i].role;
            return true;
        }
    }
    if (mwi_usd_is_implicit(prim)) {
        *role = MWI_USD_ROLE_IMPLICIT;
    } else {
        *role = strstr(prim->type_name, "Light") != NULL ? MWI_USD_ROLE_LIGHT : MWI_USD_ROLE_NONE;
    }
    return *role != MWI_USD_ROLE_NONE;
}

/* What a prim takes from its ancestors. */
typedef struct inherited {
    const char *purpose;
    bool blinks;
    bool in_prototype;
} inherited;

static bool is_rendered(const char *purpose) {
    return strcmp(purpose, "proxy") != 0 && strcmp(purpose, "guide") != 0;
}

/* Prototypes are often kept below an over or a class, so that nothing else draws them. */
static bool is_traversed(const mwi_usd_prim *prim, bool in_prototype) {
    return in_prototype ? prim->is_abstract == prim->parent->is_abstract &&
                              prim->is_defined == prim->parent->is_defined
                        : mwi_usd_is_concrete(prim);
}

/* The role that the prim has by its type and purpose. This and the next function stay out of line,
 * to keep their buffers off the stack of the recursion. */
__attribute__((noinline)) static mwi_usd_role choose_role(mwi_job *job, const mwi_usd_prim *prim,
                                                          const char *purpose) {
    mwi_usd_role role;
    if (!find_role(prim, &role)) {
        mwi_warn_as(job, "feature-dropped", "usd type", "%s: a prim of type %.80s was left out",
                    mwi_usd_show(prim->path).text, prim->type_name);
    }
    if (!is_rendered(purpose) && role > MWI_USD_ROLE_SKELETON) {
        mwi_warn(job, "feature-dropped", "%s: its purpose is %s, so it was left out",
                 mwi_usd_show(prim->path).text, purpose);
    }
    return is_rendered(purpose) || role == MWI_USD_ROLE_SKELETON ? role : MWI_USD_ROLE_NONE;
}

__attribute__((noinline)) static void warn_of_hidden(mwi_job *job, const mwi_usd_prim *prim) {
    if (!mwi_usd_is_a(prim, "Skeleton") || prim->first_child != NULL) {
        mwi_warn(job, "feature-dropped", "%s is never visible, and was left out",
                 mwi_usd_show(prim->path).text);
    }
}

/* A hidden skeleton still moves its meshes, so it keeps its node, as its ancestors do. */
static bool keep_skeletons(mwi_usd_importer *im, const mwi_usd_prim *prim) {
    bool kept = mwi_usd_is_a(prim, "Skeleton");
    mwi_usd_object *object = mwi_usd_object_of(im, prim);
    object->role = kept ? MWI_USD_ROLE_SKELETON : object->role;
    for (const mwi_usd_prim *child = prim->first_child; child != NULL;
         child = child->next_sibling) {
        kept |= mwi_usd_is_concrete(child) && keep_skeletons(im, child);
    }
    object->is_drawn |= kept;
    return kept;
}

/* Returns whether the prim is needed: for itself, or for something below it. */
static bool mark(mwi_usd_importer *im, const mwi_usd_prim *prim, inherited state) {
    const mwi_usd_visibility visibility = mwi_usd_own_visibility(im, prim);
    if (visibility == MWI_USD_NEVER) {
        warn_of_hidden(im->job, prim);
        return !state.in_prototype && keep_skeletons(im, prim);
    }
    const char *purpose = mwi_usd_text(mwi_usd_value_of(prim, "purpose"));
    state.purpose = purpose != NULL ? purpose : state.purpose;
    state.blinks |= visibility == MWI_USD_SOMETIMES;

    mwi_usd_object *object = mwi_usd_object_of(im, prim);
    const mwi_usd_role role = choose_role(im->job, prim, state.purpose);
    if (role == MWI_USD_ROLE_INSTANCER && object->role != role) {
        MWI_ADD(im->job, &im->instancers, prim->index);
    }
    bool needed = role != MWI_USD_ROLE_NONE;
    const mwi_usd_prim *child = mwi_usd_is_a(prim, "PointInstancer") ? NULL : prim->first_child;
    for (; child != NULL; child = child->next_sibling) {
        needed |= is_traversed(child, state.in_prototype) && mark(im, child, state);
    }
    if (role != MWI_USD_ROLE_NONE || object->role == MWI_USD_ROLE_NONE) {
        object->role = needed && role == MWI_USD_ROLE_NONE ? MWI_USD_ROLE_GROUP : role;
    }
    object->blinks |= state.blinks;
    *(state.in_prototype ? &object->in_prototype : &object->is_drawn) |= needed;
    return needed;
}

bool mwi_usd_mark_prototype(mwi_usd_importer *im, const mwi_usd_prim *root) {
    if (root != NULL && root->parent != NULL && !mwi_usd_object_of(im, root)->in_prototype &&
        mwi_usd_budget(im->job, root, root->end - root->index, sizeof(mw_node))) {
        mark(im, root, (inherited){"default", .in_prototype = true});
    }
    return mwi_ok(im->job);
}

bool mwi_usd_find_objects(mwi_usd_importer *im) {
    const size_t count = im->stage.prims.count;
    im->objects = mwi_alloc(im->job, count, sizeof *im->objects);
    if (im->objects == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        im->objects[i] = (mwi_usd_object){.node = MW_NONE, .first_use = MW_NONE};
    }
    for (const mwi_usd_prim *top = im->stage.root->first_child; top != NULL;
         top = top->next_sibling) {
        if (mwi_usd_is_concrete(top)) {
            mark(im, top, (inherited){.purpose = "default"});
        }
    }

    /* The list grows as prototypes turn out to hold instancers. */
    for (size_t i = 0; i < im->instancers.count && mwi_ok(im->job); i++) {
        mwi_usd_find_prototypes(im, im->stage.prims.items[im->instancers.items[i]]);
    }
    return mwi_ok(im->job);
}
