/* A material's effect, as one instance binds it: the values and maps of its inputs. */
#ifndef MWI_FORMATS_COLLADA_EFFECT_H
#define MWI_FORMATS_COLLADA_EFFECT_H

#include "formats/collada/importer.h"
#include "formats/shading.h"

typedef struct mwi_dae_effect {
    mwi_dae_importer *im;
    const mwi_xml *instance; /* the <instance_effect>, which may set parameters */
    const mwi_xml *element;
    const mwi_xml *shader;  /* <phong> or the like, or NULL */
    const mwi_xml *binding; /* the <instance_material>, or NULL */
    const mwi_dae_primitive *primitive;
    mw_material *material;
} mwi_dae_effect;

typedef struct mwi_dae_map {
    const mwi_xml *texture; /* NULL when the input has none */
    const mwi_xml *sampler; /* may be NULL */
    mw_index bitmap;
} mwi_dae_map;

/* Up to four numbers of one of the shader's inputs. False, with `out` as it was, if it has none. */
bool mwi_dae_effect_values(const mwi_dae_effect *effect, const char *name, double *out);

/* `input` may be NULL. */
mwi_dae_map mwi_dae_effect_map(const mwi_dae_effect *effect, const mwi_xml *input);

/* The map's bitmap with its sampler, UV set and placement. */
mwi_texture_map mwi_dae_place_map(const mwi_dae_effect *effect, mwi_dae_map map);

/* Adds a texture slot for `image`, with the map's sampler and transform. NULL if there is no image.
 * */
mw_texture_slot *mwi_dae_add_slot(const mwi_dae_effect *effect, const char *name, mwi_dae_map map,
                                  mw_index image);

/* The UV set of a primitive that a <bind_vertex_input> stands for. */
uint32_t mwi_dae_bound_uv_set(mwi_job *job, const mwi_xml *bind,
                              const mwi_dae_primitive *primitive);

#endif
