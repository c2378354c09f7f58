/* What the parts of the glTF reader share.
 *
 * All of the scene's lists are sized first, so that any index can be checked as it is read. Damaged
 * data is an error. Data that breaks a rule but has a clear meaning is repaired with a warning:
 * here if posing depends on it, and otherwise by the writer. */
#ifndef MWI_FORMATS_GLTF_READER_H
#define MWI_FORMATS_GLTF_READER_H

#include "base/json.h"
#include "formats/gltf/vocabulary.h"
#include "formats/source.h"

/* Replaces any joint index that 16 bits cannot hold. No skin has this many joints. */
#define MWI_GLTF_NO_JOINT UINT16_MAX

typedef struct mwi_gltf_reader {
    mwi_job *job;
    mwi_source *source;
    mw_scene *scene;
    mwi_layout *layout;
    mwi_json json;
    mwi_json_value *root;
    mwi_slice binary_chunk; /* its data is NULL when there is none */

    size_t declared_accessors; /* Draco may add more to the layout */
    MWI_LIST(struct mwi_draco_stream) draco_streams;
    MWI_LIST(struct mwi_draco_primitive) draco_primitives;
    size_t draco_primitives_read;
} mwi_gltf_reader;

typedef void mwi_gltf_item_reader(mwi_gltf_reader *r, mwi_json_value *object, mw_index index);

bool mwi_gltf_read_document(mwi_source *source, mw_scene *scene, mwi_slice text, size_t text_offset,
                            mwi_slice binary_chunk);

/* The passes of the reader, in the order in which they run. */
bool mwi_gltf_read_extension_names(mwi_gltf_reader *r);
bool mwi_gltf_read_views(mwi_gltf_reader *r);
bool mwi_gltf_read_accessors(mwi_gltf_reader *r);
bool mwi_gltf_decode_draco(mwi_gltf_reader *r);
bool mwi_gltf_measure_accessors(mwi_gltf_reader *r);
bool mwi_gltf_read_textures(mwi_gltf_reader *r);
bool mwi_gltf_read_materials(mwi_gltf_reader *r);
bool mwi_gltf_read_meshes(mwi_gltf_reader *r);
bool mwi_gltf_read_cameras_and_lights(mwi_gltf_reader *r);
bool mwi_gltf_read_nodes(mwi_gltf_reader *r);
bool mwi_gltf_read_skins(mwi_gltf_reader *r);
bool mwi_gltf_read_clips(mwi_gltf_reader *r);
bool mwi_gltf_clear_bad_numbers(mwi_gltf_reader *r);

/* A member that is an array within the limit on objects, or NULL. */
mwi_json_value *mwi_gltf_list(mwi_gltf_reader *r, mwi_json_value *object, const char *key);

/* Reads each element, all of which must be objects, until the job fails. */
bool mwi_gltf_read_each(mwi_gltf_reader *r, mwi_json_value *list, mwi_gltf_item_reader *read_item);

/* An object's extension, whose members will be taken one by one, or NULL. */
mwi_json_value *mwi_gltf_extension(mwi_gltf_reader *r, mwi_json_value *object, const char *name);

/* The same, for an extension such as a codec's, which is consumed and not passed through. */
mwi_json_value *mwi_gltf_spend_extension(mwi_gltf_reader *r, mwi_json_value *object,
                                         const char *name);

/* Warns of the fault, and sets the value to null, which the rest of the reader treats as absent. */
void mwi_gltf_drop(mwi_gltf_reader *r, mwi_json_value *value, const char *fault);

/* Reads the name, and keeps all members that have not been taken by now. */
void mwi_gltf_read_name_and_json(mwi_gltf_reader *r, mwi_json_value *object, const char **name,
                                 const char **json);

/* An index below `count`. MW_NONE when it is absent or wrong. */
mw_index mwi_gltf_index(mwi_gltf_reader *r, mwi_json_value *value, size_t count, const char *noun);

/* A member that is an index into one of the scene's lists. */
mw_index mwi_gltf_link(mwi_gltf_reader *r, mwi_json_value *object, const char *key, mw_kind kind);

/* These clamp a number to the range, with a warning. */
double mwi_gltf_number(mwi_gltf_reader *r, mwi_json_value *object, const char *key, double fallback,
                       double low, double high);
bool mwi_gltf_numbers(mwi_gltf_reader *r, mwi_json_value *object, const char *key, double *out,
                      size_t count, double low, double high);

/* Counts bytes that are about to be decompressed or expanded. */
bool mwi_gltf_budget(mwi_gltf_reader *r, const mwi_json_value *place, uint64_t count, size_t size);

/* The bytes that a "uri" leads to, with a reference for the caller. A file's URI is put in `uri`.
 */
bool mwi_gltf_open_uri(mwi_gltf_reader *r, mwi_json_value *value, mwi_reference_kind kind,
                       mwi_slice *bytes, const char **uri, mwi_file_problem *problem);

/* The buffer view whose index is `value`, which is marked as used, or NULL. */
mwi_stored_view *mwi_gltf_claim_view(mwi_gltf_reader *r, mwi_json_value *value);

/* The array of the accessor whose index is `value`, which is marked as used, or NULL. The layout
 * holds the reference. */
mw_array *mwi_gltf_claim_array(mwi_gltf_reader *r, mwi_json_value *value);

/* These fail the job at `place`, which refers to the array. */
bool mwi_gltf_require_finite(mwi_gltf_reader *r, mwi_json_value *place, mw_array *array);
bool mwi_gltf_require_shape(mwi_gltf_reader *r, mwi_json_value *place, const mw_array *array,
                            uint32_t components);

/* What Draco decoded for a primitive: NULL if it is not compressed. Ask for each one in order. */
const struct mwi_draco_primitive *mwi_gltf_next_draco(mwi_gltf_reader *r,
                                                      const mwi_json_value *primitive);

/* The array for one of such a primitive's attribute values or, with NULL, its indices. */
mw_array *mwi_gltf_draco_array(mwi_gltf_reader *r, const struct mwi_draco_primitive *primitive,
                               const mwi_json_value *reference);

/* A primitive's attributes, indices and morph targets, or NULL. */
mw_mesh *mwi_gltf_read_primitive(mwi_gltf_reader *r, mwi_json_value *primitive);

/* One weight for each morph target, or NULL. */
const double *mwi_gltf_read_weights(mwi_gltf_reader *r, mwi_json_value *object, size_t count);

#endif
