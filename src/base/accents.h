/* Names that read the same. An accented letter may be one character or a letter and a mark, which
 * is how macOS stores the names of files. A byte that is not UTF-8 is taken as Latin-1. */
#ifndef MWI_BASE_ACCENTS_H
#define MWI_BASE_ACCENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The next letter joined with its marks, and moves past them. At the text's end it gives 0. */
uint32_t mwi_take_letter(const char **text);

/* NULL is like nothing. Only ASCII letters have a case. */
bool mwi_names_alike(const char *a, const char *b);
bool mwi_names_alike_in_any_case(const char *a, const char *b);

/* The same for names that are alike. */
uint64_t mwi_name_hash(const char *name);

/* Of the letters that start within the first `length` bytes. */
uint64_t mwi_name_hash_in_any_case(const char *name, size_t length);

#endif
