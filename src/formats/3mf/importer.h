/* Reading 3MF, by its Core specification and its Materials and Production extensions. */
#ifndef MWI_FORMATS_3MF_IMPORTER_H
#define MWI_FORMATS_3MF_IMPORTER_H

#include "formats/bitmaps.h"
#include "formats/xml/xml.h"

/* A triangle's property group, and the index in it of each corner. MW_NONE is unstated. */
typedef struct mwi_3mf_property {
    uint32_t group;
    uint32_t indices[3];
} mwi_3mf_property;

/* What the rows of a long list came to. It is the `made` of the element that holds them. */
typedef struct mwi_3mf_rows {
    size_t count;
    size_t vertex_count;                   /* that triangles may use */
    MWI_LIST(double) numbers;              /* points, UVs, or linear colours with alpha */
    MWI_LIST(uint32_t) indices;            /* corners, or an index for each layer of a <multi> */
    MWI_LIST(mwi_3mf_property) properties; /* up to the last triangle that has any */
    struct mwi_3mf_rows *next;
} mwi_3mf_rows;

/* An XML file of the package. */
typedef struct mwi_3mf_part {
    const char *subject; /* for messages */
    mwi_xml_document doc;
    const mwi_xml *root;
    double unit;       /* in metres */
    mwi_map resources; /* the order in `doc` of each, by its kind and id */
    mwi_3mf_rows *rows;
    struct mwi_3mf_part *next;
} mwi_3mf_part;

typedef struct mwi_3mf_importer {
    mwi_job *job;
    mwi_source *source;
    mw_scene *scene;
    mwi_arena *arena;
    const char *package; /* the job's subject, which is a part's while that is read */
    mwi_3mf_part *parts;
    MWI_LIST(mwi_3mf_part *) models;
    mwi_map models_by_blob;
    const mwi_3mf_part *settings; /* a slicer's, or NULL */
    mwi_map settings_by_id;
    mwi_bitmaps bitmaps;
    mwi_map materials;
    size_t baked_pixels;
} mwi_3mf_importer;

enum {
    MWI_3MF_MAX_LAYERS = 8 /* of multiproperties; further ones are left out */
};

/* parts.c */

/* The package's main model. NULL fails the job. */
mwi_3mf_part *mwi_3mf_open_root(mwi_3mf_importer *im);

/* The model at a path that `element` gives, which is parsed once. NULL fails the job. */
mwi_3mf_part *mwi_3mf_open_model(mwi_3mf_importer *im, const mwi_xml *element, const char *path);

/* Any XML part. NULL if it is absent, or on failure. */
mwi_3mf_part *mwi_3mf_open_xml(mwi_3mf_importer *im, const char *path);

void mwi_3mf_free_parts(mwi_3mf_importer *im);

/* A part's name as the source knows it: without its first slash, and percent-decoded if need be. */
const char *mwi_3mf_member_name(mwi_3mf_importer *im, const char *path);

/* NULL if the model has none with this id. */
mwi_xml *mwi_3mf_object(const mwi_3mf_part *model, uint32_t id);
mwi_xml *mwi_3mf_resource(const mwi_3mf_part *model, uint32_t id);

/* rows.c */

/* The row reader for a model, whose part is `user`. */
bool mwi_3mf_read_row(void *user, mwi_xml *parent, const char *name, const char **attributes);

/* An element's rows. It may be NULL, or have none. */
const mwi_3mf_rows *mwi_3mf_rows_of(const mwi_xml *element);

/* Each reads one of the words of `*text`, and steps past it. */
bool mwi_3mf_next_number(const char **text, double *value);
uint32_t mwi_3mf_next_index(const char **text);

/* A whole number in an attribute, or MW_NONE. */
uint32_t mwi_3mf_index(const mwi_xml *element, const char *attribute);

/* From #RRGGBB or #RRGGBBAA in sRGB, to linear. */
bool mwi_3mf_parse_color(const char *text, double color[4]);

/* properties.c */

typedef enum mwi_3mf_shading {
    MWI_3MF_PLAIN,
    MWI_3MF_COLORED,
    MWI_3MF_TEXTURED
} mwi_3mf_shading;

/* How one triangle looks. */
typedef struct mwi_3mf_look {
    mwi_3mf_shading shading;
    mw_index material;   /* may be MW_NONE */
    double values[3][3]; /* each corner's colour or UV */
} mwi_3mf_look;

mwi_3mf_look mwi_3mf_look_of(mwi_3mf_importer *im, const mwi_3mf_part *model,
                             const mwi_3mf_property *property);

/* slicers.c. Objects are the root model's, and are given by their ids. */

bool mwi_3mf_read_settings(mwi_3mf_importer *im);

/* The settings of an object, or of one of its components if `component` is not MW_NONE. */
const mwi_xml *mwi_3mf_settings_of(const mwi_3mf_importer *im, uint32_t object, uint32_t component);

/* Both accept NULL. The second warns if the settings are those of a volume that is not printed. */
const char *mwi_3mf_setting(const mwi_xml *settings, const char *key);
bool mwi_3mf_is_modifier(mwi_3mf_importer *im, const mwi_xml *settings);

/* mesh.c */

/* The geometry of an object's mesh. MW_NONE if it has no triangles, or on failure. */
mw_index mwi_3mf_add_geometry(mwi_3mf_importer *im, const mwi_3mf_part *model, const mwi_xml *mesh,
                              const mwi_xml *settings, const char *name);

#endif
