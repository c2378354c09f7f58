/* Choosing a codec. The smallest download wins, by estimates or else by trials. */
#ifndef MWI_OPTIMIZE_CHOICE_H
#define MWI_OPTIMIZE_CHOICE_H

#include "info/info.h"
#include "optimize/estimate.h"

enum {
    MWI_MOST_DOWNLOADS = MW_COMPRESS_MESHOPT_KHR + 1 /* every codec, and GBO */
};

/* One codec's result. Its warnings count only if it is chosen, and those of making the GLB only if
 * that is the file that is written. */
typedef struct mwi_attempt {
    mwi_job rounding;
    mwi_job writing;
    mw_compression compression;
    mw_scene *scene;
    double position_error; /* the bound that mwi_optimize_geometry gave */
    mw_bytes glb;          /* empty unless codecs were compared or a report is wanted */
    mw_sizes sizes;
    uint64_t cost;
} mwi_attempt;

void mwi_attempt_free(mwi_job *job, mwi_attempt *tried);

typedef struct mwi_choice {
    mwi_job *job;
    const mw_optimize_opts *opts;
    const mw_scene *scene;  /* after the steps that no codec affects */
    mwi_geometry_goal goal; /* each attempt sets its `compression` */
    bool reported;

    mwi_shortlist shortlist;
    mwi_attempt best;
    mw_download downloads[MWI_MOST_DOWNLOADS];
    size_t download_count;
    uint64_t gzipped_images;
} mwi_choice;

/* Completes a choice that has its first five fields. Free its best attempt even on failure. */
bool mwi_choice_make(mwi_choice *choice);

/* Adds GBO to the downloads of a report, if it could hold the source. */
bool mwi_choice_price_gbo(mwi_choice *choice, const mw_scene *source, const mw_info *info);

/* Writes the best attempt to `path`, or else to `memory`, and gives the sizes of what it wrote. */
bool mwi_choice_write(mwi_choice *choice, const char *path, mw_bytes *memory, mw_sizes *sizes);

#endif
