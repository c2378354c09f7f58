/* What the two halves of the 3MF writer share. */
#ifndef MWI_FORMATS_3MF_EXPORTER_H
#define MWI_FORMATS_3MF_EXPORTER_H

#include "base/output.h"
#include "scene/snapshot.h"

/* The properties of one mesh of the snapshot. */
typedef struct mwi_3mf_paint {
    uint32_t group;    /* a resource's id, or MW_NONE when no mesh has any property */
    uint32_t index;    /* in that group, for the whole mesh */
    uint32_t *indices; /* or else for each vertex */
} mwi_3mf_paint;

typedef struct mwi_3mf_image {
    char name[48];
    const char *mime_type;
    mwi_slice bytes; /* it holds a reference */
} mwi_3mf_image;

typedef struct mwi_3mf_exporter {
    mwi_job *job;
    const mw_scene *scene;
    mwi_output model; /* the main part, in memory */
    mwi_text text;    /* what is yet to go into it */
    mwi_snapshot snapshot;
    uint32_t last_id;
    mwi_3mf_paint *paints;
    MWI_LIST(mwi_3mf_image) images;
} mwi_3mf_exporter;

/* Writes the resources for materials, colours and textures, and fills in `paints` and `images`. */
bool mwi_3mf_write_paints(mwi_3mf_exporter *ex);
void mwi_3mf_free_paints(mwi_3mf_exporter *ex);

/* Adds a name as an attribute's value. */
void mwi_3mf_add_escaped(mwi_text *text, const char *name);

#endif
