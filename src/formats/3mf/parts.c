/* The package: finding its parts by the Open Packaging Conventions, and parsing them. */
#include "base/path.h"
#include "formats/3mf/importer.h"

const char *mwi_3mf_member_name(mwi_3mf_importer *im, const char *path) {
    path += strspn(path, "/");
    mwi_file_problem problem;
    if (strchr(path, '%') == NULL ||
        mwi_source_open(im->source, path, MWI_REFERENCE_DATA, &problem) != NULL) {
        return path;
    }
    char *decoded = mwi_arena_alloc(im->job, im->arena, strlen(path) + 1, 1);
    if (decoded == NULL) {
        return path;
    }
    mwi_uri_decode(path, strlen(path), decoded);
    return decoded;
}

static mwi_blob *open_member(mwi_3mf_importer *im, const char *path) {
    const char *subject = im->job->subject;
    im->job->subject = im->package;
    mwi_file_problem problem;
    mwi_blob *file =
        mwi_source_open(im->source, mwi_3mf_member_name(im, path), MWI_REFERENCE_DATA, &problem);
    im->job->subject = subject;
    return file;
}

/* The part becomes the job's subject. */
static mwi_3mf_part *parse(mwi_3mf_importer *im, mwi_blob *file, const char *path, bool is_model) {
    mwi_3mf_part *part = mwi_arena_alloc(im->job, im->arena, 1, sizeof *part);
    if (part == NULL) {
        return NULL;
    }
    *part = (mwi_3mf_part){.doc = {im->job, is_model ? mwi_3mf_read_row : NULL, .user = part},
                           .next = im->parts};
    im->parts = part;
    part->subject = mwi_source_member_subject(im->source, im->package, path + strspn(path, "/"));
    im->job->subject = part->subject;
    if (!mwi_xml_parse(&part->doc, mwi_blob_slice(file))) {
        return NULL;
    }
    part->root = part->doc.elements.items[0];
    return part;
}

mwi_3mf_part *mwi_3mf_open_xml(mwi_3mf_importer *im, const char *path) {
    mwi_blob *file = open_member(im, path);
    return file != NULL ? parse(im, file, path, false) : NULL;
}

void mwi_3mf_free_parts(mwi_3mf_importer *im) {
    const mw_context *ctx = im->job->ctx;
    for (mwi_3mf_part *part = im->parts; part != NULL; part = part->next) {
        for (mwi_3mf_rows *rows = part->rows; rows != NULL; rows = rows->next) {
            mwi_free(ctx, rows->numbers.items);
            mwi_free(ctx, rows->indices.items);
            mwi_free(ctx, rows->properties.items);
        }
        mwi_map_free(ctx, &part->resources);
        mwi_xml_free(&part->doc);
    }
    mwi_free(ctx, im->models.items);
    mwi_map_free(ctx, &im->models_by_blob);
}

/* Some writers number their objects apart from their other resources. */
static uint64_t resource_key(uint32_t id, bool is_object) {
    return (uint64_t)id << 1 | is_object;
}

static mwi_xml *find_resource(const mwi_3mf_part *model, uint64_t key) {
    const mw_index order = mwi_map_get(&model->resources, key);
    return order != MW_NONE ? model->doc.elements.items[order] : NULL;
}

mwi_xml *mwi_3mf_object(const mwi_3mf_part *model, uint32_t id) {
    return find_resource(model, resource_key(id, true));
}

mwi_xml *mwi_3mf_resource(const mwi_3mf_part *model, uint32_t id) {
    return find_resource(model, resource_key(id, false));
}

static bool index_resources(mwi_job *job, mwi_3mf_part *model) {
    const mwi_xml *resources = mwi_xml_child(model->root, "resources");
    for (const mwi_xml *each = resources != NULL ? resources->first_child : NULL; each != NULL;
         each = each->next) {
        const uint32_t id = mwi_3mf_index(each, "id");
        const uint64_t key = resource_key(id, mwi_xml_is(each, "object"));
        if (find_resource(model, key) != NULL) {
            return mwi_xml_fail(job, each, "two resources have the id %u", (unsigned)id);
        }
        if (id != MW_NONE && !mwi_map_set(job, &model->resources, key, each->order)) {
            return false;
        }
    }
    return true;
}

static bool read_unit(mwi_job *job, mwi_3mf_part *model) {
    static const struct {
        const char *name;
        double metres;
    } units[] = {{"millimeter", 1e-3}, {"micron", 1e-6}, {"centimeter", 1e-2},
                 {"inch", 0.0254},     {"foot", 0.3048}, {"meter", 1}};
    const char *name = mwi_xml_attribute(model->root, "unit");
    for (size_t i = 0; i < MWI_COUNT(units); i++) {
        if (name == NULL || strcmp(name, units[i].name) == 0) {
            model->unit = units[i].metres;
            return true;
        }
    }
    return mwi_xml_fail(job, model->root,
                        "the unit \"%.40s\" is none of micron, millimeter, centimeter, inch, foot "
                        "and meter",
                        name);
}

static bool lists_word(const char *words, const char *word) {
    const size_t length = strlen(word);
    for (size_t size = 0; *words != '\0'; words += size + (words[size] != '\0')) {
        size = strcspn(words, " ");
        if (size == length && memcmp(words, word, length) == 0) {
            return true;
        }
    }
    return false;
}

static void warn_of_extensions(mwi_job *job, const mwi_xml *root) {
    enum {
        LONGEST_LIST = 256
    };
    const char *required = mwi_name_or_empty(mwi_xml_attribute(root, "requiredextensions"));
    const char *words = strlen(required) <= LONGEST_LIST ? required : "";
    for (const char **pair = root->attributes; pair[0] != NULL; pair += 2) {
        if (mwi_starts_with(pair[0], "xmlns:") && lists_word(words, strchr(pair[0], ':') + 1) &&
            strstr(pair[1], "/production/") == NULL && strstr(pair[1], "/material/") == NULL) {
            mwi_xml_warn(job, root, "unknown-extension-required",
                         "the model requires the extension %.100s, which is not read", pair[1]);
        }
    }
}

static mwi_3mf_part *read_model(mwi_3mf_importer *im, mwi_blob *file, const char *path) {
    mwi_job *job = im->job;
    const mw_index known = mwi_map_get(&im->models_by_blob, mwi_pointer_key(file));
    if (known != MW_NONE) {
        return im->models.items[known];
    }
    mwi_3mf_part *model = parse(im, file, path, true);
    if (model == NULL) {
        return NULL;
    }
    if (!mwi_xml_is(model->root, "model")) {
        mwi_xml_set_error(job, model->root->line, MW_ERROR_MALFORMED,
                          "this part holds <%.40s>, and not a <model>", model->root->name);
    }
    warn_of_extensions(job, model->root);
    const bool read =
        mwi_ok(job) && read_unit(job, model) && index_resources(job, model) &&
        mwi_map_set(job, &im->models_by_blob, mwi_pointer_key(file), (mw_index)im->models.count);
    mwi_3mf_part **entry =
        read ? mwi_list_extend(job, &im->models, 1, sizeof(mwi_3mf_part *)) : NULL;
    return entry != NULL ? (*entry = model) : NULL;
}

mwi_3mf_part *mwi_3mf_open_model(mwi_3mf_importer *im, const mwi_xml *element, const char *path) {
    mwi_blob *file = open_member(im, path);
    if (file == NULL) {
        mwi_xml_set_error(im->job, element->line, MW_ERROR_MALFORMED,
                          "the model part \"%.160s\" is not in the package", path);
        return NULL;
    }
    return read_model(im, file, path);
}

mwi_3mf_part *mwi_3mf_open_root(mwi_3mf_importer *im) {
    static const char usual_path[] = "3D/3dmodel.model";
    const mwi_3mf_part *relationships = mwi_3mf_open_xml(im, "_rels/.rels");
    MWI_XML_EACH (each, relationships != NULL ? relationships->root : NULL, "Relationship") {
        const char *target = mwi_xml_attribute(each, "Target");
        const char *type = mwi_name_or_empty(mwi_xml_attribute(each, "Type"));
        if (target != NULL && strcmp(mwi_path_name(type), "3dmodel") == 0) {
            return mwi_3mf_open_model(im, each, target);
        }
    }
    im->job->subject = im->package;
    mwi_blob *file = open_member(im, usual_path);
    if (file == NULL) {
        mwi_set_error(im->job, MW_ERROR_MALFORMED,
                      "member \"_rels/.rels\": it names no 3D model, and there is no \"%s\"",
                      usual_path);
        return NULL;
    }
    return read_model(im, file, usual_path);
}
