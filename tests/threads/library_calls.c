/* The uses of the pool that no command but `view` reaches. */
#include <meshwright/meshwright.h>

#include <stdio.h>

enum {
    VERTICES = 20000
};

int main(void) {
    mw_error err;
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    opts.threads = 3;
    mw_context *ctx = mw_context_create(&opts, &err);
    mw_weights *weights = ctx != NULL ? mw_weights_create(ctx, VERTICES, &err) : NULL;
    if (weights == NULL || mw_weights_limit(weights, 1, &err) != MW_OK) {
        fprintf(stderr, "%s\n", err.message);
    }
    mw_weights_free(weights);
    mw_context_free(ctx);
    return err.status != MW_OK;
}
