/* What the parts of the glTF writer share. Members at their default value are left out. */
#ifndef MWI_FORMATS_GLTF_WRITER_H
#define MWI_FORMATS_GLTF_WRITER_H

#include "base/json_writer.h"
#include "formats/gltf/write/plan.h"
#include "formats/side_files.h"

typedef MWI_LIST(const char *) mwi_gltf_names;

typedef struct mwi_gltf_writer {
    mwi_json_writer json;
    mw_scene *scene; /* the writer's own copy */
    const mwi_gltf_plan *plan;
    mwi_gltf_names opened; /* the extensions that were written, and are to be declared */
    bool binary;
    bool prunes; /* unused extensions are not declared */

    /* The names of a .gltf's side files. Where one is NULL, the bytes are embedded. */
    const char *buffer_file;
    const char **image_files;
} mwi_gltf_writer;

void mwi_gltf_write_document(mwi_gltf_writer *w);

/* The parts of the document. */
void mwi_gltf_write_nodes(mwi_gltf_writer *w);
void mwi_gltf_write_cameras(mwi_gltf_writer *w);
void mwi_gltf_write_lights(mwi_gltf_writer *w);
void mwi_gltf_write_meshes(mwi_gltf_writer *w);
void mwi_gltf_write_materials(mwi_gltf_writer *w);
void mwi_gltf_write_animation(mwi_gltf_writer *w);
void mwi_gltf_write_storage(mwi_gltf_writer *w);

/* Opens an element of a list, with its name and the JSON that the reader passed through. */
void mwi_gltf_open(mwi_gltf_writer *w, const char *name, const char *json);

/* Opens an extension's object within "extensions", and notes it. */
void mwi_gltf_open_extension(mwi_gltf_writer *w, const char *name);
void mwi_gltf_note_extension(mwi_gltf_writer *w, const char *name);

/* Writes an array of objects, unless it is empty. `write` runs on any thread, and may skip one. */
typedef void mwi_gltf_element_writer(mwi_gltf_writer *w, size_t index);
void mwi_gltf_write_list(mwi_gltf_writer *w, const char *key, size_t count,
                         mwi_gltf_element_writer *write);

void mwi_gltf_put_number(mwi_gltf_writer *w, const char *key, double value, double usual);
void mwi_gltf_put_numbers(mwi_gltf_writer *w, const char *key, const double *values,
                          const double *usual, size_t count);

/* Passes the buffer's bytes, padding included, to `sink` in as few calls as it can. */
void mwi_gltf_emit_buffer(const mwi_gltf_plan *plan, mwi_byte_sink *sink, void *sink_data);

#endif
