/* What to say of a file that stands where an image should, and cannot be read. */
#ifndef MWI_IMAGE_FOREIGN_H
#define MWI_IMAGE_FOREIGN_H

#include <meshwright/base.h>

#define MWI_IMAGE_DAMAGED "it is damaged or cut short: copy or export it again"
#define MWI_IMAGE_TOO_SHORT "it is too short for the size that it claims: copy or export it again"
#define MWI_IMAGE_REMEDY ": save a PNG of the same name beside it"

/* The kind and a remedy, such as "it is a Git LFS pointer: ...", or NULL if the kind is unknown. */
const char *mwi_image_foreign_kind(const uint8_t *bytes, size_t size);

/* The same for any bytes that no decoder takes. Never NULL. */
const char *mwi_image_why_unread(const uint8_t *bytes, size_t size);

/* MW_ERROR_MALFORMED if such a text, or a decoder's, tells of damage to a kind that can be read.
 * Otherwise MW_ERROR_UNSUPPORTED. */
mw_status mwi_image_fault_status(const char *fault);

/* Whether it was left by a failed checkout or download, and is no image of any kind. */
bool mwi_image_is_placeholder(const uint8_t *bytes, size_t size);

#endif
