#include "scene/clip_names.h"

#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"

bool mwi_clip_name_is_generic(const char *name) {
    /* Blender passes Mixamo's name on as "Armature|mixamo.com|Layer0". */
    return name == NULL || strcmp(name, "mixamo.com") == 0 || strstr(name, "|mixamo.com") != NULL ||
           strcmp(name, "Take 001") == 0 || strcmp(name, "Unreal Take") == 0 ||
           strcmp(name, "Scene") == 0;
}

bool mwi_scene_name_only_clip(mwi_job *job, mw_scene *scene, const char *path) {
    const char *file = mwi_path_name(path);
    const size_t length = mwi_path_stem_length(file);
    if (scene->clips.count != 1 || !mwi_clip_name_is_generic(scene->clips.items[0].name) ||
        length == 0 || !mwi_utf8_valid(file, length)) {
        return true;
    }
    char *name = mwi_arena_copy(job, scene->arena, file, length + 1, 1);
    if (name != NULL) {
        name[length] = '\0';
        scene->file_clip.alias = scene->clips.items[0].name;
        scene->file_clip.name = scene->clips.items[0].name = name;
    }
    return name != NULL;
}
