/* The vector kernels must equal their portable variants bit for bit, and stay within their arrays.
 */
#include "support.h"

#include "mesh/kernels.h"

enum {
    LONGEST = 67,
    ROOM = 4 * LONGEST,
    JOINT_COUNT = 5
};

typedef struct inputs {
    uint64_t integers[ROOM];
    float floats[ROOM];
    double doubles[ROOM];
    double weights[2][ROOM];
    uint32_t joints[ROOM];
    _Alignas(32) mwi_joint_matrix matrices[JOINT_COUNT];
} inputs;

/* What lies beyond the count is compared too. */
typedef struct outputs {
    double first[ROOM];
    double second[ROOM];
} outputs;

typedef void kernel_call(const mwi_kernels *kernels, const inputs *in, size_t count, outputs *out);

static void fill_inputs(inputs *in) {
    random_fill(in->doubles, ROOM, -9, 9);
    for (size_t i = 0; i < ROOM; i++) {
        const bool weightless = i / 4 % 5 == 3;
        in->integers[i] = random_bits();
        in->floats[i] = (float)random_between(-9, 9);
        in->joints[i] = random_below(JOINT_COUNT);
        in->weights[0][i] = weightless ? 0 : random_between(0, 1);
        in->weights[1][i] = weightless ? 1e-10 : random_between(0, 1);
    }
    for (size_t i = 0; i < JOINT_COUNT; i++) {
        for (size_t row = 0; row < 3; row++) {
            random_fill(in->matrices[i].rows[row], 4, -2, 2);
        }
    }
}

static void compare_variants(fixture *f, kernel_call *call) {
    mw_context_opts opts = fixture_options(f);
    opts.simd = true;
    fixture_restart(f, &opts);
    if (mwi_kernels_for(f->ctx) == &mwi_portable_kernels) {
        skip();
    }
    for (size_t count = 1; count <= LONGEST; count++) {
        inputs in;
        outputs portable;
        fill_inputs(&in);
        random_fill(portable.first, ROOM, -200, 200);
        random_fill(portable.second, ROOM, -1, 1);
        memset(portable.second + 6, 0, 3 * sizeof(double)); /* a normal with no direction */
        outputs vector = portable;
        call(&mwi_portable_kernels, &in, count, &portable);
        call(mwi_kernels_for(f->ctx), &in, count, &vector);
        assert_memory_equal(&vector, &portable, sizeof vector);
    }
}

static const void *numbers_of(const inputs *in, mw_type type) {
    if (type == MW_F32) {
        return in->floats;
    }
    return type == MW_F64 ? (const void *)in->doubles : in->integers;
}

static void measure(const mwi_kernels *kernels, const inputs *in, size_t count, outputs *out) {
    size_t at = 0;
    for (mw_type type = MW_I8; type <= MW_F64; type++) {
        for (size_t components = 1; components <= 4; components++, at += 4) {
            mwi_range range = {{1e30, 1e30, 1e30, 1e30}, {-1e30, -1e30, -1e30, -1e30}, true};
            kernels->measure[type](numbers_of(in, type), count * components, components, &range);
            assert_true(range.finite);
            memcpy(out->first + at, range.low, sizeof range.low);
            memcpy(out->second + at, range.high, sizeof range.high);
        }
    }
}

static void widen_and_add(const mwi_kernels *kernels, const inputs *in, size_t count,
                          outputs *out) {
    kernels->normalize(out->first, count, 127);
    kernels->add_floats(in->floats, count, 0.3, out->first);
    for (mw_type type = MW_I8; type <= MW_F64; type++) {
        kernels->widen[type](numbers_of(in, type), count, out->second);
        kernels->add_doubles(out->second, count, type == MW_U32 ? 1e-9 : -0.7, out->first);
    }
}

static void skin(const mwi_kernels *kernels, const inputs *in, size_t count, outputs *out) {
    _Alignas(32) mwi_joint_matrix blended[LONGEST + 1] = {0};
    _Alignas(32) double totals[LONGEST + 1] = {0};
    mwi_skin_block block = {
        .count = count, .blended = blended, .totals = totals, .origin = {6378000.1, -2, 0.3}};
    for (size_t i = 0; i < MWI_UPCOMING_COUNT; i++) {
        block.upcoming[i] = (mwi_upcoming){(const char *)in->doubles, sizeof(double)};
    }
    kernels->blend(&block, in->matrices, in->joints, in->weights[0], true);
    kernels->skin(&block, out->first, NULL);
    kernels->blend(&block, in->matrices, in->joints, in->weights[1], false);
    kernels->skin(&block, out->first, out->second);
}

static void measuring_variants_agree(void **state) {
    compare_variants(*state, measure);
}

static void morphing_variants_agree(void **state) {
    compare_variants(*state, widen_and_add);
}

static void skinning_variants_agree(void **state) {
    compare_variants(*state, skin);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(measuring_variants_agree),
        TEST(morphing_variants_agree),
        TEST(skinning_variants_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
