#include "formats/obj/library.h"

static mwi_mtl_dialect dialect_of_comment(mwi_word_reader *text) {
    const mwi_word first = mwi_word_next_on_line(text);
    if (mwi_word_is(first, "Blender")) {
        return mwi_word_is(mwi_word_next_on_line(text), "MTL") ? MWI_MTL_OLD_BLENDER
                                                               : MWI_MTL_BLENDER;
    }
    if (mwi_word_is(first, "Meshwright")) {
        return MWI_MTL_OURS;
    }
    static const char *const sketchup[] = {"SketchUp", "SketchUp,"};
    for (mwi_word word = first; word.length > 0; word = mwi_word_next_on_line(text)) {
        if (mwi_word_is_among(word, sketchup, MWI_COUNT(sketchup))) {
            return MWI_MTL_SKETCHUP;
        }
    }
    return MWI_MTL_PLAIN;
}

mwi_mtl_dialect mwi_mtl_dialect_of(mwi_word_reader text) {
    mwi_mtl_dialect dialect = MWI_MTL_PLAIN;
    while (dialect == MWI_MTL_PLAIN) {
        const mwi_word mark = mwi_word_next(&text);
        if (mark.length == 0 || mark.text[0] != '#') {
            break;
        }
        dialect = dialect_of_comment(&text);
    }
    return dialect;
}
