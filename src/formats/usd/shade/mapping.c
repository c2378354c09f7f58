/* The nodes behind a texture's coordinates, as a primvar and one affine transform. */
#include "formats/usd/shade/shade.h"

#include <float.h>

mwi_usd_mapping mwi_usd_plain_mapping(void) {
    return (mwi_usd_mapping){.rows = {{1, 0, 0}, {0, 1, 0}}};
}

typedef struct pair {
    double values[2];
} pair;

static pair read_pair(mwi_usd_network *net, const mwi_usd_prim *node, const char *name,
                      double usual) {
    const mwi_usd_signal signal = mwi_usd_read_signal(net, node, name, usual);
    if (!mwi_usd_is_constant(&signal)) {
        mwi_usd_warn_dropped(net, "a map on an input that must be constant");
        return (pair){{usual, usual}};
    }
    return (pair){{signal.components[0].bias, signal.components[1].bias}};
}

/* Each of these steps comes after those that the mapping has. */

static void multiply(mwi_usd_mapping *mapping, pair factors) {
    for (size_t k = 0; k < 6; k++) {
        mapping->rows[k / 3][k % 3] *= factors.values[k / 3];
    }
}

static void divide(mwi_usd_mapping *mapping, pair divisors) {
    multiply(mapping, (pair){{1 / divisors.values[0], 1 / divisors.values[1]}});
}

static void add(mwi_usd_mapping *mapping, pair offset) {
    mapping->rows[0][2] += offset.values[0];
    mapping->rows[1][2] += offset.values[1];
}

static void subtract(mwi_usd_mapping *mapping, pair offset) {
    add(mapping, (pair){{-offset.values[0], -offset.values[1]}});
}

static void rotate(mwi_usd_mapping *mapping, double degrees) {
    const double radians = degrees * MWI_PI / 180;
    for (size_t k = 0; k < 3; k++) {
        const double u = mapping->rows[0][k];
        const double v = mapping->rows[1][k];
        mapping->rows[0][k] = cos(radians) * u - sin(radians) * v;
        mapping->rows[1][k] = sin(radians) * u + cos(radians) * v;
    }
}

void mwi_usd_transform_mapping(mwi_usd_network *net, const mwi_usd_prim *node,
                               const char *const names[3], mwi_usd_mapping *mapping) {
    multiply(mapping, read_pair(net, node, names[0], 1));
    rotate(mapping, mwi_usd_read_constant(net, node, names[1], 0));
    add(mapping, read_pair(net, node, names[2], 0));
}

/* place2d moves the image, and so does the inverse to the coordinates. */
static mwi_usd_mapping read_placement(mwi_usd_network *net, const mwi_usd_prim *node) {
    mwi_usd_mapping mapping = mwi_usd_read_mapping(net, node, "texcoord");
    const pair pivot = read_pair(net, node, "pivot", 0);
    const pair scale = read_pair(net, node, "scale", 1);
    const pair offset = read_pair(net, node, "offset", 0);
    const double degrees = mwi_usd_read_constant(net, node, "rotate", 0);
    subtract(&mapping, pivot);
    if (mwi_usd_read_constant(net, node, "operationorder", 0) == 0) {
        divide(&mapping, scale);
        rotate(&mapping, -degrees);
        subtract(&mapping, offset);
    } else {
        subtract(&mapping, offset);
        rotate(&mapping, -degrees);
        divide(&mapping, scale);
    }
    add(&mapping, pivot);
    return mapping;
}

static mwi_usd_mapping read_arithmetic(mwi_usd_network *net, const mwi_usd_prim *node) {
    static const struct {
        const char *category;
        double usual;
        void (*apply)(mwi_usd_mapping *mapping, pair operand);
    } steps[] = {{"multiply", 1, multiply},
                 {"divide", 1, divide},
                 {"add", 0, add},
                 {"subtract", 0, subtract}};
    for (size_t i = 0; i < MWI_COUNT(steps); i++) {
        if (mwi_usd_is_mtlx(node, steps[i].category)) {
            mwi_usd_mapping mapping = mwi_usd_read_mapping(net, node, "in1");
            steps[i].apply(&mapping, read_pair(net, node, "in2", steps[i].usual));
            return mapping;
        }
    }
    mwi_usd_mapping mapping = mwi_usd_read_mapping(net, node, "in");
    if (mwi_usd_is_mtlx(node, "rotate2d")) {
        rotate(&mapping, -mwi_usd_read_constant(net, node, "amount", 0));
    } else if (!mwi_usd_is_mtlx(node, "convert") && !mwi_usd_is_mtlx(node, "dot")) {
        mwi_usd_warn_of_node(net, node);
    }
    return mapping;
}

static mwi_usd_mapping read_node(mwi_usd_network *net, const mwi_usd_prim *node) {
    static const char *const transform[3] = {"scale", "rotation", "translation"};
    const char *id = mwi_usd_node_id(node);
    const bool is_reader = strstr(id, "UsdPrimvarReader") != NULL;
    mwi_usd_mapping mapping = mwi_usd_plain_mapping();
    if (is_reader || mwi_usd_is_mtlx(node, "geompropvalue")) {
        const char *name = mwi_usd_read_token(net, node, is_reader ? "varname" : "geomprop");
        mapping.primvar = name[0] != '\0' ? name : NULL;
    } else if (strstr(id, "UsdTransform2d") != NULL) {
        mapping = mwi_usd_read_mapping(net, node, "in");
        mwi_usd_transform_mapping(net, node, transform, &mapping);
    } else if (mwi_usd_is_mtlx(node, "texcoord")) {
        const double set = mwi_usd_read_constant(net, node, "index", 0);
        mapping.set = (uint32_t)mwi_clamp(set, 0, MWI_USD_MAX_UV_SETS);
    } else if (mwi_usd_is_mtlx(node, "place2d")) {
        mapping = read_placement(net, node);
    } else {
        mapping = read_arithmetic(net, node);
    }
    return mapping;
}

mwi_usd_mapping mwi_usd_read_mapping(mwi_usd_network *net, const mwi_usd_prim *node,
                                     const char *name) {
    const mwi_usd_port port = mwi_usd_follow_input(net, node, name);
    mwi_usd_mapping mapping = mwi_usd_plain_mapping();
    if (port.node != NULL && mwi_usd_enter_node(net)) {
        mapping = read_node(net, port.node);
        mwi_usd_leave_node(net);
    }
    return mapping;
}

mwi_usd_mapping mwi_usd_read_image_mapping(mwi_usd_network *net, const mwi_usd_prim *node) {
    mwi_usd_mapping mapping = mwi_usd_read_mapping(net, node, "texcoord");
    if (mwi_usd_is_mtlx(node, "tiledimage")) {
        multiply(&mapping, read_pair(net, node, "uvtiling", 1));
        subtract(&mapping, read_pair(net, node, "uvoffset", 0));
        divide(&mapping, read_pair(net, node, "realworldimagesize", 1));
        multiply(&mapping, read_pair(net, node, "realworldtilesize", 1));
    }
    return mapping;
}

/* The rotation is that of the u axis, less any half turn, which becomes negative scales. */
bool mwi_usd_set_slot_transform(const mwi_usd_mapping *mapping, mw_texture_slot *slot) {
    const double *u = mapping->rows[0];
    const double *v = mapping->rows[1];
    const double size = fabs(u[0]) + fabs(u[1]) + fabs(v[0]) + fabs(v[1]);
    if (!(size + fabs(u[2]) + fabs(v[2]) <= (double)FLT_MAX)) {
        return false;
    }
    const double sign = u[0] < 0 ? -1 : 1;
    const double radians = atan2(sign * v[0], fabs(u[0])) + 0.0;
    const double c = cos(radians);
    const double s = sin(radians);
    const double scale[2] = {c * u[0] + s * v[0], c * v[1] - s * u[1]};
    mwi_slot_set_transform(slot, (const double[]){u[2], v[2]}, radians, scale);
    return fabs(c * u[1] + s * v[1]) <= 1e-6 * size;
}
