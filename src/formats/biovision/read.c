/* A Biovision file becomes a node for each joint, a skin for each root, and one clip. The skins
 * have no meshes: they are how glTF says that nodes are bones. */
#include "base/unicode.h"
#include "formats/biovision/capture.h"
#include "formats/formats.h"
#include "scene/nodes.h"

bool mwi_biovision_recognize(mwi_slice bytes) {
    mwi_word_reader reader = mwi_word_reader_begin(NULL, bytes);
    return mwi_biovision_accept(&reader, "HIERARCHY") && mwi_biovision_accept(&reader, "ROOT");
}

static bool add_node(mwi_job *job, mw_scene *scene, const mwi_biovision_joint *joint) {
    const mw_index node = mwi_node_add(job, scene);
    if (node == MW_NONE) {
        return false;
    }
    memcpy(scene->nodes.items[node].transform.translation, joint->offset, sizeof joint->offset);
    if (joint->is_end_site) {
        mwi_node_name_helper(job, scene, node, joint->parent, "end");
    } else if (joint->name.length > 0) {
        scene->nodes.items[node].name =
            mwi_utf8_copy(job, scene->arena, joint->name.text, joint->name.length);
    }
    if (joint->parent == MW_NONE) {
        return mwi_scene_add_root(job, scene, node);
    }
    mwi_node_link(scene, joint->parent, node);
    return mwi_ok(job);
}

/* For the tree of `count` joints from `root` on. It is bound with all angles at 0. */
static bool add_skin(const mwi_biovision_capture *capture, mw_scene *scene, mw_index root,
                     size_t count) {
    mw_skin *skin = mwi_scene_add_skin(capture->job, scene, count);
    if (skin == NULL) {
        return false;
    }
    skin->skeleton = root;
    mwi_matrix *binds = mwi_array_data(skin->inverse_binds);
    for (mw_index i = 0; i < count; i++) {
        const mwi_biovision_joint *joint = &capture->joints.items[root + i];
        const mwi_vec3 above =
            i > 0 ? mwi_matrix_column(&binds[joint->parent - root], 3) : (mwi_vec3){0, 0, 0};
        skin->joints[i] = root + i;
        binds[i] = mwi_matrix_translation(mwi_sub(above, mwi_vec3_load(joint->offset)));
    }
    return true;
}

static bool add_skeletons(const mwi_biovision_capture *capture, mw_scene *scene) {
    const mwi_biovision_joint *joints = capture->joints.items;
    mw_index root = 0;
    for (mw_index i = 0; i < capture->joints.count && mwi_ok(capture->job); i++) {
        const bool ends_tree = i + 1 == capture->joints.count || joints[i + 1].parent == MW_NONE;
        if (add_node(capture->job, scene, &joints[i]) && ends_tree) {
            add_skin(capture, scene, root, i + 1 - root);
            root = i + 1;
        }
    }
    return mwi_ok(capture->job);
}

bool mwi_biovision_read(mwi_source *source, mw_scene *scene) {
    mwi_job *job = source->job;
    mwi_slice text;
    if (!mwi_text_decode(job, source->bytes, &text)) {
        return false;
    }
    mwi_biovision_capture capture = {.job = job, .reader = mwi_word_reader_begin(job, text)};
    if (mwi_biovision_read_hierarchy(&capture) && mwi_biovision_read_motion(&capture)) {
        mwi_biovision_settle_positions(&capture);
        if (add_skeletons(&capture, scene) && capture.frame_count > 0) {
            mwi_biovision_add_clip(&capture, scene);
        }
    }
    mwi_free(job->ctx, capture.joints.items);
    mwi_free(job->ctx, capture.channels.items);
    mwi_free(job->ctx, capture.values.items);
    mwi_blob_release(text.blob);
    return mwi_ok(job);
}
