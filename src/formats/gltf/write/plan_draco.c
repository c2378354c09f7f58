/* The Draco part of a plan. A compressed mesh is replaced by a proxy mesh, whose arrays only
 * describe what will be decoded, and whose morph targets are in the decoded vertex order. */
#include "base/threads.h"
#include "formats/gltf/codecs/draco_pack.h"
#include "formats/gltf/write/plan.h"

typedef struct candidate {
    mw_mesh *mesh; /* it holds a reference */
    mw_index geometry;
    bool unsupported;
    bool quick;
    mwi_draco_packed packed;
    mw_mesh *proxy;
} candidate;

typedef MWI_LIST(candidate) candidates;

static bool draco_can_hold(const mw_part *part) {
    const mw_mesh *mesh = part->mesh;
    bool plain = true;
    for (size_t i = 0; i < mesh->streams.count; i++) {
        plain &= mesh->streams.items[i].array->columns == 1;
    }
    return plain && mw_mesh_triangle_count(mesh) > 0 &&
           mwi_mesh_array(mesh, MW_POSITION, 0) != NULL && !mwi_part_may_number_vertices(part);
}

static void list_part(mwi_job *job, candidates *all, mwi_map *by_mesh, const mw_part *part,
                      mw_index geometry) {
    mw_index index = mwi_map_get(by_mesh, mwi_pointer_key(part->mesh));
    if (index >= all->count) {
        index = (mw_index)all->count;
        if (MWI_PUSH(job, all) == NULL) {
            return;
        }
        all->items[index] = (candidate){.mesh = mw_mesh_retain(part->mesh), .geometry = geometry};
        mwi_map_set(job, by_mesh, mwi_pointer_key(part->mesh), index);
    }
    all->items[index].unsupported |= !draco_can_hold(part);
}

/* The proxy gets its own copy of each array's record, since the accessor will have Draco's
 * count. */
static bool make_streams_comply(mwi_job *job, mw_mesh *proxy, mw_index geometry) {
    for (size_t i = 0; i < proxy->streams.count && mwi_ok(job); i++) {
        mwi_stream *stream = &proxy->streams.items[i];
        const mwi_role_request request = {stream->array, 1U << stream->attribute, true,
                                          MW_GEOMETRIES, geometry};
        mw_array *valid = mwi_role_comply(job, &request);
        mw_array *own = valid != NULL ? mwi_array_wrap(job, valid->blob, valid->view) : NULL;
        if (own != NULL) {
            mwi_array_copy_rounding(own, valid);
            mwi_array_replace(&stream->array, own);
        }
        mwi_array_release(valid);
    }
    return mwi_ok(job);
}

static void finish_proxy(mwi_job *job, mw_mesh *proxy, const mwi_draco_packed *packed) {
    for (size_t i = 0; i < proxy->targets.count; i++) {
        for (size_t k = 0; k < proxy->targets.items[i].count && mwi_ok(job); k++) {
            mw_array **place = &proxy->targets.items[i].items[k].array;
            mwi_array_replace(place,
                              mwi_array_select(job, *place, packed->order, packed->vertex_count));
        }
    }
    const mw_type type = packed->vertex_count < UINT16_MAX ? MW_U16 : MW_U32;
    proxy->topology = MW_TRIANGLES;
    mwi_array_replace(&proxy->indices, mwi_array_zeros(job, type, 1, 3 * packed->triangle_count));
}

static bool compress(mwi_job *job, void *data, size_t index) {
    candidate *item = &((candidates *)data)->items[index];
    item->proxy = item->unsupported ? NULL : mwi_mesh_copy(job, item->mesh);
    if (item->proxy != NULL && make_streams_comply(job, item->proxy, item->geometry) &&
        mwi_draco_pack(job, item->proxy, item->quick, &item->packed) &&
        item->packed.bytes != NULL) {
        finish_proxy(job, item->proxy, &item->packed);
    } else {
        mwi_mesh_replace(&item->proxy, NULL);
    }
    return mwi_ok(job);
}

static void describe(mwi_gltf_plan *plan, mw_array *array, mwi_role role, size_t count) {
    mwi_planned_accessor *accessor = mwi_gltf_plan_use(plan, array, role);
    if (accessor != NULL) {
        accessor->draco_count = count;
    }
}

static void plan_proxy(mwi_gltf_plan *plan, const candidate *item) {
    const mw_mesh *proxy = item->proxy;
    for (size_t i = 0; i < proxy->streams.count; i++) {
        const mwi_stream *stream = &proxy->streams.items[i];
        describe(plan, stream->array, (mwi_role)stream->attribute, item->packed.vertex_count);
    }
    describe(plan, proxy->indices, MWI_ROLE_INDICES, proxy->indices->view.count);
    const mw_index view = mwi_gltf_plan_add_view(
        plan, mwi_blob_slice(mwi_blob_retain(item->packed.bytes)), MWI_USAGE_NONE);
    if (view != MW_NONE) {
        mwi_map_set(plan->job, &plan->draco_views, mwi_pointer_key(proxy), view);
    }
}

static void substitute_proxies(mwi_gltf_plan *plan, const candidates *all, const mwi_map *by_mesh) {
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i].proxy != NULL) {
            plan_proxy(plan, &all->items[i]);
        }
    }
    for (size_t i = 0; i < plan->scene->geometries.count; i++) {
        const mw_geometry *geometry = &plan->scene->geometries.items[i];
        for (mw_part *part = geometry->parts; part < geometry->parts + geometry->part_count;
             part++) {
            mw_mesh *proxy = all->items[mwi_map_get(by_mesh, mwi_pointer_key(part->mesh))].proxy;
            if (proxy != NULL) {
                mwi_mesh_replace(&part->mesh, mw_mesh_retain(proxy));
            }
        }
    }
}

bool mwi_gltf_plan_draco(mwi_gltf_plan *plan) {
    mwi_job *job = plan->job;
    candidates all = {0};
    mwi_map by_mesh = {0};
    for (mw_index i = 0; i < plan->scene->geometries.count; i++) {
        const mw_geometry *geometry = &plan->scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            list_part(job, &all, &by_mesh, &geometry->parts[k], i);
        }
    }
    for (size_t i = 0; i < all.count; i++) {
        all.items[i].quick = plan->quick_draco;
    }
    if (all.count > 0 && mwi_parallel_tasks(job, "compressing", all.count, compress, &all)) {
        substitute_proxies(plan, &all, &by_mesh);
    }
    for (size_t i = 0; i < all.count; i++) {
        mw_mesh_release(all.items[i].mesh);
        mw_mesh_release(all.items[i].proxy);
        mwi_blob_release(all.items[i].packed.bytes);
        mwi_free(job->ctx, all.items[i].packed.order);
    }
    mwi_free(job->ctx, all.items);
    mwi_map_free(job->ctx, &by_mesh);
    return mwi_ok(job);
}
