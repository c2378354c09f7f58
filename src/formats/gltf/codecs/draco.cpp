#include "formats/gltf/codecs/draco.h"

#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>

#include <cstdio>
#include <exception>

struct mwi_draco_mesh {
    draco::Mesh mesh;
};

namespace {

draco::DecoderBuffer buffer_over(const uint8_t *bytes, size_t size) {
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(bytes), size);
    return buffer;
}

bool skip_to_counts(draco::DecoderBuffer &buffer, draco::DracoHeader &header) {
    if (!draco::PointCloudDecoder::DecodeHeader(&buffer, &header).ok() ||
        header.encoder_type != draco::TRIANGULAR_MESH || header.version_major != 2 ||
        header.version_minor < 2) {
        return false;
    }
    draco::GeometryMetadata metadata;
    return (header.flags & METADATA_FLAG_MASK) == 0 ||
           draco::MetadataDecoder().DecodeGeometryMetadata(&buffer, &metadata);
}

mwi_draco_counts read_claims(draco::DecoderBuffer buffer) {
    draco::DracoHeader header{};
    if (!skip_to_counts(buffer, header)) {
        return {};
    }
    const bool edgebreaker = header.encoder_method == draco::MESH_EDGEBREAKER_ENCODING;
    uint8_t traversal = 0;
    uint32_t first = 0;
    uint32_t second = 0;
    if ((edgebreaker && !buffer.Decode(&traversal)) || !draco::DecodeVarint(&first, &buffer) ||
        !draco::DecodeVarint(&second, &buffer)) {
        return {};
    }
    return edgebreaker ? mwi_draco_counts{first, second} : mwi_draco_counts{second, first};
}

template <typename Number>
bool read_values(const draco::Mesh &mesh, const draco::PointAttribute &attribute, void *out) {
    auto *values = static_cast<Number *>(out);
    const auto components = static_cast<int8_t>(attribute.num_components());
    for (draco::PointIndex point(0); point < mesh.num_points(); ++point, values += components) {
        const draco::AttributeValueIndex index = attribute.mapped_index(point);
        if (index.value() >= attribute.size() ||
            !attribute.ConvertValue<Number>(index, components, values)) {
            return false;
        }
    }
    return true;
}

} // namespace

mwi_draco_counts mwi_draco_peek(const uint8_t *bytes, size_t size) {
    try {
        return read_claims(buffer_over(bytes, size));
    } catch (const std::exception &) {
        return {};
    }
}

mwi_draco_mesh *mwi_draco_decode(const uint8_t *bytes, size_t size, char *reason) {
    try {
        auto decoded = std::make_unique<mwi_draco_mesh>();
        draco::DecoderBuffer buffer = buffer_over(bytes, size);
        const draco::Status status =
            draco::Decoder().DecodeBufferToGeometry(&buffer, &decoded->mesh);
        std::snprintf(reason, MWI_DRACO_REASON_SIZE, "%s", status.error_msg());
        return status.ok() ? decoded.release() : nullptr;
    } catch (const std::exception &) {
        std::snprintf(reason, MWI_DRACO_REASON_SIZE, MWI_DRACO_NO_MEMORY);
        return nullptr;
    }
}

void mwi_draco_free(mwi_draco_mesh *mesh) {
    delete mesh;
}

size_t mwi_draco_vertex_count(const mwi_draco_mesh *mesh) {
    return mesh->mesh.num_points();
}

size_t mwi_draco_triangle_count(const mwi_draco_mesh *mesh) {
    return mesh->mesh.num_faces();
}

void mwi_draco_read_triangles(const mwi_draco_mesh *mesh, uint32_t *out) {
    for (draco::FaceIndex face(0); face < mesh->mesh.num_faces(); ++face) {
        for (const draco::PointIndex &corner : mesh->mesh.face(face)) {
            *out++ = corner.value();
        }
    }
}

bool mwi_draco_read_attribute(const mwi_draco_mesh *mesh, uint32_t id, mw_type type,
                              uint32_t components, void *out) {
    const draco::PointAttribute *attribute = mesh->mesh.GetAttributeByUniqueId(id);
    if (attribute == nullptr || static_cast<uint32_t>(attribute->num_components()) != components) {
        return false;
    }
    switch (type) {
    case MW_I8:
        return read_values<int8_t>(mesh->mesh, *attribute, out);
    case MW_U8:
        return read_values<uint8_t>(mesh->mesh, *attribute, out);
    case MW_I16:
        return read_values<int16_t>(mesh->mesh, *attribute, out);
    case MW_U16:
        return read_values<uint16_t>(mesh->mesh, *attribute, out);
    case MW_U32:
        return read_values<uint32_t>(mesh->mesh, *attribute, out);
    case MW_F32:
        return read_values<float>(mesh->mesh, *attribute, out);
    default:
        return false;
    }
}
