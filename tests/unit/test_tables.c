/* The tables of warning codes, image kinds and glTF extensions. */
#include "support.h"

#include "image/kinds.h"
#include "scene/extensions.h"

#include <meshwright/warnings.h>

static void warning_codes_are_sorted_and_have_meanings(void **state) {
    (void)state;
    size_t count = 0;
    for (const char *last = ""; mw_warning_code(count) != NULL; last = mw_warning_code(count++)) {
        assert_true(strcmp(last, mw_warning_code(count)) < 0);
        assert_non_null(mw_warning_meaning(mw_warning_code(count)));
    }
    assert_true(count > 0);
    assert_string_equal(mw_warning_meaning("image-missing"), "an image was not found");
    assert_null(mw_warning_meaning("image"));
    assert_null(mw_warning_meaning(NULL));
}

/* The pairs are from the specifications of the extensions. */
static void image_kinds_have_their_texture_fields(void **state) {
    (void)state;
    mw_texture texture = {0};
    const struct {
        const char *mime_type;
        const char *extension;
        const mw_index *field;
    } expected[] = {{"image/png", NULL, &texture.image},
                    {"image/jpeg", NULL, &texture.image},
                    {"image/webp", "EXT_texture_webp", &texture.webp_image},
                    {"image/avif", "EXT_texture_avif", &texture.avif_image},
                    {"image/ktx2", "KHR_texture_basisu", &texture.ktx2_image}};
    for (size_t i = 0; i < MWI_COUNT(expected); i++) {
        const mwi_image_kind *kind = mwi_image_kind_of(expected[i].mime_type);
        assert_true(kind->in_gltf);
        assert_ptr_equal(&mwi_texture_sources(&texture)[kind->source], expected[i].field);
        if (expected[i].extension != NULL) {
            assert_string_equal(kind->extension, expected[i].extension);
            assert_ptr_equal(mwi_image_kind_of_source(kind->source), kind);
            assert_true(mwi_extension_is_understood(kind->extension));
        }
    }
    assert_false(mwi_image_kind_of("image/tiff")->in_gltf);
    assert_false(mwi_image_kind_of(NULL)->in_gltf);
}

static void every_image_kind_is_complete(void **state) {
    (void)state;
    for (const mwi_image_kind *kind = mwi_image_kinds; kind->mime_type != NULL; kind++) {
        assert_true(kind->source < MWI_TEXTURE_SOURCE_COUNT);
        assert_true(kind->header.magic_offset + strlen(kind->header.magic) <= kind->header.size);
        assert_true(kind->decode == NULL || kind->max_pixels_per_byte > 0);
    }
    assert_null(mwi_image_kind_of_source(MWI_TEXTURE_SOURCE_COUNT)->mime_type);
}

static void material_members_belong_to_their_extension(void **state) {
    (void)state;
    const char *glossiness = "KHR_materials_pbrSpecularGlossiness";
    assert_int_equal(mwi_parameter_rule_find("KHR_materials_specular", "specularFactor")->count, 1);
    assert_int_equal(mwi_parameter_rule_find(glossiness, "specularFactor")->count, 3);
    assert_null(mwi_parameter_rule_find(NULL, "specularFactor"));
    assert_int_equal(mwi_slot_rule_find(NULL, "occlusionTexture")->channels, MWI_READS_RED);
    assert_null(mwi_slot_rule_find("ACME_wobble", "occlusionTexture"));
    assert_false(mwi_extension_is_understood("ACME_wobble"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(warning_codes_are_sorted_and_have_meanings),
        TEST(image_kinds_have_their_texture_fields),
        TEST(every_image_kind_is_complete),
        TEST(material_members_belong_to_their_extension),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
