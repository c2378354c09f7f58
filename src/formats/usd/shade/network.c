/* Follows a shading network's connections, and evaluates UsdPreviewSurface's nodes and MaterialX's
 * simpler ones into signals. */
#include "formats/usd/shade/shade.h"

#include "image/alpha.h"
#include "image/kinds.h"

#include <float.h>
#include <stdio.h>

enum {
    MAX_STEPS = 2048,
    MAX_DEPTH = 32
};

void mwi_usd_warn_dropped(const mwi_usd_network *net, const char *what) {
    mwi_warn_as(net->im->job, "material-approximated", what,
                "material %s has %s, which was left out", mwi_usd_show(net->material->path).text,
                what);
}

void mwi_usd_warn_of_node(const mwi_usd_network *net, const mwi_usd_prim *node) {
    mwi_warn_as(net->im->job, "material-approximated", mwi_usd_node_id(node),
                "the shader node %s, of type \"%.80s\", was left out",
                mwi_usd_show(node->path).text, mwi_usd_node_id(node));
}

static bool take_step(mwi_usd_network *net) {
    if (net->steps == MAX_STEPS) {
        mwi_usd_warn_dropped(net, "a network that loops or is too large");
    }
    return net->steps++ < MAX_STEPS;
}

bool mwi_usd_enter_node(mwi_usd_network *net) {
    if (net->depth == MAX_DEPTH) {
        mwi_usd_warn_dropped(net, "a network that loops or is too large");
        return false;
    }
    net->depth++;
    return true;
}

const char *mwi_usd_node_id(const mwi_usd_prim *node) {
    const char *id = mwi_usd_text(mwi_usd_value_of(node, "info:mdl:sourceAsset:subIdentifier"));
    return mwi_name_or_empty(id != NULL ? id : mwi_usd_text(mwi_usd_value_of(node, "info:id")));
}

bool mwi_usd_is_mtlx(const mwi_usd_prim *node, const char *category) {
    const char *id = mwi_usd_node_id(node);
    return mwi_starts_with(id, "ND_") && mwi_starts_with(id + 3, category) &&
           id[3 + strlen(category)] == '_';
}

mwi_usd_port mwi_usd_follow(mwi_usd_network *net, const mwi_usd_prim *prim, const char *name) {
    mwi_usd_stage *stage = &net->im->stage;
    mwi_usd_port port = {0};
    for (;;) {
        const mwi_usd_attribute attribute = mwi_usd_attribute_of(prim, name);
        if (attribute.value != NULL) {
            port.attribute = attribute;
            port.color_space =
                mwi_usd_text(mwi_usd_property_field(prim, name, MWI_USD_FIELD_COLOR_SPACE));
        }
        const mwi_usd_path *path = attribute.is_declared ? mwi_usd_target(stage, prim, name) : NULL;
        if (path == NULL || !take_step(net)) {
            return port;
        }
        prim = mwi_usd_prim_at(stage, path);
        name = path->kind == MWI_USD_PATH_PROPERTY ? path->name : "outputs:";
        if (prim == NULL) {
            mwi_usd_warn_dropped(net, "a connection to a prim that does not exist");
            return port;
        }
        if (mwi_starts_with(name, "outputs:") && !mwi_usd_is_a(prim, "NodeGraph") &&
            !mwi_usd_is_a(prim, "Material")) {
            port.node = prim;
            port.output = name + strlen("outputs:");
            return port;
        }
    }
}

mwi_usd_port mwi_usd_follow_input(mwi_usd_network *net, const mwi_usd_prim *node,
                                  const char *name) {
    char full[80];
    (void)snprintf(full, sizeof full, "inputs:%s", name);
    return mwi_usd_follow(net, node, full);
}

/* `out` stays if the attribute has no numbers. */
static void read_value(const mwi_usd_network *net, const mwi_usd_attribute *attribute,
                       mwi_usd_signal *out) {
    const size_t width = attribute->value != NULL ? attribute->value->width : 0;
    double values[4] = {0};
    if (width == 0 || width > 4 || !mwi_usd_vector_at(attribute, net->im->start, width, values)) {
        return;
    }
    if (!(fabs(values[0]) + fabs(values[1]) + fabs(values[2]) + fabs(values[3]) <=
          (double)FLT_MAX)) {
        mwi_usd_warn_dropped(net, "a value that is out of range");
        return;
    }
    for (size_t k = 0; k < (width == 1 ? 4 : width); k++) {
        out->components[k].bias = values[k % width];
    }
    bool changes = false;
    for (size_t i = 0; i < attribute->sample_count && !changes; i++) {
        double other[4];
        changes = mwi_usd_vector(&attribute->samples[i], width, other) &&
                  !mwi_all_equal(other, values, width);
    }
    if (changes) {
        mwi_usd_warn_dropped(net, "an animation");
    }
}

double mwi_usd_read_constant(mwi_usd_network *net, const mwi_usd_prim *node, const char *name,
                             double usual) {
    const mwi_usd_signal signal = mwi_usd_read_signal(net, node, name, usual);
    if (!mwi_usd_is_constant(&signal)) {
        mwi_usd_warn_dropped(net, "a map on an input that must be constant");
        return usual;
    }
    return signal.components[0].bias;
}

const char *mwi_usd_read_token(mwi_usd_network *net, const mwi_usd_prim *node, const char *name) {
    return mwi_name_or_empty(mwi_usd_text(mwi_usd_follow_input(net, node, name).attribute.value));
}

/* ---- Images ---- */

/* Colour spaces have the names of USD, MaterialX or an OCIO configuration. */
static mwi_usd_encoding encoding_named(const char *name) {
    static const char *const raw[] = {"raw", "Raw", "data", "none", "lin", "Linear", "Non-Color"};
    name = mwi_name_or_empty(name);
    for (size_t i = 0; i < MWI_COUNT(raw); i++) {
        if (strstr(name, raw[i]) != NULL) {
            return MWI_USD_RAW;
        }
    }
    return mwi_starts_with(name, "sRGB") || mwi_starts_with(name, "srgb") ? MWI_USD_SRGB
                                                                          : MWI_USD_AUTO;
}

static bool lacks_alpha(mwi_slice bytes) {
    return mwi_image_suits_gltf(bytes.data, bytes.size) && !mwi_image_may_have_alpha(bytes);
}

bool mwi_usd_read_image(mwi_usd_network *net, const mwi_usd_prim *node, const char *name,
                        const mwi_usd_mapping *mapping, mwi_usd_signal *out) {
    mwi_usd_importer *im = net->im;
    const mwi_usd_port port = mwi_usd_follow_input(net, node, name);
    const char *written = mwi_name_or_empty(mwi_usd_text(port.attribute.value));
    mwi_usd_texture texture = {MW_NONE, encoding_named(port.color_space), *mapping,
                               .wraps = {MW_WRAP_REPEAT, MW_WRAP_REPEAT}};
    if (strstr(written, "<UDIM>") != NULL) {
        mwi_usd_read_tiles(im, port.attribute.layer, written, &texture);
    } else if (written[0] != '\0') {
        const char *path = mwi_usd_resolve_asset(&im->stage, port.attribute.layer, written);
        texture.bitmap = mwi_bitmaps_find(&im->bitmaps, (mwi_slice){0}, path, NULL);
    }
    if (texture.bitmap == MW_NONE) {
        return false;
    }
    if (port.attribute.sample_count > 1) {
        mwi_usd_warn_dropped(net, "an animation");
    }
    *out = (mwi_usd_signal){.texture = texture};
    for (uint8_t k = 0; k < 4; k++) {
        out->components[k] = (mwi_usd_component){.scale = 1, .channel = k};
    }
    if (lacks_alpha(im->bitmaps.bitmaps.items[texture.bitmap].bytes)) {
        out->components[3] = (mwi_usd_component){.bias = 1};
    }
    return true;
}

/* The specification makes an unstated mode black, but exporters that leave it out mean repeat. A
 * texture of UDIM tiles is clamped already. */
static void read_wraps(mwi_usd_network *net, const mwi_usd_prim *node, const char *const names[2],
                       mwi_usd_texture *texture) {
    for (size_t k = 0; k < 2 && texture->wraps[k] == MW_WRAP_REPEAT; k++) {
        const char *mode = mwi_usd_read_token(net, node, names[k]);
        texture->borders[k] = strcmp(mode, "black") == 0 || strcmp(mode, "constant") == 0;
        if (texture->borders[k] || strcmp(mode, "clamp") == 0) {
            texture->wraps[k] = MW_WRAP_CLAMP;
        } else if (strcmp(mode, "mirror") == 0) {
            texture->wraps[k] = MW_WRAP_MIRROR;
        }
    }
}

/* ---- Nodes. Each is false if it has nothing to give. ---- */

/* The default fallback is black, which would hide a model whose images are missing. */
static bool read_fallback(mwi_usd_network *net, const mwi_usd_prim *node, const char *name,
                          mwi_usd_signal *out) {
    *out = mwi_usd_read_signal(net, node, name, 0);
    const mwi_usd_component *c = out->components;
    return c[0].bias != 0 || c[1].bias != 0 || c[2].bias != 0;
}

static bool read_uv_texture(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out) {
    static const char *const wraps[2] = {"wrapS", "wrapT"};
    const mwi_usd_mapping mapping = mwi_usd_read_mapping(net, node, "st");
    if (!mwi_usd_read_image(net, node, "file", &mapping, out)) {
        return read_fallback(net, node, "fallback", out);
    }
    read_wraps(net, node, wraps, &out->texture);
    const mwi_usd_encoding stated =
        encoding_named(mwi_usd_read_token(net, node, "sourceColorSpace"));
    out->texture.encoding = stated != MWI_USD_AUTO ? stated : out->texture.encoding;
    const mwi_usd_signal scale = mwi_usd_read_signal(net, node, "scale", 1);
    const mwi_usd_signal bias = mwi_usd_read_signal(net, node, "bias", 0);
    if (!mwi_usd_multiply(out, &scale) || !mwi_usd_add(out, &bias)) {
        mwi_usd_warn_dropped(net, "a map on an input that must be constant");
    }
    return true;
}

static bool ends_in_float(const mwi_usd_prim *node) {
    const char *type = strrchr(mwi_usd_node_id(node), '_');
    return mwi_same_string(type, "_float");
}

/* Each of two inputs, or the one that a signal can hold. */
static void keep_both(mwi_usd_network *net, mwi_usd_signal *a, const mwi_usd_signal *b,
                      bool (*combine)(mwi_usd_signal *, const mwi_usd_signal *)) {
    if (!combine(a, b)) {
        mwi_usd_warn_dropped(net, "a second map on one input");
        *a = a->texture.bitmap == MW_NONE && !mwi_usd_is_constant(b) ? *b : *a;
    }
}

static void multiply_by(mwi_usd_network *net, const mwi_usd_prim *node, const char *name,
                        mwi_usd_signal *out) {
    const mwi_usd_signal factor = mwi_usd_read_signal(net, node, name, 1);
    keep_both(net, out, &factor, mwi_usd_multiply);
}

static bool read_mtlx_image(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out) {
    static const char *const wraps[2] = {"uaddressmode", "vaddressmode"};
    const mwi_usd_mapping mapping = mwi_usd_read_image_mapping(net, node);
    if (!mwi_usd_read_image(net, node, "file", &mapping, out)) {
        return read_fallback(net, node, "default", out);
    }
    read_wraps(net, node, wraps, &out->texture);
    out->texture.nearest = strcmp(mwi_usd_read_token(net, node, "filtertype"), "closest") == 0;
    if (ends_in_float(node)) {
        mwi_usd_select(out, 0);
    }
    return true;
}

static bool read_primvar(mwi_usd_network *net, const mwi_usd_prim *node, const char *name,
                         const char *fallback_name, mwi_usd_signal *out) {
    const mwi_usd_signal fallback = mwi_usd_read_signal(net, node, fallback_name, 0);
    *out = mwi_usd_primvar_signal(name, &fallback);
    if (ends_in_float(node)) {
        mwi_usd_select(out, 0);
    }
    return name[0] != '\0';
}

static bool read_primvar_reader(mwi_usd_network *net, const mwi_usd_prim *node,
                                mwi_usd_signal *out) {
    return read_primvar(net, node, mwi_usd_read_token(net, node, "varname"), "fallback", out);
}

static bool read_geompropvalue(mwi_usd_network *net, const mwi_usd_prim *node,
                               mwi_usd_signal *out) {
    return read_primvar(net, node, mwi_usd_read_token(net, node, "geomprop"), "default", out);
}

static bool read_geomcolor(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out) {
    return read_primvar(net, node, "displayColor", "default", out);
}

static bool read_value_node(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out) {
    *out = mwi_usd_read_signal(net, node, "value", 0);
    return true;
}

static bool pass_on(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out) {
    *out = mwi_usd_read_signal(net, node, "in", 0);
    return true;
}

static bool read_extract(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out) {
    pass_on(net, node, out);
    mwi_usd_select(out, (size_t)mwi_clamp(mwi_usd_read_constant(net, node, "index", 0), 0, 3));
    return true;
}

static bool read_normal_map(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out) {
    pass_on(net, node, out);
    mwi_usd_decode_normals(out, mwi_usd_read_constant(net, node, "scale", 1));
    return true;
}

static bool read_multiply(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out) {
    *out = mwi_usd_read_signal(net, node, "in1", 0);
    multiply_by(net, node, "in2", out);
    return true;
}

static bool read_sum(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out) {
    *out = mwi_usd_read_signal(net, node, "in1", 0);
    mwi_usd_signal term = mwi_usd_read_signal(net, node, "in2", 0);
    mwi_usd_scale(&term, mwi_usd_is_mtlx(node, "subtract") ? -1 : 1);
    keep_both(net, out, &term, mwi_usd_add);
    return true;
}

static bool read_invert(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out) {
    const mwi_usd_signal amount = mwi_usd_read_signal(net, node, "amount", 1);
    pass_on(net, node, out);
    mwi_usd_scale(out, -1);
    return mwi_usd_add(out, &amount);
}

/* bg + (fg - bg) × mix, in the order that leaves one varying term. */
static bool read_mix(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out) {
    const mwi_usd_signal share = mwi_usd_read_signal(net, node, "mix", 0);
    mwi_usd_signal back = mwi_usd_read_signal(net, node, "bg", 0);
    *out = mwi_usd_read_signal(net, node, "fg", 0);
    if (mwi_usd_is_constant(&share)) {
        mwi_usd_scale(out, share.components[0].bias);
        mwi_usd_scale(&back, 1 - share.components[0].bias);
        keep_both(net, out, &back, mwi_usd_add);
        return true;
    }
    mwi_usd_signal minus_back = back;
    mwi_usd_scale(&minus_back, -1);
    if (!mwi_usd_add(out, &minus_back) || !mwi_usd_multiply(out, &share) ||
        !mwi_usd_add(out, &back)) {
        mwi_usd_warn_dropped(net, "a second map on one input");
        *out = back;
    }
    return true;
}

typedef bool node_reader(mwi_usd_network *net, const mwi_usd_prim *node, mwi_usd_signal *out);

/* MaterialX has UsdPreviewSurface's nodes too, under its own prefix. */
static node_reader *find_reader(const mwi_usd_prim *node) {
    static const struct {
        const char *start;
        node_reader *read;
    } readers[] = {{"UsdUVTexture", read_uv_texture},
                   {"UsdPrimvarReader_", read_primvar_reader},
                   {"image_", read_mtlx_image},
                   {"tiledimage_", read_mtlx_image},
                   {"geompropvalue_", read_geompropvalue},
                   {"geomcolor_", read_geomcolor},
                   {"constant_", read_value_node},
                   {"convert_", pass_on},
                   {"dot_", pass_on},
                   {"normalize_", pass_on},
                   {"separate", pass_on},
                   {"extract_", read_extract},
                   {"normalmap", read_normal_map},
                   {"multiply_", read_multiply},
                   {"add_", read_sum},
                   {"subtract_", read_sum},
                   {"invert_", read_invert},
                   {"mix_", read_mix}};
    const char *id = mwi_usd_node_id(node);
    id += mwi_starts_with(id, "ND_") ? strlen("ND_") : 0;
    for (size_t i = 0; i < MWI_COUNT(readers); i++) {
        if (mwi_starts_with(id, readers[i].start)) {
            return readers[i].read;
        }
    }
    return NULL;
}

/* UsdUVTexture's outputs are r, g, b and a, and those of `separate` are outr or outx and so on. */
static void select_output(const char *output, mwi_usd_signal *signal) {
    static const char letters[] = "rgbaxyzw";
    output += mwi_starts_with(output, "out") ? strlen("out") : 0;
    const char *letter = strlen(output) == 1 ? strchr(letters, output[0]) : NULL;
    if (letter != NULL) {
        mwi_usd_select(signal, (size_t)(letter - letters) % 4);
    }
}

/* `out` stays if the node has nothing to give. An unknown filter, such as a colour correction,
 * passes on the map that it is given. */
static void read_node(mwi_usd_network *net, const mwi_usd_port *port, mwi_usd_signal *out) {
    node_reader *read = find_reader(port->node);
    if (read == NULL && !mwi_usd_is_mtlx(port->node, "normal")) {
        mwi_usd_warn_of_node(net, port->node);
    }
    mwi_usd_signal signal;
    if (read != NULL ? read(net, port->node, &signal)
                     : pass_on(net, port->node, &signal) && !mwi_usd_is_constant(&signal)) {
        select_output(port->output, &signal);
        *out = signal;
    }
}

mwi_usd_signal mwi_usd_read_signal(mwi_usd_network *net, const mwi_usd_prim *node, const char *name,
                                   double usual) {
    const mwi_usd_port port = mwi_usd_follow_input(net, node, name);
    mwi_usd_signal signal = mwi_usd_constant(usual);
    read_value(net, &port.attribute, &signal);
    if (port.node != NULL && mwi_usd_enter_node(net)) {
        read_node(net, &port, &signal);
        mwi_usd_leave_node(net);
    }
    return signal;
}
