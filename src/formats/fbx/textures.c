/* Resolves a texture to a bitmap, through any layers or shader nodes. */
#include "base/unicode.h"
#include "formats/fbx/material_reader.h"

enum {
    MAX_VISITS = 256 /* in one search of a shader graph, which may loop */
};

/* A texture spells it "FileName", and a video "Filename". */
static mwi_fbx_text absolute_path(const mwi_fbx_tree *tree, const mwi_fbx_object *object) {
    return mwi_fbx_field(tree, object->record,
                         object->class == MWI_FBX_VIDEO ? "Filename" : "FileName")
        .text;
}

/* The bitmap nodes of 3ds Max's shader graphs have theirs in a property. */
static mwi_fbx_text path_in_properties(const mwi_fbx_tree *tree, const mwi_fbx_object *object) {
    static const char ending[] = "|filename";
    const size_t length = sizeof ending - 1;
    MWI_FBX_EACH (property, object->properties) {
        mwi_fbx_cursor cursor;
        const mwi_fbx_text name = mwi_fbx_property_name(tree, property, &cursor);
        if (name.size > length &&
            mwi_equal_ignoring_case(name.data + name.size - length, ending, length)) {
            return mwi_fbx_text_in(tree, property);
        }
    }
    return (mwi_fbx_text){0};
}

static void find_paths(const mwi_fbx_tree *tree, const mwi_fbx_object *texture,
                       mwi_fbx_text paths[2]) {
    const mwi_fbx_object *const holders[] = {texture, mwi_fbx_source(texture, MWI_FBX_VIDEO)};
    paths[0] = paths[1] = (mwi_fbx_text){0};
    for (size_t i = 0;
         i < MWI_COUNT(holders) && holders[i] != NULL && paths[0].size + paths[1].size == 0; i++) {
        paths[0] = mwi_fbx_field(tree, holders[i]->record, "RelativeFilename").text;
        paths[1] = absolute_path(tree, holders[i]);
    }
    if (paths[0].size + paths[1].size == 0) {
        paths[1] = path_in_properties(tree, texture);
    }
}

static bool has_content(const mwi_fbx_tree *tree, const mwi_fbx_object *video) {
    return video != NULL && mwi_fbx_field(tree, video->record, "Content").text.size > 0;
}

/* A file that is used twice is embedded once. */
bool mwi_fbx_index_videos(mwi_fbx_importer *im) {
    for (mw_index i = 0; i < im->graph.objects.count && mwi_ok(im->job); i++) {
        const mwi_fbx_object *video = &im->graph.objects.items[i];
        if (video->class == MWI_FBX_VIDEO && has_content(&im->tree, video)) {
            const mwi_fbx_text path = absolute_path(&im->tree, video);
            mwi_map_set(im->job, &im->videos_by_file, mwi_hash_bytes(path.data, path.size), i);
        }
    }
    return mwi_ok(im->job);
}

static mw_index load_bitmap(mwi_fbx_importer *im, const mwi_fbx_object *texture) {
    mwi_fbx_text paths[2];
    find_paths(&im->tree, texture, paths);
    const mwi_fbx_object *video = mwi_fbx_source(texture, MWI_FBX_VIDEO);
    if (!has_content(&im->tree, video)) {
        const mw_index duplicate =
            mwi_map_get(&im->videos_by_file, mwi_hash_bytes(paths[1].data, paths[1].size));
        video =
            duplicate != MW_NONE && paths[1].size > 0 ? &im->graph.objects.items[duplicate] : NULL;
    }
    mwi_blob *content = mwi_fbx_read_content(
        im->job, &im->tree, video != NULL ? mwi_fbx_child(video->record, "Content") : NULL);
    const mw_index bitmap =
        mwi_bitmaps_find(&im->bitmaps, mwi_blob_slice(content), mwi_fbx_name(im, paths[0]),
                         mwi_fbx_name(im, paths[1]));
    mwi_blob_release(content);
    return bitmap;
}

/* The link to the lowest layer that covers what is below it, or else the first link. The others
 * only shade or brighten, as a lightmap does. */
static const mwi_fbx_link *find_covering_layer(const mwi_fbx_tree *tree,
                                               const mwi_fbx_object *texture) {
    enum {
        TRANSLUCENT = 0,
        OVER = 4,
        NORMAL = 5
    };
    mwi_fbx_cursor modes = mwi_fbx_values(tree, mwi_fbx_child(texture->record, "BlendModes"));
    for (const mwi_fbx_link *link = texture->sources; link != NULL; link = link->next_to_target) {
        if (mwi_fbx_is_texture(link->source)) {
            const double mode = mwi_fbx_next(&modes).number;
            if (mode == TRANSLUCENT || mode == OVER || mode == NORMAL) {
                return link;
            }
        }
    }
    return texture->sources;
}

static const mwi_fbx_object *find_file_texture(const mwi_fbx_tree *tree,
                                               const mwi_fbx_object *texture, size_t *visits) {
    mwi_fbx_text paths[2];
    find_paths(tree, texture, paths);
    if (paths[0].size + paths[1].size > 0 ||
        has_content(tree, mwi_fbx_source(texture, MWI_FBX_VIDEO))) {
        return texture;
    }
    const mwi_fbx_object *found = NULL;
    for (const mwi_fbx_link *link = find_covering_layer(tree, texture);
         link != NULL && found == NULL; link = link->next_to_target) {
        if (mwi_fbx_is_texture(link->source) && ++*visits < MAX_VISITS) {
            found = find_file_texture(tree, link->source, visits);
        }
    }
    return found;
}

const mwi_fbx_object *mwi_fbx_file_texture(const mwi_fbx_tree *tree,
                                           const mwi_fbx_object *texture) {
    size_t visits = 0;
    return find_file_texture(tree, texture, &visits);
}

static size_t count_inputs(const mwi_fbx_object *texture) {
    size_t count = 0;
    for (const mwi_fbx_link *link = texture->sources; link != NULL; link = link->next_to_target) {
        count += mwi_fbx_is_texture(link->source);
    }
    return count;
}

mwi_fbx_map mwi_fbx_find_map(mwi_fbx_importer *im, const mwi_fbx_object *texture) {
    size_t visits = 0;
    mwi_fbx_map map = {texture != NULL ? find_file_texture(&im->tree, texture, &visits) : NULL,
                       MW_NONE};
    if (texture != NULL && (map.texture == NULL || count_inputs(texture) > 1 || visits > 1)) {
        mwi_fbx_warn(
            im->job, &im->tree, texture->record, "material-approximated",
            "\"%.*s\" is layered or procedural, and only one of its images, if any, was kept",
            MWI_FBX_SHOW(texture->name));
    }
    if (map.texture == NULL) {
        return map;
    }
    const mw_index known = mwi_map_get(&im->found_bitmaps, mwi_pointer_key(map.texture));
    map.bitmap = known != MW_NONE ? known - 1 : load_bitmap(im, map.texture);
    mwi_map_set(im->job, &im->found_bitmaps, mwi_pointer_key(map.texture), map.bitmap + 1);
    return map;
}

static mwi_fbx_object *nth_source(const mwi_fbx_object *model, bool texture, uint32_t wanted) {
    for (const mwi_fbx_link *link = model->sources; link != NULL; link = link->next_to_target) {
        if ((texture ? mwi_fbx_is_texture(link->source)
                     : link->source->class == MWI_FBX_MATERIAL) &&
            wanted-- == 0) {
            return link->source;
        }
    }
    return NULL;
}

/* The first link to a property is the one that counts, so these go last. */
static void link_last(mwi_fbx_importer *im, mwi_fbx_object *texture, mwi_fbx_object *material,
                      const char *property) {
    mwi_fbx_link **end = texture != NULL && material != NULL ? &material->sources : NULL;
    while (end != NULL && *end != NULL) {
        end = mwi_fbx_is((*end)->property, property) ? NULL : &(*end)->next_to_target;
    }
    mwi_fbx_link *link =
        end != NULL ? mwi_arena_alloc(im->job, im->scene->arena, 1, sizeof *link) : NULL;
    if (link != NULL) {
        *link = (mwi_fbx_link){
            .source = texture, .target = material, .property = {property, strlen(property)}};
        *end = link;
    }
}

static void link_element(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh,
                         const mwi_fbx_record *element, const char *property) {
    const mwi_fbx_object *model = im->nodes.items[mesh->first_instance].object;
    const mwi_fbx_record *materials = mwi_fbx_child(mesh->object->record, "LayerElementMaterial");
    mwi_fbx_array arrays[2] = {{.record = mwi_fbx_child(element, "TextureId"), .whole = true},
                               {.record = mwi_fbx_child(materials, "Materials"), .whole = true}};
    if (mwi_fbx_read_arrays(im->job, &im->tree, arrays, 2) && arrays[0].count > 0) {
        for (size_t face = 0; face < mwi_max(arrays[0].count, arrays[1].count); face++) {
            const uint32_t slot =
                arrays[1].count > 0 ? arrays[1].integers[mwi_min(face, arrays[1].count - 1)] : 0;
            link_last(
                im, nth_source(model, true, arrays[0].integers[mwi_min(face, arrays[0].count - 1)]),
                nth_source(model, false, slot), property);
        }
    }
    mwi_fbx_free_arrays(im->job->ctx, arrays, 2);
}

bool mwi_fbx_link_old_textures(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh) {
    static const char *const elements[][2] = {
        {"LayerElementTexture", "DiffuseColor"},
        {"LayerElementEmissive_Textures", "EmissiveColor"},
        {"LayerElementEmissiveTextures", "EmissiveColor"},
        {"LayerElementSpecularTextures", "SpecularColor"},
        {"LayerElementShininessTextures", "ShininessExponent"},
        {"LayerElementTransparentTextures", "TransparentColor"},
        {"LayerElementNormalMapTextures", "NormalMap"},
        {"LayerElementBumpTextures", "Bump"},
        {"LayerElementAmbientTextures", "AmbientColor"},
        {"LayerElementReflectionTextures", "ReflectionColor"},
    };
    for (size_t i = 0; i < MWI_COUNT(elements); i++) {
        const mwi_fbx_record *element = mwi_fbx_child(mesh->object->record, elements[i][0]);
        if (element != NULL) {
            link_element(im, mesh, element, elements[i][1]);
        }
    }
    return mwi_ok(im->job);
}

/* How a texture is mapped onto a mesh: its UV set, wraps and transform. */

/* uv' = R S uv + offset, with v up. */
typedef struct uv_transform {
    double offset[2];
    double radians;
    double scale[2];
} uv_transform;

static void warn_of(const mwi_fbx_material_reader *r, const mwi_fbx_object *texture,
                    const char *what) {
    mwi_warn_as(r->im->job, "material-approximated", what,
                "texture \"%.*s\" of material \"%.*s\" %s, which was left out",
                MWI_FBX_SHOW(texture->name), MWI_FBX_SHOW(r->object->name), what);
}

/* Adds R v to the offset. */
static void add_rotated(uv_transform *t, double u, double v) {
    t->offset[0] += cos(t->radians) * u - sin(t->radians) * v;
    t->offset[1] += sin(t->radians) * u + cos(t->radians) * v;
}

/* Some exporters give the tiling only in a record, and others leave that record at its default. */
static void read_pair(const mwi_fbx_graph *graph, const mwi_fbx_object *texture,
                      const char *property, const char *record, double pair[2]) {
    const double usual = pair[0];
    mwi_fbx_get_numbers(graph, texture, property, pair, 2);
    mwi_fbx_cursor cursor = mwi_fbx_values(graph->tree, mwi_fbx_child(texture->record, record));
    const double u = mwi_fbx_next(&cursor).number;
    const double v = mwi_fbx_next(&cursor).number;
    if (pair[0] == usual && pair[1] == usual && isfinite(u + v) && (u != 0 || v != 0)) {
        pair[0] = u;
        pair[1] = v;
    }
}

/* Scaling and then rotation, each about its own pivot. Blender 2.80 and later write their Mapping
 * node with the scale inverted and the angles negated, in radians. Earlier ones scale about the
 * image's centre. */
static uv_transform read_transform(const mwi_fbx_material_reader *r,
                                   const mwi_fbx_object *texture) {
    const mwi_fbx_graph *graph = &r->im->graph;
    const bool mapping_node = r->blender == MWI_FBX_BLENDER_PRINCIPLED;
    uv_transform t = {.scale = {1, 1}};
    double angles[3] = {0, 0, 0};
    double rotation_pivot[2] = {0, 0};
    double scale_pivot[2] = {0, 0};
    read_pair(graph, texture, "Translation", "ModelUVTranslation", t.offset);
    read_pair(graph, texture, "Scaling", "ModelUVScaling", t.scale);
    mwi_fbx_get_numbers(graph, texture, "Rotation", angles, 3);
    mwi_fbx_get_numbers(graph, texture, "TextureRotationPivot", rotation_pivot, 2);
    mwi_fbx_get_numbers(graph, texture, "TextureScalingPivot", scale_pivot, 2);

    const double to_radians = mapping_node ? -1 : MWI_PI / 180;
    double moved[2];
    for (size_t k = 0; k < 2; k++) {
        const double pivot = r->blender == MWI_FBX_BLENDER_INTERNAL ? 0.5 : scale_pivot[k];
        const double scale = mapping_node && isnormal(t.scale[k]) ? 1 / t.scale[k] : t.scale[k];

        /* Rotation about the other axis foreshortens this one, and 180 degrees mirrors it. */
        const double tilt = cos(angles[1 - k] * to_radians);
        moved[k] = tilt * (pivot - scale * pivot - rotation_pivot[k]);
        t.scale[k] = tilt * scale;
        t.offset[k] += rotation_pivot[k];
    }
    if (fabs(sin(angles[0] * to_radians) * sin(angles[1] * to_radians)) > 1e-4) {
        warn_of(r, texture, "has a shear");
    }
    t.radians = angles[2] * to_radians + 0.0;
    add_rotated(&t, moved[0], moved[1]);
    return t;
}

/* Swapping u and v first is a mirror and then a quarter turn. */
static void swap_first(uv_transform *t) {
    const double along_u = t->scale[0];
    t->scale[0] = t->scale[1];
    t->scale[1] = -along_u;
    t->radians += MWI_PI / 2;
}

/* Stingray tiles all of a material's maps at once. */
static void tile_first(const mwi_fbx_material_reader *r, uv_transform *t) {
    double offset[3] = {0, 0, 0};
    double scale[3] = {1, 1, 1};
    mwi_fbx_input_color(r, MWI_FBX_UV_OFFSET, offset);
    mwi_fbx_input_color(r, MWI_FBX_UV_SCALE, scale);
    add_rotated(t, t->scale[0] * offset[0], t->scale[1] * offset[1]);
    t->scale[0] *= scale[0];
    t->scale[1] *= scale[1];
}

static void warn_of_unsupported(const mwi_fbx_material_reader *r, const mwi_fbx_object *texture) {
    enum {
        NO_MAPPING = 0,
        UV_MAPPING = 6
    };
    const mwi_fbx_graph *graph = &r->im->graph;
    const double mapping = mwi_fbx_get(graph, texture, "CurrentMappingType", NO_MAPPING);
    if (mapping != NO_MAPPING && mapping != UV_MAPPING) {
        warn_of(r, texture, "has a projection in place of UVs");
    }
    const double amount = mwi_fbx_get(graph, texture, "Texture alpha", 1);
    if (amount > 0 && amount < 1) {
        warn_of(r, texture, "has an amount below 100%");
    }
    mwi_fbx_cursor crop = mwi_fbx_values(graph->tree, mwi_fbx_child(texture->record, "Cropping"));
    bool cropped = false;
    for (size_t side = 0; side < 4; side++) {
        cropped |= mwi_fbx_next(&crop).number != 0;
    }
    if (cropped) {
        warn_of(r, texture, "has a crop");
    }
}

static uint32_t read_wrap(const mwi_fbx_graph *graph, const mwi_fbx_object *texture,
                          const char *name) {
    return mwi_fbx_get(graph, texture, name, 0) != 0 ? MW_WRAP_CLAMP : MW_WRAP_REPEAT;
}

mwi_texture_map mwi_fbx_place_texture(const mwi_fbx_material_reader *r, mwi_fbx_map map) {
    const mwi_fbx_graph *graph = &r->im->graph;
    mwi_texture_map placed = mwi_texture_map_of(map.bitmap);
    placed.sampler.wrap_s = read_wrap(graph, map.texture, "WrapModeU");
    placed.sampler.wrap_t = read_wrap(graph, map.texture, "WrapModeV");
    placed.slot.uv_set =
        mwi_fbx_uv_set_named(r->im, r->mesh, mwi_fbx_get_text(graph, map.texture, "UVSet"));
    uv_transform t = read_transform(r, map.texture);
    if (mwi_fbx_get(graph, map.texture, "UVSwap", 0) != 0) {
        swap_first(&t);
    }
    tile_first(r, &t);
    if (isfinite(fabs(t.offset[0]) + fabs(t.offset[1]) + fabs(t.scale[0]) + fabs(t.scale[1]))) {
        mwi_slot_set_transform(&placed.slot, t.offset, t.radians, t.scale);
    } else {
        warn_of(r, map.texture, "has a transform that is too large");
    }
    warn_of_unsupported(r, map.texture);
    return placed;
}
