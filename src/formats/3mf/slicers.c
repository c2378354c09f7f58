/* Slicers keep the names of objects, and which volumes are not printed, in a part of their own.
 * Bambu Studio and OrcaSlicer describe an object's components there, as <part>. PrusaSlicer
 * describes ranges of its triangles, as <volume>. */
#include "formats/3mf/importer.h"

static uint64_t settings_key(uint32_t object, uint32_t component) {
    return (uint64_t)object << 32 | component;
}

/* Bambu Studio leaves some characters of names unescaped, and the model is whole without them. */
static const mwi_3mf_part *open_leniently(mwi_3mf_importer *im, const char *path) {
    mwi_job *job = im->job;
    const mwi_3mf_part *part = mwi_ok(job) ? mwi_3mf_open_xml(im, path) : NULL;
    if (job->error.status == MW_ERROR_MALFORMED && job->subject != im->package) {
        job->error = (mw_error){0};
        mwi_warn(job, "data-dropped", "the slicer's settings are damaged, and were left out");
    }
    job->subject = im->package;
    return part;
}

bool mwi_3mf_read_settings(mwi_3mf_importer *im) {
    im->job->subject = im->package;
    im->settings = open_leniently(im, "Metadata/model_settings.config");
    if (im->settings == NULL) {
        im->settings = open_leniently(im, "Metadata/Slic3r_PE_model.config");
    }
    MWI_XML_EACH (object, im->settings != NULL ? im->settings->root : NULL, "object") {
        const uint32_t id = mwi_3mf_index(object, "id");
        MWI_XML_EACH (part, object, "part") {
            mwi_map_set(im->job, &im->settings_by_id, settings_key(id, mwi_3mf_index(part, "id")),
                        part->order);
        }
        mwi_map_set(im->job, &im->settings_by_id, settings_key(id, MW_NONE), object->order);
    }
    return mwi_ok(im->job);
}

const mwi_xml *mwi_3mf_settings_of(const mwi_3mf_importer *im, uint32_t object,
                                   uint32_t component) {
    const mw_index order = mwi_map_get(&im->settings_by_id, settings_key(object, component));
    return order != MW_NONE ? im->settings->doc.elements.items[order] : NULL;
}

const char *mwi_3mf_setting(const mwi_xml *settings, const char *key) {
    return mwi_xml_attribute(mwi_xml_child_with(settings, "metadata", "key", key), "value");
}

bool mwi_3mf_is_modifier(mwi_3mf_importer *im, const mwi_xml *settings) {
    const char *type = mwi_xml_is(settings, "part") ? mwi_xml_attribute(settings, "subtype")
                                                    : mwi_3mf_setting(settings, "volume_type");
    if (type == NULL || strcmp(type, "normal_part") == 0 || strcmp(type, "ModelPart") == 0) {
        return false;
    }
    mwi_warn(im->job, "feature-dropped",
             "the slicer's volume \"%.100s\" is a %.40s, which is not printed, and was left out",
             mwi_name_or_empty(mwi_3mf_setting(settings, "name")), type);
    return true;
}
