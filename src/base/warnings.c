/* The table of warning codes. scripts/warning_codes.py checks the code and the docs against it. */
#include <meshwright/warnings.h>

#include "base/memory.h"
#include "base/text.h"

static const struct {
    const char *code;
    const char *meaning;
} warnings[] = {
    {"arc-broken", "a USD reference, payload or target leads to no prim"},
    {"attribute-added", "a mesh lacked an attribute that its material needs, and was given one"},
    {"attribute-dropped", "a mesh attribute was invalid or has no place in the output"},
    {"attribute-renamed", "an attribute's name was against the format's rules, and was changed"},
    {"binds-differ", "skins that share joints were bound in different poses"},
    {"body-detached", "a body that is not dynamic does not follow its dynamic parent"},
    {"body-dropped", "a mesh has no size, and is not simulated"},
    {"body-flattened", "a clip flattens a body's parent, so the body cannot be shown in place"},
    {"body-retyped", "a body cannot be of the type that it was given"},
    {"body-rigid", "a skinned, scaled or morphed body collides in its first shape"},
    {"bone-ambiguous", "a pose file gives a bone twice, or a name that several nodes have"},
    {"bone-outside", "a bone got no weight"},
    {"bones-unmatched", "an added clip moves nodes that this model lacks"},
    {"channel-dropped", "an animation channel was empty, idle or invalid, and was left out"},
    {"channel-not-posed", "an animation channel was left out of a pose"},
    {"clip-replaced", "the clip of an earlier simulation was replaced"},
    {"count-not-reached", "simplifying stopped above the requested count"},
    {"data-dropped", "invalid or misplaced data was left out"},
    {"empty-dropped", "an empty object was left out"},
    {"feature-dropped", "the source has a feature that the output has no place for"},
    {"flatten-skipped", "the file uses an unknown extension, so it was not flattened"},
    {"image-degraded", "an image lost colours, bit depth or quality"},
    {"image-dropped", "an image was left out"},
    {"image-enlarged", "an image was enlarged, so that KTX2 keeps its colours"},
    {"image-format", "an image is not in the requested format"},
    {"image-kept", "an image could not be decoded, and stays as it is"},
    {"image-missing", "an image was not found"},
    {"image-oversize", "an image stays larger than the requested size"},
    {"image-remote", "a remote image was not fetched, and stays a link"},
    {"image-substituted", "another file was used in place of an image"},
    {"image-unusable", "an image is damaged, or of a kind that cannot be used"},
    {"influences-dropped", "joint influences were dropped on request"},
    {"instances-expanded", "instances became separate nodes so that they could be skinned"},
    {"joint-dropped", "a joint has no dynamic body, and is not simulated"},
    {"layer-missing", "a USD layer was not found, or is of another format"},
    {"light-approximated", "the output holds only an approximation of a light"},
    {"material-approximated", "the output holds only an approximation of a material"},
    {"material-missing", "a material file was not found, or does not define a material"},
    {"mesh-not-bound", "a mesh could not be bound to the new joints"},
    {"motion-ignored", "a mesh bound to the new joints no longer follows its node's animation"},
    {"name-repeated", "a node has the same name as a bone"},
    {"node-added", "the format needs a helper node to hold the result"},
    {"not-a-surface", "lines or points were left out of an output that holds only surfaces"},
    {"option-ignored", "an option does not apply to this input"},
    {"picture-empty", "nothing shows in a rendered picture"},
    {"pointer-not-followed", "a KHR_animation_pointer channel was left out of a pose"},
    {"polygon-tangled", "a polygon crosses itself, so its triangles may overlap"},
    {"pose-baked", "a mesh's pose was baked into it before it was bound to new joints"},
    {"precision-lost", "numbers were rounded"},
    {"shape-approximated", "a body's shape or a mesh's colliders follow the mesh only roughly"},
    {"shape-thickened", "a body's shape was flat, and was given a thickness"},
    {"skeleton-misfit", "a skeleton seems to have another unit, axis or origin than the mesh"},
    {"skin-approximated", "the output holds only an approximation of a skin"},
    {"skin-replaced", "a mesh's skin was replaced by the new joints"},
    {"spin-aliased", "a body spins too fast for the frame rate"},
    {"tangents-mismatched", "a normal map reads another UV set than the tangents came from"},
    {"text-encoding", "text that was not UTF-8 was read as Latin-1"},
    {"unknown-extension-required", "the file requires an extension that is not understood"},
    {"unknown-extension-stale", "an unknown extension may refer to something that has changed"},
    {"unknown-key", "a skeleton or pose file has a key that means nothing"},
    {"value-mended", "a value was against the format's rules, and became the nearest valid one"},
    {"variant-unselected", "a USD variant set has no selection, or one that it lacks"},
    {"version-unknown", "the file is newer than the versions that are known"},
    {"weights-mended", "skin weights were against the format's rules, and were corrected"},
    {"weights-repaired", "a surface needed a repair before it could be given weights"},
};

const char *mw_warning_code(size_t index) {
    return index < MWI_COUNT(warnings) ? warnings[index].code : NULL;
}

const char *mw_warning_meaning(const char *code) {
    for (size_t i = 0; i < MWI_COUNT(warnings); i++) {
        if (mwi_same_string(code, warnings[i].code)) {
            return warnings[i].meaning;
        }
    }
    return NULL;
}
