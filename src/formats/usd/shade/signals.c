/* Arithmetic on signals. It stays within what glTF can show: one texture with a scale and a bias,
 * times one primvar. */
#include "formats/usd/shade/shade.h"

mwi_usd_signal mwi_usd_constant(double value) {
    mwi_usd_signal signal = {.texture.bitmap = MW_NONE};
    for (size_t k = 0; k < 4; k++) {
        signal.components[k].bias = value;
    }
    return signal;
}

mwi_usd_signal mwi_usd_primvar_signal(const char *name, const mwi_usd_signal *fallback) {
    mwi_usd_signal signal = mwi_usd_constant(1);
    signal.primvar = name;
    for (uint8_t k = 0; k < 4; k++) {
        signal.components[k].primvar_channel = k;
        signal.components[k].fallback = fallback->components[k].bias;
    }
    return signal;
}

bool mwi_usd_is_textured(const mwi_usd_signal *signal, size_t count) {
    bool reached = false;
    for (size_t k = 0; k < count; k++) {
        reached |= signal->components[k].scale != 0;
    }
    return reached && signal->texture.bitmap != MW_NONE;
}

void mwi_usd_select(mwi_usd_signal *signal, size_t component) {
    const mwi_usd_component chosen = signal->components[component];
    for (size_t k = 0; k < 4; k++) {
        signal->components[k] = chosen;
    }
}

void mwi_usd_scale(mwi_usd_signal *signal, double factor) {
    const mwi_usd_signal other = mwi_usd_constant(factor);
    mwi_usd_multiply(signal, &other);
}

bool mwi_usd_multiply(mwi_usd_signal *signal, const mwi_usd_signal *other) {
    if (other->texture.bitmap != MW_NONE && signal->texture.bitmap != MW_NONE) {
        return false;
    }
    if (other->primvar != NULL && signal->primvar != NULL) {
        return false;
    }
    for (size_t k = 0; k < 4; k++) {
        mwi_usd_component *a = &signal->components[k];
        const mwi_usd_component *b = &other->components[k];
        a->scale = a->scale * b->bias + b->scale * a->bias;
        a->bias *= b->bias;
        if (other->texture.bitmap != MW_NONE) {
            a->channel = b->channel;
        }
        if (other->primvar != NULL) {
            a->primvar_channel = b->primvar_channel;
            a->fallback = b->fallback;
        }
    }
    signal->texture = other->texture.bitmap != MW_NONE ? other->texture : signal->texture;
    signal->primvar = other->primvar != NULL ? other->primvar : signal->primvar;
    return true;
}

static bool is_zero(const mwi_usd_signal *signal) {
    bool zero = true;
    for (size_t k = 0; k < 4; k++) {
        zero &= signal->components[k].scale == 0 && signal->components[k].bias == 0;
    }
    return zero;
}

bool mwi_usd_add(mwi_usd_signal *signal, const mwi_usd_signal *other) {
    if (is_zero(signal) || is_zero(other)) {
        *signal = is_zero(other) ? *signal : *other;
        return true;
    }
    const bool swapped = !mwi_usd_is_constant(other);
    const mwi_usd_signal constant = swapped ? *signal : *other;
    if (!mwi_usd_is_constant(&constant) || signal->primvar != NULL || other->primvar != NULL) {
        return false;
    }
    if (swapped) {
        *signal = *other;
    }
    for (size_t k = 0; k < 4; k++) {
        signal->components[k].bias += constant.components[k].bias;
    }
    return true;
}

void mwi_usd_decode_normals(mwi_usd_signal *signal, double strength) {
    for (size_t k = 0; k < 3; k++) {
        mwi_usd_component *c = &signal->components[k];
        const double factor = k < 2 ? strength : 1;
        c->scale *= 2 * factor;
        c->bias = (2 * c->bias - 1) * factor;
    }
}

uint64_t mwi_usd_hash_numbers(uint64_t hash, const double *numbers, size_t count) {
    return mwi_hash_mix(hash, mwi_hash_bytes(numbers, count * sizeof *numbers));
}

static uint64_t hash_texture(uint64_t hash, const mwi_usd_texture *t) {
    const double settings[] = {t->bitmap,   t->encoding,   t->mapping.set, t->wraps[0],
                               t->wraps[1], t->borders[0], t->borders[1],  t->nearest};
    hash = mwi_usd_hash_numbers(hash, settings, MWI_COUNT(settings));
    hash = mwi_usd_hash_numbers(hash, t->mapping.rows[0], 3);
    hash = mwi_usd_hash_numbers(hash, t->mapping.rows[1], 3);
    return mwi_hash_mix(hash, mwi_pointer_key(t->mapping.primvar));
}

uint64_t mwi_usd_hash_signal(uint64_t hash, const mwi_usd_signal *signal) {
    for (size_t k = 0; k < 4; k++) {
        const mwi_usd_component *c = &signal->components[k];
        const double numbers[] = {c->scale, c->bias, c->fallback, c->channel, c->primvar_channel};
        hash = mwi_usd_hash_numbers(hash, numbers, MWI_COUNT(numbers));
    }
    hash = mwi_hash_mix(hash, mwi_pointer_key(signal->primvar));
    return signal->texture.bitmap != MW_NONE ? hash_texture(hash, &signal->texture) : hash;
}
