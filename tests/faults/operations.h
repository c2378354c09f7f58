/* What `exhaust` can do to a model. Files are read and written in the current folder. */
#ifndef TESTS_FAULTS_OPERATIONS_H
#define TESTS_FAULTS_OPERATIONS_H

#include <meshwright/meshwright.h>

typedef struct subject {
    mw_context *ctx;
    const char *path;
    mw_scene *scene;      /* a fresh copy of what `path` holds */
    const char *argument; /* a file's name, or a choice */
    mw_error error;
} subject;

/* It leaves its outcome in the subject's error. */
typedef void operation(subject *s);

/* NULL if there is none of that name. */
operation *find_operation(const char *name);

#endif
