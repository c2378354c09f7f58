/* Attaches geometries to nodes. A node's static geometries merge into one, and each skinned or
 * morphed one stays separate. */
#include "formats/collada/importer.h"

typedef MWI_LIST(mw_part) parts;

/* The controllers between an instance and its geometry. */
typedef struct chain {
    mwi_xml *geometry;
    mwi_xml *skin;
    mwi_xml *morph;
} chain;

static mwi_xml *find_base(const mwi_dae_importer *im, const mwi_xml *modifier) {
    const char *url = mwi_xml_attribute(modifier, "source");
    mwi_xml *geometry = mwi_xml_find(&im->doc, "geometry", url, NULL);
    return geometry != NULL ? geometry : mwi_xml_find(&im->doc, "controller", url, NULL);
}

/* Blender exports shape keys as a <morph>, but instantiates the base geometry instead of it. */
static bool find_implicit_morphs(mwi_dae_importer *im) {
    MWI_XML_EACH (library, im->root, "library_controllers") {
        MWI_XML_EACH (controller, library, "controller") {
            const mwi_xml *morph = mwi_xml_child(controller, "morph");
            const mwi_xml *base = find_base(im, morph);
            if (base != NULL && mwi_starts_with(im->tool, "Blender")) {
                mwi_map_set(im->job, &im->implicit_morphs, base->order, morph->order);
            }
        }
    }
    return mwi_ok(im->job);
}

static bool follow_chain(mwi_dae_importer *im, mwi_xml *top, chain *found) {
    const size_t longest = 16;
    mwi_xml *at = top;
    for (size_t length = 0; mwi_xml_is(at, "controller"); length++) {
        mwi_xml *skin = mwi_xml_child(at, "skin");
        mwi_xml *modifier = skin != NULL ? skin : mwi_xml_child(at, "morph");
        mwi_xml **kept = skin != NULL ? &found->skin : &found->morph;
        if (length == longest) {
            return mwi_xml_fail(im->job, top, "the controllers form a cycle, or are over %zu deep",
                                longest);
        }
        if (*kept != NULL) {
            mwi_xml_warn(im->job, at, "feature-dropped",
                         "a mesh has several skins or morphs, and keeps the outermost of each");
        }
        *kept = *kept != NULL ? *kept : modifier;
        at = find_base(im, modifier);
    }
    if (at == NULL) {
        mwi_xml_warn(im->job, top, "data-dropped",
                     "the geometry of a controller is not in this file, and was left out");
        return false;
    }
    const mw_index idle = mwi_map_get(&im->implicit_morphs, at->order);
    if (found->morph == NULL && idle != MW_NONE) {
        found->morph = im->doc.elements.items[idle];
    }
    found->geometry = at;
    return true;
}

static bool read_bind_shape(const mwi_dae_importer *im, mwi_dae_mesh *shape) {
    const mwi_xml *stated = mwi_xml_child(shape->skin.element, "bind_shape_matrix");
    double rows[16];
    const size_t count = mwi_dae_numbers(im->job, stated, rows, 16);
    const mwi_matrix bind_shape = count == 16 ? mwi_dae_matrix(rows) : mwi_matrix_identity();
    shape->matrix = mwi_matrix_multiply(&im->frame.matrix, &bind_shape);
    return count == 0 || count == 16 ||
           mwi_xml_fail(im->job, stated, "<bind_shape_matrix> needs 16 numbers, and has %zu",
                        count);
}

/* `top` is a geometry or a controller. NULL when there is nothing to show. */
static const mwi_dae_mesh *shape_of(mwi_dae_importer *im, mwi_xml *top) {
    chain found = {0};
    if (top != NULL && top->made == NULL && follow_chain(im, top, &found)) {
        mwi_dae_mesh *shape = mwi_arena_alloc(im->job, im->doc.arena, 1, sizeof *shape);
        if (shape == NULL) {
            return NULL;
        }
        *shape = (mwi_dae_mesh){
            .geometry = found.geometry,
            .double_sided = mwi_dae_is_on(mwi_dae_extra(im, found.geometry, "double_sided")),
            .skin.element = found.skin,
            .earlier = im->last_shape};
        top->made = im->last_shape = shape;
        if (read_bind_shape(im, shape) && mwi_dae_build_surface(im, shape) &&
            shape->pieces.count > 0 && (found.skin == NULL || mwi_dae_build_weights(im, shape)) &&
            found.morph != NULL) {
            mwi_dae_build_targets(im, shape, found.morph);
        }
    }
    const mwi_dae_mesh *shape = top != NULL && mwi_ok(im->job) ? top->made : NULL;
    return shape != NULL && shape->pieces.count > 0 ? shape : NULL;
}

static void add_parts(mwi_dae_importer *im, const mwi_xml *instance, const mwi_dae_mesh *shape,
                      parts *list) {
    mw_part *added = mwi_xml_budget(im->job, instance, shape->pieces.count, 4 * sizeof *added)
                         ? MWI_EXTEND(im->job, list, shape->pieces.count)
                         : NULL;
    for (size_t i = 0; added != NULL && i < shape->pieces.count; i++) {
        const mwi_submesh *piece = &shape->pieces.items[i];
        added[i].mesh = piece->mesh;
        added[i].material =
            mwi_dae_bind_material(im, instance, shape, &shape->primitives.items[piece->group]);
    }
}

static bool has_parts(const mw_geometry *geometry, const parts *list) {
    bool same = geometry != NULL && geometry->part_count == list->count;
    for (size_t i = 0; same && i < list->count; i++) {
        same = geometry->parts[i].mesh == list->items[i].mesh &&
               geometry->parts[i].material == list->items[i].material;
    }
    return same;
}

/* Instances with other materials get another geometry, over the same meshes. */
static mw_index find_geometry(mwi_dae_importer *im, const mwi_dae_mesh *shape, const parts *list) {
    mw_scene *scene = im->scene;
    uint64_t key = 0;
    for (size_t i = 0; i < list->count; i++) {
        key = mwi_hash_mix(mwi_hash_mix(key, mwi_pointer_key(list->items[i].mesh)),
                           list->items[i].material);
    }
    const mw_index known = mwi_map_get(&im->geometries, key);
    if (has_parts(mw_scene_geometry(scene, known), list)) {
        return known;
    }
    mw_part *own = mwi_arena_array(im->job, scene->arena, list->items, list->count, sizeof *own);
    mw_geometry *geometry = own != NULL ? MWI_PUSH(im->job, &scene->geometries) : NULL;
    if (geometry == NULL) {
        return MW_NONE;
    }
    *geometry = (mw_geometry){
        .name = mwi_dae_name(im, shape->geometry), .parts = own, .part_count = list->count};
    for (size_t i = 0; i < list->count; i++) {
        mw_mesh_retain(own[i].mesh);
    }
    if (shape->morph != NULL) {
        geometry->target_count = shape->morph->value_count;
        geometry->target_names = shape->target_names;
        geometry->weights = mwi_arena_copy(im->job, scene->arena, shape->morph->values,
                                           geometry->target_count, sizeof(double));
    }
    const mw_index index = (mw_index)scene->geometries.count - 1;
    return mwi_map_set(im->job, &im->geometries, key, index) ? index : MW_NONE;
}

static void add_attachment(mwi_dae_importer *im, mwi_dae_node *node,
                           mwi_dae_attachment attachment) {
    mwi_dae_attachment *added =
        MWI_APPEND(im->job, im->doc.arena, node->attachments, node->attachment_count);
    if (added != NULL) {
        *added = attachment;
    }
}

static const mwi_dae_mesh *instanced_shape(mwi_dae_importer *im, const mwi_xml *instance) {
    if (mwi_xml_is(instance, "instance_geometry")) {
        return shape_of(im, mwi_dae_follow(im, instance, "geometry"));
    }
    return mwi_xml_is(instance, "instance_controller")
               ? shape_of(im, mwi_dae_follow(im, instance, "controller"))
               : NULL;
}

static bool find_attachments(mwi_dae_importer *im, mwi_dae_node *node) {
    parts plain = {0};
    parts deformed = {0};
    const mwi_dae_mesh *first_plain = NULL;
    for (const mwi_xml *child = node->animatable.element->first_child;
         child != NULL && mwi_ok(im->job); child = child->next) {
        const mwi_dae_mesh *shape = instanced_shape(im, child);
        if (shape != NULL && (shape->skin.element != NULL || shape->morph != NULL)) {
            deformed.count = 0;
            add_parts(im, child, shape, &deformed);
            add_attachment(im, node,
                           (mwi_dae_attachment){find_geometry(im, shape, &deformed), child, shape});
        } else if (shape != NULL) {
            first_plain = first_plain != NULL ? first_plain : shape;
            add_parts(im, child, shape, &plain);
        }
    }
    if (first_plain != NULL && mwi_ok(im->job)) {
        add_attachment(im, node,
                       (mwi_dae_attachment){find_geometry(im, first_plain, &plain), NULL, NULL});
    }
    mwi_free(im->job->ctx, plain.items);
    mwi_free(im->job->ctx, deformed.items);
    return mwi_ok(im->job);
}

static bool attach(mwi_dae_importer *im, const mwi_dae_attachment *attachment,
                   mw_index scene_node) {
    const bool taken = im->scene->nodes.items[scene_node].geometry != MW_NONE;
    const mw_index content_node =
        taken ? mwi_node_add_helper(im->job, im->scene, scene_node, "geometry") : scene_node;
    if (content_node == MW_NONE) {
        return false;
    }
    im->scene->nodes.items[content_node].geometry = attachment->geometry;
    const mwi_dae_mesh *shape = attachment->shape;
    return shape == NULL ||
           ((shape->morph == NULL || mwi_dae_add_instance(im, shape->morph, content_node)) &&
            (shape->skin.element == NULL ||
             mwi_dae_add_skin(im, attachment, scene_node, content_node)));
}

/* A file with no nodes is a library, and each of its geometries gets one. */
static void add_library_geometry(mwi_dae_importer *im, mwi_xml *geometry) {
    const mwi_dae_mesh *shape = shape_of(im, geometry);
    const mw_index node = shape != NULL ? mwi_node_add(im->job, im->scene) : MW_NONE;
    if (node != MW_NONE && mwi_scene_add_root(im->job, im->scene, node)) {
        parts list = {0};
        add_parts(im, geometry, shape, &list);
        im->scene->nodes.items[node].name = mwi_dae_name(im, geometry);
        im->scene->nodes.items[node].geometry = find_geometry(im, shape, &list);
        mwi_free(im->job->ctx, list.items);
        if (shape->morph != NULL) {
            mwi_dae_add_instance(im, shape->morph, node);
        }
    }
}

bool mwi_dae_attach_geometries(mwi_dae_importer *im) {
    bool ok = find_implicit_morphs(im);
    for (mw_index scene_node = 0; ok && scene_node < im->instances.count; scene_node++) {
        mwi_dae_node *node = im->instances.items[scene_node].node;
        ok = node->animatable.instances[0] != scene_node || find_attachments(im, node);
        for (size_t i = 0; ok && i < node->attachment_count; i++) {
            ok = attach(im, &node->attachments[i], scene_node);
        }
    }
    MWI_XML_EACH (library, im->instances.count == 0 ? im->root : NULL, "library_geometries") {
        MWI_XML_EACH (geometry, library, "geometry") {
            add_library_geometry(im, geometry);
        }
    }
    return mwi_ok(im->job);
}
