/* A zip that holds one model with its side files, as downloads come. docs/zip.md gives the rules. */
#ifndef MWI_FORMATS_DOWNLOAD_H
#define MWI_FORMATS_DOWNLOAD_H

#include "formats/source.h"

/* Makes a source whose bytes are a zip that of the model inside, which becomes the job's subject.
 * Gives the format that the model's name tells. MW_FORMAT_UNKNOWN fails the job. */
mw_format mwi_download_enter(mwi_source *source);

#endif
