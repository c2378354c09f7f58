/* The JSON that says where the bytes are: accessors, buffer views, images and the buffer. */
#include "base/base64.h"
#include "base/number.h"
#include "formats/gltf/write/writer.h"
#include "formats/source.h"
#include "image/kinds.h"

static const char *shape_name(const mw_array *array) {
    size_t shape = 0;
    while (shape + 1 < MWI_GLTF_SHAPE_COUNT &&
           (mwi_gltf_shape_columns[shape] != array->columns ||
            mwi_gltf_shape_rows[shape] * array->columns != array->view.components)) {
        shape++;
    }
    return mwi_gltf_shape_names[shape];
}

static void write_place(mwi_gltf_writer *w, mw_index view, size_t offset) {
    if (view != MW_NONE) {
        mwi_json_put_index(&w->json, "bufferView", w->plan->views.items[view].number);
    }
    if (view != MW_NONE && offset > 0) {
        mwi_json_put_unsigned(&w->json, "byteOffset", offset);
    }
}

static void write_sparse(mwi_gltf_writer *w, const mwi_stored_sparse *sparse) {
    mwi_json_writer *json = &w->json;
    mwi_json_open_object(json, "sparse");
    mwi_json_put_unsigned(json, "count", sparse->count);
    mwi_json_open_object(json, "indices");
    write_place(w, sparse->indices_view, sparse->indices_offset);
    mwi_json_put_unsigned(json, "componentType", mwi_gltf_component_types[sparse->index_type]);
    mwi_json_close(json);
    mwi_json_open_object(json, "values");
    write_place(w, sparse->values_view, sparse->values_offset);
    mwi_json_close_many(json, 2);
}

static bool wants_bounds(const mwi_planned_accessor *accessor) {
    bool wanted = accessor->stored != NULL && accessor->stored->has_bounds;
    for (uint32_t roles = accessor->request.roles; roles != 0; roles &= roles - 1) {
        wanted |= mwi_role_needs_bounds((mwi_role)__builtin_ctz(roles));
    }
    return wanted;
}

/* An mwi_range has four components, so a matrix's bounds are found column by column. */
static void write_bounds(mwi_gltf_writer *w, mw_array *array) {
    double low[MWI_MAX_COMPONENTS];
    double high[MWI_MAX_COMPONENTS];
    mw_view column = array->view;
    column.components /= array->columns;
    for (size_t k = 0; k < array->columns; k++) {
        column.data = (const char *)array->view.data + k * mwi_view_element_size(&column);
        const mwi_range range =
            array->columns == 1 ? mwi_array_range(array) : mwi_view_measure(array->ctx, &column);
        memcpy(low + k * column.components, range.low, column.components * sizeof *low);
        memcpy(high + k * column.components, range.high, column.components * sizeof *high);
    }
    for (size_t i = 0; w->plan->packed && i < array->view.components; i++) {
        low[i] = mwi_shorten_float(low[i]);
        high[i] = mwi_shorten_float(high[i]);
    }
    mwi_json_put_doubles(&w->json, "min", low, array->view.components);
    mwi_json_put_doubles(&w->json, "max", high, array->view.components);
}

static void write_accessor(mwi_gltf_writer *w, size_t index) {
    static const mwi_stored_accessor fresh = {0};
    const mwi_planned_accessor *accessor = &w->plan->accessors.items[index];
    if (!accessor->kept) {
        return;
    }
    mwi_json_writer *json = &w->json;
    const mwi_stored_accessor *stored = accessor->stored != NULL ? accessor->stored : &fresh;
    const mw_view *view = &accessor->written->view;
    mwi_gltf_open(w, stored->name, stored->json);
    write_place(w, accessor->view, accessor->offset);
    mwi_json_put_unsigned(json, "componentType", mwi_gltf_component_types[view->type]);
    if (view->normalized) {
        mwi_json_put_bool(json, "normalized", true);
    }
    mwi_json_put_unsigned(json, "count",
                          accessor->draco_count > 0 ? accessor->draco_count : view->count);
    mwi_json_put_string(json, "type", shape_name(accessor->written));
    if (wants_bounds(accessor)) {
        write_bounds(w, accessor->written);
    }
    if (accessor->sparse.count > 0) {
        write_sparse(w, &accessor->sparse);
    } else {
        mwi_json_omit(json, "sparse");
    }
    mwi_json_close(json);
}

static void write_span(mwi_json_writer *json, unsigned buffer, uint64_t offset, uint64_t length) {
    mwi_json_put_unsigned(json, "buffer", buffer);
    if (offset > 0) {
        mwi_json_put_unsigned(json, "byteOffset", offset);
    }
    mwi_json_put_unsigned(json, "byteLength", length);
}

static void write_meshopt(mwi_gltf_writer *w, const mwi_planned_view *view) {
    mwi_json_writer *json = &w->json;
    const mwi_meshopt_stream *stream = &view->meshopt;
    write_span(json, 1, view->decoded_offset, stream->count * stream->stride);
    mwi_json_open_object(json, "extensions");
    mwi_json_open_object(json, mwi_planned_meshopt_name(w->plan));
    write_span(json, 0, view->offset, view->bytes.size);
    mwi_json_put_unsigned(json, "byteStride", stream->stride);
    mwi_json_put_unsigned(json, "count", stream->count);
    mwi_json_put_string(json, "mode", mwi_meshopt_mode_names[stream->mode]);
    if (stream->filter != MWI_MESHOPT_NO_FILTER) {
        mwi_json_put_string(json, "filter", mwi_meshopt_filter_names[stream->filter]);
    }
    mwi_json_close_many(json, 2);
}

static void write_view(mwi_gltf_writer *w, size_t index) {
    const mwi_planned_view *view = &w->plan->views.items[index];
    if (!view->kept) {
        return;
    }
    mwi_json_writer *json = &w->json;
    const mwi_stored_view *stored = view->stored;
    mwi_gltf_open(w, stored != NULL ? stored->name : NULL, stored != NULL ? stored->json : NULL);
    if (view->meshopt.count > 0) {
        write_meshopt(w, view);
    } else {
        write_span(json, 0, view->offset, view->bytes.size);
    }
    mwi_json_put_index(json, "byteStride", view->stride > 0 ? view->stride : MW_NONE);
    mwi_json_put_index(json, "target", view->target > 0 ? view->target : MW_NONE);
    mwi_json_close(json);
}

static void write_file_uri(mwi_gltf_writer *w, const char *name) {
    mwi_text *text = &w->json.text;
    mwi_json_put_key(&w->json, "uri");
    mwi_text_char(text, '"');
    mwi_uri_encode(text, name);
    mwi_text_char(text, '"');
}

static void write_data_uri(mwi_gltf_writer *w, const char *mime_type, const void *bytes,
                           size_t size) {
    mwi_json_put_key(&w->json, "uri");
    mwi_text_format(&w->json.text, "\"data:%s;base64,", mime_type);
    mwi_base64_encode(&w->json.text, bytes, size);
    mwi_text_char(&w->json.text, '"');
}

static void write_image(mwi_gltf_writer *w, mw_index index) {
    const char *const unknown = "application/octet-stream";
    const mw_image *image = &w->scene->images.items[index];
    const mw_view bytes = mw_array_view(image->bytes);
    const mw_index view = w->plan->image_views[index];
    const bool known = mwi_image_kind_of(image->mime_type)->mime_type != NULL;
    mwi_gltf_open(w, image->name, image->json);
    mwi_json_put_string(&w->json, "mimeType",
                        image->mime_type != NULL || view == MW_NONE ? image->mime_type : unknown);
    if (view != MW_NONE) {
        write_place(w, view, 0);
    } else if (image->bytes == NULL) {
        mwi_json_put_string(&w->json, "uri", image->uri);
    } else if (w->image_files != NULL && w->image_files[index] != NULL) {
        write_file_uri(w, w->image_files[index]);
    } else {
        write_data_uri(w, known ? image->mime_type : unknown, bytes.data, bytes.count);
    }
    mwi_json_close(&w->json);
}

void mwi_gltf_emit_buffer(const mwi_gltf_plan *plan, mwi_byte_sink *sink, void *sink_data) {
    static const uint8_t padding[8] = {0};
    mwi_slice run = {.data = padding};
    uint64_t end = 0;
    for (size_t i = 0; i < plan->views.count; i++) {
        const mwi_planned_view *view = &plan->views.items[i];
        if (!view->kept) {
            continue;
        }
        if (view->offset == end && view->bytes.data == run.data + run.size) {
            run.size += view->bytes.size;
        } else {
            sink(sink_data, run.data, run.size);
            sink(sink_data, padding, (size_t)(view->offset - end));
            run = view->bytes;
        }
        end = view->offset + view->bytes.size;
    }
    sink(sink_data, run.data, run.size);
}

static void add_to_text(void *text, const void *bytes, size_t size) {
    mwi_text_add(text, bytes, size);
}

/* Meshopt's fallback buffer, which compressed views decode into. It has no data. */
static void write_fallback_buffer(mwi_gltf_writer *w) {
    mwi_json_open_object(&w->json, NULL);
    mwi_json_put_unsigned(&w->json, "byteLength", w->plan->decoded_size);
    mwi_json_open_object(&w->json, "extensions");
    mwi_json_open_object(&w->json, mwi_planned_meshopt_name(w->plan));
    mwi_json_put_bool(&w->json, "fallback", true);
    mwi_json_close_many(&w->json, 3);
}

static void write_buffer(mwi_gltf_writer *w) {
    const mwi_layout *layout = w->scene->layout;
    mwi_json_open_array(&w->json, "buffers");
    mwi_gltf_open(w, layout != NULL ? layout->buffer_name : NULL,
                  layout != NULL ? layout->buffer_json : NULL);
    mwi_json_put_unsigned(&w->json, "byteLength", w->plan->buffer_size);
    if (w->buffer_file != NULL) {
        write_file_uri(w, w->buffer_file);
    } else if (!w->binary) {
        mwi_text whole = mwi_text_begin(w->json.text.job);
        mwi_gltf_emit_buffer(w->plan, add_to_text, &whole);
        write_data_uri(w, "application/octet-stream", whole.bytes.items, whole.bytes.count);
        mwi_text_free(&whole);
    }
    mwi_json_close(&w->json);
    if (w->plan->decoded_size > 0) {
        write_fallback_buffer(w);
    }
    mwi_json_close(&w->json);
}

void mwi_gltf_write_storage(mwi_gltf_writer *w) {
    const mwi_gltf_plan *plan = w->plan;
    mwi_gltf_write_list(w, "accessors", plan->accessors.count, write_accessor);
    mwi_gltf_write_list(w, "bufferViews", plan->views.count, write_view);
    mwi_json_maybe_array(&w->json, "images");
    for (mw_index i = 0; i < w->scene->images.count; i++) {
        write_image(w, i);
    }
    mwi_json_close(&w->json);
    if (plan->buffer_size > 0) {
        write_buffer(w);
    }
}
