#include "formats/gltf/codecs/draco_encode.h"

#include <draco/compression/expert_encode.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <string>

namespace {

draco::DataType data_type(mw_type type) {
    constexpr draco::DataType types[] = {draco::DT_INT8,   draco::DT_UINT8,  draco::DT_INT16,
                                         draco::DT_UINT16, draco::DT_UINT32, draco::DT_FLOAT32,
                                         draco::DT_FLOAT64};
    return types[type];
}

/* The attribute type selects Draco's predictor. Those for normals and UVs need quantized floats. */
draco::GeometryAttribute::Type kind_of(const mwi_draco_attribute &attribute) {
    if (attribute.meaning == MW_POSITION) {
        return draco::GeometryAttribute::POSITION;
    }
    if (attribute.meaning == MW_NORMAL && attribute.bits > 0) {
        return draco::GeometryAttribute::NORMAL;
    }
    if (attribute.meaning == MW_UV && attribute.bits > 0) {
        return draco::GeometryAttribute::TEX_COORD;
    }
    return draco::GeometryAttribute::GENERIC;
}

void add_attribute(draco::Mesh &mesh, const mwi_draco_attribute &attribute) {
    const mw_view &view = attribute.values;
    uint32_t value_count = 0;
    for (uint32_t vertex = 0; vertex < view.count; vertex++) {
        value_count += attribute.remap[vertex] == vertex ? 1 : 0;
    }
    auto added = std::make_unique<draco::PointAttribute>();
    added->Init(kind_of(attribute), static_cast<int8_t>(view.components), data_type(view.type),
                view.normalized, value_count);
    added->SetExplicitMapping(view.count);
    draco::AttributeValueIndex next(0);
    for (uint32_t vertex = 0; vertex < view.count; vertex++) {
        const draco::PointIndex point(vertex);
        const draco::PointIndex first(attribute.remap[vertex]);
        if (first == point) {
            added->SetAttributeValue(next,
                                     static_cast<const char *>(view.data) + vertex * view.stride);
        }
        added->SetPointMapEntry(point, first == point ? next++ : added->mapped_index(first));
    }
    mesh.AddAttribute(std::move(added));
}

void fill(draco::Mesh &mesh, const mwi_draco_input &input) {
    mesh.set_num_points(static_cast<uint32_t>(input.vertex_count));
    mesh.SetNumFaces(input.triangle_count);
    for (uint32_t face = 0; face < input.triangle_count; face++) {
        const uint32_t *corners = input.corners + size_t{3} * face;
        mesh.SetFace(draco::FaceIndex(face),
                     {draco::PointIndex(corners[0]), draco::PointIndex(corners[1]),
                      draco::PointIndex(corners[2])});
    }
    for (size_t i = 0; i < input.attribute_count; i++) {
        add_attribute(mesh, input.attributes[i]);
    }
}

/* Nine digits identify a float. Windows's atof would read hexadecimal as 0. */
std::string exact_text(const float *values, size_t count) {
    std::string text;
    for (size_t i = 0; i < count; i++) {
        char number[32];
        (void)std::snprintf(number, sizeof number, "%.9g ", static_cast<double>(values[i]));
        text += number;
    }
    return text;
}

/* Draco stores its options as text, and its own setter writes six decimals. That would shift the
 * quantization grid of a small mesh, and crash on a range that rounds to 0. */
draco::Options level_options(const mwi_draco_attribute &attribute) {
    draco::Options options;
    options.SetInt("quantization_bits", attribute.bits);
    options.SetString("quantization_origin",
                      exact_text(attribute.origin, attribute.values.components));
    options.SetString("quantization_range", exact_text(&attribute.range, 1));
    return options;
}

void configure(draco::ExpertEncoder &encoder, const mwi_draco_input &input) {
    encoder.SetSpeedOptions(input.speed, input.speed);
    encoder.SetEncodingMethod(draco::MESH_EDGEBREAKER_ENCODING);
    encoder.options().SetGlobalBool("split_mesh_on_seams", input.splits_seams);
    encoder.SetTrackEncodedProperties(true);
    for (int id = 0; id < static_cast<int>(input.attribute_count); id++) {
        const mwi_draco_attribute &attribute = input.attributes[id];
        if (attribute.bits > 0 && attribute.meaning == MW_NORMAL) {
            encoder.SetAttributeQuantization(id, attribute.bits);
        } else if (attribute.bits > 0) {
            encoder.options().SetAttributeOptions(id, level_options(attribute));
        }
        if (attribute.from_previous) {
            encoder.options().SetAttributeInt(id, "prediction_scheme",
                                              draco::PREDICTION_DIFFERENCE);
        }
    }
}

mw_status encode(const mwi_draco_input &input, mwi_draco_output &output) {
    draco::Mesh mesh;
    fill(mesh, input);
    draco::ExpertEncoder encoder(mesh);
    configure(encoder, input);
    draco::EncoderBuffer buffer;
    if (!encoder.EncodeToBuffer(&buffer).ok() || encoder.num_encoded_faces() == 0) {
        return MW_ERROR_UNSUPPORTED;
    }
    output = {std::malloc(buffer.size()), buffer.size(), encoder.num_encoded_points(),
              encoder.num_encoded_faces()};
    if (output.bytes == nullptr) {
        return MW_ERROR_MEMORY;
    }
    std::memcpy(output.bytes, buffer.data(), buffer.size());
    return MW_OK;
}

} // namespace

mw_status mwi_draco_encode(const mwi_draco_input *input, mwi_draco_output *output) {
    *output = {};
    try {
        return encode(*input, *output);
    } catch (const std::exception &) {
        return MW_ERROR_MEMORY;
    }
}
