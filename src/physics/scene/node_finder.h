/* Finding the nodes that a rule names, among those that the scene shows. */
#ifndef MWI_PHYSICS_SCENE_NODE_FINDER_H
#define MWI_PHYSICS_SCENE_NODE_FINDER_H

#include "base/names.h"
#include "physics/scene/simulation.h"

/* It starts as all zeros but for `run`. */
typedef struct mwi_node_finder {
    mwi_simulation *run;
    mwi_names names;          /* the first node of each name */
    mw_index *next_same_name; /* for each node, the next with its name */
    bool *is_shown;
    mwi_indices found;
} mwi_node_finder;

bool mwi_node_finder_index(mwi_node_finder *finder);
void mwi_node_finder_free(mwi_node_finder *finder);

/* Fills `found` with the nodes of that name, or else those that match it as a glob. With no
 * pattern, it is the node of that number. */
void mwi_find_nodes(mwi_node_finder *finder, const char *pattern, mw_index number);

/* The same two, for a message. */
mwi_node_label mwi_quote_pattern(const char *pattern, mw_index number);

#endif
