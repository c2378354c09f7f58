/* Finds the nodes that instance each mesh, and builds the scene's geometries for them. */
#include "base/threads.h"
#include "formats/fbx/importer.h"

/* In version 6 every instance holds the mesh, under one attribute name. */
static mwi_fbx_object *find_old_holder(mwi_fbx_importer *im, mwi_fbx_object *model,
                                       mwi_map *by_name) {
    const mwi_fbx_text name = mwi_fbx_field(&im->tree, model->record, "NodeAttributeName").text;
    const bool has_points = mwi_fbx_child(model->record, "Vertices") != NULL;
    if (name.size == 0 || mwi_fbx_child(model->record, "Shape") != NULL ||
        mwi_fbx_source(model, MWI_FBX_SKIN) != NULL) {
        return has_points ? model : NULL;
    }
    const uint64_t key = mwi_hash_bytes(name.data, name.size);
    const mw_index earlier = mwi_map_get(by_name, key);
    if (earlier != MW_NONE) {
        mwi_fbx_object *holder = im->nodes.items[earlier].object;
        const mwi_fbx_record *ours = mwi_fbx_child(model->record, "Vertices");
        const mwi_fbx_record *theirs = mwi_fbx_child(holder->record, "Vertices");
        const bool same =
            ours == NULL || mwi_fbx_same((mwi_fbx_text){ours->name, mwi_fbx_stored_size(ours)},
                                         (mwi_fbx_text){theirs->name, mwi_fbx_stored_size(theirs)});
        return same ? holder : model;
    }
    return has_points && mwi_map_set(im->job, by_name, key, model->made) ? model : NULL;
}

/* Where the number of the holder's mesh is kept. A model's `made` is its node. */
static mw_index *mesh_number(const mwi_fbx_importer *im, mwi_fbx_object *holder) {
    return holder->class == MWI_FBX_MODEL ? &im->nodes.items[holder->made].mesh : &holder->made;
}

static bool same_geometric(const mwi_fbx_node *a, const mwi_fbx_node *b) {
    bool same = true;
    for (size_t i = MWI_FBX_GEOMETRIC_TRANSLATION; i <= MWI_FBX_GEOMETRIC_SCALING; i++) {
        same &= mwi_all_equal(a->parameters.of[i], b->parameters.of[i], 3);
    }
    return same;
}

static bool add_instance(mwi_fbx_importer *im, mwi_fbx_object *holder, mw_index index) {
    mw_index *number = mesh_number(im, holder);
    if (*number == MW_NONE) {
        mwi_fbx_mesh *added = MWI_PUSH(im->job, &im->meshes);
        if (added == NULL) {
            return false;
        }
        *added = (mwi_fbx_mesh){.object = holder, .first_instance = index, .bakes_geometric = true};
        *number = (mw_index)im->meshes.count - 1;
    } else {
        im->nodes.items[im->meshes.items[*number].last_instance].next_instance = index;
    }
    mwi_fbx_node *node = &im->nodes.items[index];
    mwi_fbx_mesh *mesh = &im->meshes.items[*number];
    size_t materials = 0;
    MWI_FBX_EACH_SOURCE (link, node->object, MWI_FBX_MATERIAL) {
        materials++;
    }
    node->mesh = *number;
    mesh->last_instance = index;
    mesh->material_count = mwi_max(mesh->material_count, materials);
    mesh->bakes_geometric &= same_geometric(node, &im->nodes.items[mesh->first_instance]);
    return true;
}

static mwi_matrix matrix_of_points(const mwi_fbx_importer *im, const mwi_fbx_mesh *mesh) {
    const mw_transform transform =
        mwi_fbx_geometric_transform(&im->frame, &im->nodes.items[mesh->first_instance].parameters);
    const mwi_matrix geometric =
        mesh->bakes_geometric ? mwi_matrix_compose(&transform) : mwi_matrix_identity();
    const mwi_matrix in_node = mwi_matrix_multiply(&geometric, &im->frame.matrix);
    return mwi_fbx_rebase_matrix(im, mesh->first_instance, &in_node, MW_NONE);
}

static bool prepare_mesh(mwi_fbx_importer *im, mwi_fbx_mesh *mesh) {
    return mwi_fbx_find_joints(im, mesh) && mwi_fbx_find_shapes(im, mesh) &&
           (im->tree.version >= 7000 || mwi_fbx_link_old_textures(im, mesh));
}

static void warn_of_mesh_losses(const mwi_fbx_importer *im, const mwi_fbx_object *model,
                                const mwi_fbx_object *shown) {
    if (mwi_fbx_get(&im->graph, shown, "Primary Visibility", 1) == 0) {
        mwi_fbx_warn(im->job, &im->tree, model->record, "feature-dropped",
                     "\"%.*s\" is set to show in shadows and reflections alone, and is drawn",
                     MWI_FBX_SHOW(model->name));
    }
    MWI_FBX_EACH_SOURCE (link, model, MWI_FBX_MESH) {
        if (link->source != shown) {
            mwi_fbx_warn(im->job, &im->tree, model->record, "feature-dropped",
                         "\"%.*s\" has several meshes, and only the first was kept",
                         MWI_FBX_SHOW(model->name));
        }
    }
}

bool mwi_fbx_find_meshes(mwi_fbx_importer *im) {
    mwi_map by_name = {0};
    for (mw_index i = 0; i < im->nodes.count && mwi_ok(im->job); i++) {
        mwi_fbx_object *model = im->nodes.items[i].object;
        mwi_fbx_object *holder = mwi_fbx_source(model, MWI_FBX_MESH);
        holder = holder != NULL ? holder : mwi_fbx_source(model, MWI_FBX_LINE);
        holder = holder != NULL || im->tree.version >= 7000 ? holder
                                                            : find_old_holder(im, model, &by_name);
        if (holder != NULL) {
            add_instance(im, holder, i);
            warn_of_mesh_losses(im, model, holder);
        }
    }
    mwi_map_free(im->job->ctx, &by_name);
    for (size_t i = 0; i < im->meshes.count && mwi_ok(im->job); i++) {
        prepare_mesh(im, &im->meshes.items[i]);
    }
    return mwi_ok(im->job);
}

static bool is_large(const void *data, size_t index) {
    const mwi_fbx_importer *im = data;
    return mwi_fbx_stored_size(im->meshes.items[index].object->record) > (size_t)1 << 20;
}

/* An array keeps its range, and the writer needs that of the positions. They are in the cache now.
 */
static void measure_pieces(const mwi_fbx_mesh *mesh) {
    for (size_t i = 0; i < mesh->pieces.count; i++) {
        (void)mw_mesh_bounds(mesh->pieces.items[i].mesh);
    }
}

static mw_transform unbaked_geometric(const mwi_fbx_importer *im, const mwi_fbx_mesh *mesh,
                                      const mwi_fbx_node *node) {
    return mesh->bakes_geometric ? mwi_transform_identity()
                                 : mwi_fbx_geometric_transform(&im->frame, &node->parameters);
}

/* A geometric transform moves the mesh and not the children, so one that cannot be in the vertices
 * needs a node of its own. So does an instance with another pivot than the first. */
static void describe_instances(const mwi_fbx_importer *im, const mwi_fbx_mesh *mesh) {
    for (mw_index i = mesh->first_instance; i != MW_NONE; i = im->nodes.items[i].next_instance) {
        mwi_fbx_node *node = &im->nodes.items[i];
        const mwi_fbx_object *material = mwi_fbx_source(node->object, MWI_FBX_MATERIAL);
        const mw_transform geometric = unbaked_geometric(im, mesh, node);
        const mwi_matrix matrix = mwi_matrix_compose(&geometric);
        node->first_material = material != NULL ? material->made : MW_NONE;
        node->shows_mesh_as_built =
            mwi_matrix_is_identity(&matrix) &&
            mwi_fbx_same_basis(node, &im->nodes.items[mesh->first_instance]);
    }
}

static bool build_mesh(mwi_job *job, void *data, size_t index) {
    const mwi_fbx_importer *im = data;
    mwi_fbx_mesh *mesh = &im->meshes.items[index];
    mesh->matrix = matrix_of_points(im, mesh);
    describe_instances(im, mesh);
    if (!mwi_fbx_build_surface(job, im, mesh)) {
        return false;
    }
    measure_pieces(mesh);
    return mwi_fbx_build_weights(job, im, mesh) && mwi_fbx_build_targets(job, im, mesh);
}

/* A face whose material the instance lacks takes its first. */
static mw_index material_of(const mwi_fbx_node *node, uint32_t slot) {
    if (slot > 0) {
        MWI_FBX_EACH_SOURCE (link, node->object, MWI_FBX_MATERIAL) {
            if (slot-- == 0) {
                return link->source->made;
            }
        }
    }
    return node->first_material;
}

static bool has_same_materials(const mw_geometry *geometry, const mwi_fbx_mesh *mesh,
                               const mwi_fbx_node *node) {
    bool same = true;
    for (size_t i = 0; same && i < mesh->pieces.count; i++) {
        same = geometry->parts[i].material == material_of(node, mesh->pieces.items[i].group);
    }
    return same;
}

/* Instances with other materials get another geometry, over the same meshes. */
static mw_index find_geometry(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh,
                              const mwi_fbx_node *node, size_t first) {
    mw_scene *scene = im->scene;
    for (size_t i = first; i < scene->geometries.count; i++) {
        if (has_same_materials(&scene->geometries.items[i], mesh, node)) {
            return (mw_index)i;
        }
    }
    mw_part *parts =
        mwi_arena_array(im->job, scene->arena, NULL, mesh->pieces.count, sizeof *parts);
    mw_geometry *geometry = parts != NULL ? MWI_PUSH(im->job, &scene->geometries) : NULL;
    if (geometry == NULL) {
        return MW_NONE;
    }
    geometry->name =
        mwi_fbx_name(im, mesh->object->name.size > 0 ? mesh->object->name : node->object->name);
    geometry->parts = parts;
    if (mesh->object->class != MWI_FBX_MODEL) {
        mwi_fbx_add_extras(im, mesh->object, &geometry->json);
    }
    for (size_t i = 0; i < mesh->pieces.count; i++) {
        const mwi_submesh *piece = &mesh->pieces.items[i];
        parts[geometry->part_count++] = (mw_part){.mesh = mw_mesh_retain(piece->mesh),
                                                  .material = material_of(node, piece->group)};
    }
    return mwi_fbx_describe_targets(im, mesh, geometry) ? (mw_index)scene->geometries.count - 1
                                                        : MW_NONE;
}

static bool find_content_node(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh, mw_index index) {
    mwi_fbx_node *node = &im->nodes.items[index];
    if (node->shows_mesh_as_built) {
        return true;
    }
    const mw_transform geometric = unbaked_geometric(im, mesh, node);
    if (node->content_node == index || node->camera != NULL || node->light != NULL) {
        node->content_node =
            mwi_node_add_helper(im->job, im->scene, node->content_node, "geometry");
    }
    if (node->content_node != MW_NONE) {
        im->scene->nodes.items[node->content_node].transform =
            mwi_fbx_rebase_transform(im, index, &geometric, mesh->first_instance);
    }
    return node->content_node != MW_NONE;
}

static bool attach_mesh(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh) {
    const size_t first = im->scene->geometries.count;
    for (mw_index i = mesh->first_instance; i != MW_NONE && mesh->pieces.count > 0;
         i = im->nodes.items[i].next_instance) {
        const mw_index geometry = find_geometry(im, mesh, &im->nodes.items[i], first);
        if (geometry == MW_NONE || !find_content_node(im, mesh, i)) {
            return false;
        }
        im->scene->nodes.items[im->nodes.items[i].content_node].geometry = geometry;
        if (mesh->joints.count > 0 && !mwi_fbx_add_skin(im, mesh, i)) {
            return false;
        }
    }
    return true;
}

bool mwi_fbx_build_meshes(mwi_fbx_importer *im) {
    bool ok = mwi_parallel_by_size(im->job, "building meshes", im->meshes.count, is_large,
                                   build_mesh, im);
    for (size_t i = 0; ok && i < im->meshes.count; i++) {
        __builtin_prefetch(
            im->meshes.items[mwi_min(i + 2, im->meshes.count - 1)].object->name.data);
        ok = attach_mesh(im, &im->meshes.items[i]);
    }
    return ok;
}
