/* A zip that holds one model with its side files, as downloads come. docs/zip.md gives the rules.
 */
#ifndef MWI_FORMATS_DOWNLOAD_H
#define MWI_FORMATS_DOWNLOAD_H

#include "formats/source.h"

/* Makes a source whose bytes are a zip that of the model inside, which becomes the job's subject.
 * Gives the format that the model's name tells. MW_FORMAT_UNKNOWN fails the job. */
mw_format mwi_download_enter(mwi_source *source);

/* False if the zip is sound, and has no member that is named as a model or a zip. */
bool mwi_download_may_hold_model(mwi_job *job, mwi_slice bytes);

#endif
