/* The rules that hold for the materials of every format but glTF. See docs/materials.md. */
#ifndef MWI_FORMATS_LOOKS_H
#define MWI_FORMATS_LOOKS_H

#include "scene/texels.h"

/* What a reader knows that glTF's fields cannot say. Notes are parameters of the material until
 * mwi_settle_looks takes them off, so they follow its copies. */
typedef enum mwi_material_note {
    MWI_NOTE_ALPHA_STATED, /* the file gives the alpha mode outright */
    MWI_NOTE_ALPHA_LINKED, /* it names the colour map as the opacity map too */
    MWI_NOTE_ALPHA_MASKED, /* alpha comes from an opacity map of its own */
    MWI_NOTE_TINTED        /* vertex colours multiply the colour map */
} mwi_material_note;

/* A slot whose alpha has yet to join the base colour's image, since they differ in place or size.
 */
#define MWI_MASK_SLOT "maskTexture"

void mwi_material_add_note(mwi_job *job, mw_scene *scene, mw_material *material,
                           mwi_material_note note);
bool mwi_material_has_note(const mw_material *material, mwi_material_note note);

/* Applies the rules to what a reader has made. */
bool mwi_settle_looks(mwi_job *job, mw_scene *scene);

/* One of its steps: the alpha mode and the sides of each material that has a colour map. */
bool mwi_settle_alpha(mwi_job *job, mw_scene *scene, mwi_texture_list *released);

#endif
