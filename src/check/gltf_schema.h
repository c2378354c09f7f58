/* The JSON schema of glTF 2.0, and of the extensions that the Khronos validator knows, as tables.
 */
#ifndef MWI_CHECK_GLTF_SCHEMA_H
#define MWI_CHECK_GLTF_SCHEMA_H

#include "check/gltf_checker.h"

typedef enum mwi_member_type {
    MWI_MEMBER_BOOLEAN,
    MWI_MEMBER_STRING,
    MWI_MEMBER_NUMBER,
    MWI_MEMBER_INTEGER,
    MWI_MEMBER_INDEX,
    MWI_MEMBER_INDEX_MAP, /* an object whose members are all indices */
    MWI_MEMBER_OBJECT
} mwi_member_type;

typedef struct mwi_member_schema {
    const char *name;
    mwi_member_type type;
    double low; /* both ends are allowed */
    double high;
    mwi_gltf_list_id list;                  /* that an index refers to */
    const struct mwi_object_schema *object; /* NULL if it is checked elsewhere */
    bool required;
    bool array;        /* of that type, and not empty */
    bool top_level;    /* one of the root's lists, for which the validator has another code */
    size_t length;     /* of the array, or 0 for any */
    const char *needs; /* a member that must be there too, or NULL */
} mwi_member_schema;

typedef struct mwi_object_schema {
    const mwi_member_schema *members; /* ends in a row of zeros */

    /* Checks what the rows cannot say, once they have been checked. May be NULL. */
    void (*check)(mwi_gltf_checker *c, mwi_json_value *object);
} mwi_object_schema;

/* An extension has a row for each kind of object that it may extend. */
typedef struct mwi_extension_schema {
    const char *name;
    const mwi_object_schema *owner;  /* NULL for none */
    const mwi_object_schema *object; /* NULL for a material's, which scene/extensions.h describes */
} mwi_extension_schema;

extern const mwi_object_schema mwi_schema_root;
extern const mwi_object_schema mwi_schema_asset;
extern const mwi_object_schema mwi_schema_animation;
extern const mwi_object_schema mwi_schema_material;
extern const mwi_object_schema mwi_schema_texture_transform;

/* By mwi_slot_strength. */
extern const mwi_object_schema mwi_schema_slots[MWI_ANY_STRENGTH + 1];

/* Ends in a row of zeros. */
extern const mwi_extension_schema mwi_schema_extensions[];

#endif
