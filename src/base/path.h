/* File names as text. Nothing here touches the file system. On Windows, a path may have either
 * slash, and start with a drive or a share. */
#ifndef MWI_BASE_PATH_H
#define MWI_BASE_PATH_H

#include "base/job.h"

/* What follows the last slash. */
const char *mwi_path_name(const char *path);

/* What follows the name's last dot, or the empty string at the path's end. */
const char *mwi_path_ending(const char *path);
bool mwi_path_has_ending(const char *path, const char *ending);

/* The length of the path without its ending and that ending's dot. */
size_t mwi_path_stem_length(const char *path);

/* True for "/a", "\a", "C:a" and "http:a": whatever does not start from the current folder. */
bool mwi_path_is_absolute(const char *path);

/* Whether it starts from a root of this system: "/a", and on Windows also "\a" and "C:/a". */
bool mwi_path_has_root(const char *path);

/* The caller frees these. A bare name's folder is ".". */
char *mwi_path_folder(mwi_job *job, const char *path);
char *mwi_path_join(mwi_job *job, const char *folder, const char *name);

/* Turns backslashes into slashes, and returns `path`. */
char *mwi_path_straighten(char *path);

/* Removes "." and, where it can, ".." with the name before it. The current folder becomes "".
 * The result has forward slashes. */
void mwi_path_simplify(char *path);

/* Compares up to `length` bytes. On Windows, the case of ASCII letters does not count. */
bool mwi_path_equal(const char *a, const char *b, size_t length);

/* Whether a simplified or resolved path is the folder or lies below it. */
bool mwi_path_is_within(const char *path, const char *folder);

/* Why a path from a model must not be given to the system at all, or NULL. On Windows, merely
 * looking for a file may send the user's credentials to a server, or open a device or a stream. */
const char *mwi_path_why_unsafe(const char *path);

#endif
