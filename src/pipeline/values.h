/* The values of options, which are text until a step reads them. */
#ifndef MWI_PIPELINE_VALUES_H
#define MWI_PIPELINE_VALUES_H

#include "base/job.h"

#include <meshwright/optimize.h>
#include <meshwright/steps.h>
#include <meshwright/toolkit.h>

#include <math.h>

/* Why a value will not do, to follow the option's name: `needs a number, not "x"`. */
typedef struct mwi_value_fault {
    char text[384];
} mwi_value_fault;

bool mwi_value_is_sound(const mw_option *option, const char *value, mwi_value_fault *fault);

/* Which of "flat|smooth" or "a,b" a word is, in any letter case, or -1. */
int mwi_find_choice(const char *word, size_t length, const char *choices);

/* A bit for each choice in a list with commas, or 0 if it has any other word. */
unsigned mwi_find_choices(const char *list, const char *choices);

/* Reads a finite number, and returns its end or NULL. */
const char *mwi_parse_leading_number(const char *text, double *number);

/* NAN unless the whole text is a finite number. */
double mwi_parse_number(const char *text);

/* Numbers with commas, spaces or brackets round them. Returns how many, or 0 if there is anything
 * else or more than `most`. */
size_t mwi_parse_numbers(const char *text, double *numbers, size_t most);

/* Metres, a length with its unit, or a percentage. The amount is negative if the text is invalid.
 */
mw_tolerance mwi_parse_tolerance(const char *text);

/* In metres, from a number that may have m, cm, mm, in or ft after it. NAN if the text is invalid.
 */
double mwi_parse_length(const char *text);

/* A name such as "white", or RGB, RRGGBB or RRGGBBAA in hexadecimal, with or without a '#'. */
bool mwi_parse_color(const char *text, uint8_t color[4]);

/* A count or a percentage. */
bool mwi_parse_triangle_goal(const char *text, size_t length, mw_simplify_opts *goal);

/* Validators for mw_option. */
const char *mwi_needs_above_zero(const char *value);
const char *mwi_needs_distance(const char *value);
const char *mwi_needs_tolerance(const char *value);
const char *mwi_needs_tolerance_or_zero(const char *value);

#endif
