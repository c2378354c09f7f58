#ifndef MWI_PIPELINE_STEPS_TRANSFORM_H
#define MWI_PIPELINE_STEPS_TRANSFORM_H

#include <stdbool.h>

/* Reads the value of the step "transform", in any of its forms. */
bool mwi_parse_matrix(const char *text, double matrix[16]);

#endif
