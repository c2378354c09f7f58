/* An FBX file as objects with properties, and the links between them.
 * Version 7 links by id. Version 6 links by name, which is hashed to stand for one. */
#ifndef MWI_FORMATS_FBX_GRAPH_H
#define MWI_FORMATS_FBX_GRAPH_H

#include "base/map.h"
#include "formats/fbx/tree.h"

typedef enum mwi_fbx_class {
    MWI_FBX_OTHER,
    MWI_FBX_ROOT,
    MWI_FBX_MODEL,
    MWI_FBX_MESH,
    MWI_FBX_LINE,
    MWI_FBX_SHAPE,
    MWI_FBX_CAMERA,
    MWI_FBX_LIGHT,
    MWI_FBX_MATERIAL,
    MWI_FBX_TEXTURE,
    MWI_FBX_LAYERED_TEXTURE,
    MWI_FBX_VIDEO,
    MWI_FBX_SKIN,
    MWI_FBX_CLUSTER,
    MWI_FBX_BLEND,
    MWI_FBX_BLEND_CHANNEL,
    MWI_FBX_STACK,
    MWI_FBX_LAYER,
    MWI_FBX_CURVE_NODE,
    MWI_FBX_CURVE,
    MWI_FBX_CLASS_COUNT
} mwi_fbx_class;

/* From a source to its target: a child to its parent, a material to a model, a curve to its node.
 */
typedef struct mwi_fbx_link {
    struct mwi_fbx_object *source;
    struct mwi_fbx_object *target;
    mwi_fbx_text property; /* of the target; empty for the object as a whole */
    struct mwi_fbx_link *next_to_target;
    struct mwi_fbx_link *next_from_source;
} mwi_fbx_link;

typedef struct mwi_fbx_object {
    const mwi_fbx_record *record;
    const mwi_fbx_record *properties;
    mwi_fbx_text name;
    mwi_fbx_text subtype;
    mwi_fbx_link *sources; /* in the file's order */
    mwi_fbx_link *targets;
    mwi_fbx_class class;
    mw_index made; /* what the importer made of it, in a list that depends on its class */
} mwi_fbx_object;

typedef struct mwi_fbx_graph {
    const mwi_fbx_tree *tree;
    MWI_LIST(mwi_fbx_object) objects; /* the first is the scene's root */
    MWI_LIST(mwi_fbx_link) links;
    mwi_map by_id;
    const mwi_fbx_record *templates[MWI_FBX_CLASS_COUNT]; /* default properties */
} mwi_fbx_graph;

#define MWI_FBX_EACH_SOURCE(link, object, of_class)                                                \
    for (const mwi_fbx_link *link = mwi_fbx_seek((object)->sources, (of_class)); (link) != NULL;   \
         (link) = mwi_fbx_seek((link)->next_to_target, (of_class)))

static inline const mwi_fbx_link *mwi_fbx_seek(const mwi_fbx_link *link, mwi_fbx_class class) {
    while (link != NULL && link->source->class != class) {
        link = link->next_to_target;
    }
    return link;
}

/* The first source of a class, or NULL. */
static inline mwi_fbx_object *mwi_fbx_source(const mwi_fbx_object *object, mwi_fbx_class class) {
    const mwi_fbx_link *link = mwi_fbx_seek(object->sources, class);
    return link != NULL ? link->source : NULL;
}

/* Free the graph even on failure. */
bool mwi_fbx_graph_build(mwi_job *job, mwi_fbx_graph *graph, const mwi_fbx_tree *tree);
void mwi_fbx_graph_free(const mw_context *ctx, mwi_fbx_graph *graph);

/* The object with this id or, in version 6, this full name; or NULL. */
mwi_fbx_object *mwi_fbx_find(const mwi_fbx_graph *graph, const mwi_fbx_value *id);

/* The record that holds another's properties, in either version, or NULL. */
const mwi_fbx_record *mwi_fbx_properties_of(const mwi_fbx_record *record);

/* Reads a property's name, and leaves the cursor there. */
mwi_fbx_text mwi_fbx_property_name(const mwi_fbx_tree *tree, const mwi_fbx_record *property,
                                   mwi_fbx_cursor *cursor);

/* Moves such a cursor on to the values, and reads up to `most` finite numbers. Returns how many. */
size_t mwi_fbx_property_numbers(const mwi_fbx_record *property, mwi_fbx_cursor *cursor, double *out,
                                size_t most);

/* An object's property, or else its class's default, or NULL. */
const mwi_fbx_record *mwi_fbx_property(const mwi_fbx_graph *graph, const mwi_fbx_object *object,
                                       mwi_fbx_text name);

/* `out` is left alone where the property has no number. Returns how many it had. */
size_t mwi_fbx_numbers_in(const mwi_fbx_tree *tree, const mwi_fbx_record *property, double *out,
                          size_t most);
mwi_fbx_text mwi_fbx_text_in(const mwi_fbx_tree *tree, const mwi_fbx_record *property);

size_t mwi_fbx_get_numbers(const mwi_fbx_graph *graph, const mwi_fbx_object *object,
                           const char *name, double *out, size_t most);
double mwi_fbx_get(const mwi_fbx_graph *graph, const mwi_fbx_object *object, const char *name,
                   double fallback);
mwi_fbx_text mwi_fbx_get_text(const mwi_fbx_graph *graph, const mwi_fbx_object *object,
                              const char *name);

#endif
