/* Removing nodes and attributes. */
#include "pipeline/step.h"

#include <meshwright/optimize.h>
#include <meshwright/remove.h>

static bool remove_nodes(mwi_step_call *call) {
    return mw_scene_remove_named(call->scene, MW_NODES, mwi_given_text(call, "nodes"), call->err) ==
           MW_OK;
}

const mwi_step mwi_step_remove_nodes = {
    .about = {"remove-nodes", MW_STEP_FLAG, .help = "drop these nodes, with all below them"},
    .options = {(const mw_option[]){
        {"nodes", MW_VALUE_TEXT, "GLOBS", .help = "the names of the nodes that go"},
        {0},
    }},
    .run = remove_nodes,
};

static bool remove_attributes(mwi_step_call *call) {
    return mw_scene_remove_attributes(call->scene, mwi_given_choices(call, "attributes"),
                                      call->err) == MW_OK;
}

/* The choices are in the order of mw_attribute_group's bits. */
const mwi_step mwi_step_remove_attributes = {
    .about = {"remove-attributes", MW_STEP_FLAG,
              .help = "drop these attributes; unused ones are those that no material reads"},
    .options = {(const mw_option[]){
        {"attributes", MW_VALUE_CHOICES, "unused|colors|uvs|normals|tangents|morphs",
         .help = "which attributes go"},
        {0},
    }},
    .run = remove_attributes,
};
