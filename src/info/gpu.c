/* Estimates of the GPU memory that a scene takes once a renderer has uploaded all of it. */
#include "base/bytes.h"
#include "base/map.h"
#include "base/sizes.h"
#include "info/info.h"
#include "scene/nodes.h"

/* Offsets in a KTX 2.0 file's header and in its data format descriptor, and their values. */
enum {
    KTX2_LEVEL_COUNT = 40,
    KTX2_DESCRIPTOR_OFFSET = 48,
    KTX2_HEADER_SIZE = 80,
    DESCRIPTOR_BLOCK_SIZE = 10,
    DESCRIPTOR_COLOR_MODEL = 12,
    BLOCK_SIZE_OF_ONE_SAMPLE = 40,
    COLOR_MODEL_ETC1S = 163
};

typedef struct uploads {
    mwi_job *job;
    const mw_scene *scene;
    mw_info *info;
    mwi_map seen; /* geometries, arrays and images, which each count once */
} uploads;

static bool is_new(uploads *work, const void *object) {
    return object != NULL && mwi_map_get(&work->seen, mwi_pointer_key(object)) == MW_NONE &&
           mwi_map_set(work->job, &work->seen, mwi_pointer_key(object), 0);
}

/* A GPU takes doubles as floats, and aligns each element to 4 bytes. */
static void add_attribute(uploads *work, const mw_array *array) {
    if (is_new(work, array)) {
        const mw_view *view = &array->view;
        const size_t size = view->components * mwi_min(mwi_type_size(view->type), sizeof(float));
        work->info->gpu_geometry_bytes += (uint64_t)view->count * mwi_round_up(size, 4);
    }
}

static void add_streams(uploads *work, const mwi_streams *streams) {
    for (size_t i = 0; i < streams->count; i++) {
        add_attribute(work, streams->items[i].array);
    }
}

/* Only glTF states an index width. Other formats get the width that conversion would choose. */
static size_t index_size(const mw_scene *scene, const mw_mesh *mesh) {
    if (scene->source_format == MW_FORMAT_GLB || scene->source_format == MW_FORMAT_GLTF) {
        return mwi_type_size(mesh->indices->view.type);
    }
    return mesh->vertex_count <= UINT16_MAX ? sizeof(uint16_t) : sizeof(uint32_t);
}

static void add_mesh(uploads *work, const mw_mesh *mesh) {
    add_streams(work, &mesh->streams);
    for (size_t i = 0; i < mesh->targets.count; i++) {
        add_streams(work, &mesh->targets.items[i]);
    }
    if (is_new(work, mesh->indices)) {
        work->info->gpu_geometry_bytes +=
            (uint64_t)mesh->indices->view.count * index_size(work->scene, mesh);
    }
}

/* How a texture lies in memory: in square blocks of texels, at each of its mip levels. */
typedef struct texel_layout {
    uint32_t block_side;
    uint32_t block_bytes;
    uint32_t levels; /* 0 for all, down to one texel */
} texel_layout;

/* ETC1S with no alpha is transcoded to ETC1 or BC1, at 8 bytes a block. With alpha, and for UASTC,
 * the formats have 16. */
static texel_layout ktx2_layout(const uint8_t *bytes, size_t size) {
    if (size < KTX2_HEADER_SIZE) {
        return (texel_layout){4, 16, 0};
    }
    const size_t at = mwi_load_u32(bytes + KTX2_DESCRIPTOR_OFFSET);
    const bool is_opaque_etc1s =
        at < size - DESCRIPTOR_COLOR_MODEL &&
        bytes[at + DESCRIPTOR_COLOR_MODEL] == COLOR_MODEL_ETC1S &&
        mwi_load_u16(bytes + at + DESCRIPTOR_BLOCK_SIZE) == BLOCK_SIZE_OF_ONE_SAMPLE;
    return (texel_layout){4, is_opaque_etc1s ? 8 : 16, mwi_load_u32(bytes + KTX2_LEVEL_COUNT)};
}

/* In doubles, since a header may claim 2^32 texels on each side. */
static double texture_bytes(const mw_image *image, texel_layout layout) {
    double blocks = 0;
    uint32_t width = image->width;
    uint32_t height = image->height;
    for (uint32_t level = 0; (width | height) > 0 && (layout.levels == 0 || level < layout.levels);
         level++, width /= 2, height /= 2) {
        blocks +=
            ceil(fmax(width, 1) / layout.block_side) * ceil(fmax(height, 1) / layout.block_side);
    }
    return blocks * layout.block_bytes;
}

/* A renderer that can read KTX2 takes it in place of the fallback. */
static void add_texture(uploads *work, const mw_texture *texture) {
    const mw_image *image =
        mw_scene_image(work->scene, texture->ktx2_image != MW_NONE ? texture->ktx2_image
                                                                   : mwi_texture_image(texture));
    if (!is_new(work, image) || image->bytes == NULL) {
        return;
    }
    const mw_view *file = &image->bytes->view;
    const texel_layout layout = mwi_same_string(image->mime_type, "image/ktx2")
                                    ? ktx2_layout(file->data, file->count)
                                    : (texel_layout){1, 4, 0};
    mw_info *info = work->info;
    info->gpu_texture_bytes =
        (uint64_t)fmin((double)info->gpu_texture_bytes + texture_bytes(image, layout), 0x1p63);
    info->largest_texture = mwi_max64(info->largest_texture, mwi_max(image->width, image->height));
}

static void add_material(uploads *work, mw_index index) {
    const mw_material *material = mw_scene_material(work->scene, index);
    for (size_t i = 0; material != NULL && i < material->slot_count; i++) {
        add_texture(work, &work->scene->textures.items[material->slots[i].texture]);
    }
}

static void add_node(uploads *work, const mw_node *node) {
    for (size_t i = 0; i < node->instance_attribute_count; i++) {
        add_attribute(work, node->instance_attributes[i].values);
    }
    const mw_geometry *geometry = mw_scene_geometry(work->scene, node->geometry);
    const size_t part_count = is_new(work, geometry) ? geometry->part_count : 0;
    for (size_t i = 0; i < part_count; i++) {
        const mw_part *part = &geometry->parts[i];
        add_mesh(work, part->mesh);
        add_material(work, part->material);
        for (size_t k = 0; k < part->mapping_count; k++) {
            add_material(work, part->mappings[k].material);
        }
    }
}

void mwi_info_measure_memory(mwi_job *job, const mw_scene *scene, const mwi_indices *nodes,
                             mw_info *info) {
    uploads work = {.job = job, .scene = scene, .info = info};
    for (size_t i = 0; i < nodes->count && mwi_ok(job); i++) {
        add_node(&work, &scene->nodes.items[nodes->items[i]]);
    }
    mwi_map_free(job->ctx, &work.seen);
}

uint64_t mwi_info_texture_memory(mwi_job *job, const mw_scene *scene) {
    mw_info info = {0};
    mwi_indices nodes = {0};
    if (scene->images.count > 0 &&
        mwi_stage_list_nodes(job, scene, mw_scene_default_stage(scene), &nodes)) {
        mwi_info_measure_memory(job, scene, &nodes, &info);
    }
    mwi_free(job->ctx, nodes.items);
    return info.gpu_texture_bytes;
}
