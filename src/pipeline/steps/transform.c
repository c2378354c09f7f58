#include "pipeline/steps/transform.h"
#include "math/quat.h"
#include "pipeline/step.h"

/* Rodrigues' formula, exact for quarter turns. */
static bool make_rotation(const double *given, double *matrix) {
    const double length = mwi_length(mwi_vec3_load(given));
    const double axis[3] = {given[0] / length, given[1] / length, given[2] / length};
    const double degrees = fmod(given[3], 360);
    const bool square = fmod(degrees, 90) == 0;
    const double sine = square ? round(sin(degrees * M_PI / 180)) : sin(degrees * M_PI / 180);
    const double cosine = square ? round(cos(degrees * M_PI / 180)) : cos(degrees * M_PI / 180);
    for (size_t column = 0; column < 3; column++) {
        const size_t next = (column + 1) % 3;
        const size_t last = (column + 2) % 3;
        const double along = (1 - cosine) * axis[column];
        matrix[4 * column + column] = along * axis[column] + cosine;
        matrix[4 * column + next] = along * axis[next] + sine * axis[last];
        matrix[4 * column + last] = along * axis[last] - sine * axis[next];
    }
    return length > 0;
}

bool mwi_parse_matrix(const char *text, double matrix[16]) {
    enum {
        SCALE,
        TRANSLATE,
        ROTATE
    };
    const size_t length = strcspn(text, ":");
    if (text[length] == '\0') {
        return mwi_parse_numbers(text, matrix, 16) == 16;
    }
    double numbers[4];
    const size_t count = mwi_parse_numbers(text + length + 1, numbers, MWI_COUNT(numbers));
    const int form = mwi_find_choice(text, length, "scale|move|turn");
    for (size_t i = 0; i < 16; i++) {
        matrix[i] = i % 5 == 0;
    }
    if (form == ROTATE) {
        return count == 4 && make_rotation(numbers, matrix);
    }
    const bool sound = form >= 0 && (count == 3 || (form == SCALE && count == 1));
    for (size_t axis = 0; sound && axis < 3; axis++) {
        matrix[form == TRANSLATE ? 12 + axis : 5 * axis] = numbers[axis % count];
    }
    return sound;
}

static const char *needs_matrix(const char *value) {
    double matrix[16];
    if (!mwi_parse_matrix(value, matrix)) {
        return "16 numbers, scale:X,Y,Z, move:X,Y,Z or turn:X,Y,Z,DEGREES";
    }
    const bool affine = matrix[3] == 0 && matrix[7] == 0 && matrix[11] == 0 && matrix[15] == 1;
    return affine ? NULL
                  : "a matrix by columns, whose numbers 4, 8 and 12 are 0 and whose last is 1";
}

static bool transform(mwi_step_call *call) {
    double matrix[16];
    mwi_parse_matrix(mwi_given_text(call, "matrix"), matrix);
    bool changed = false;
    mw_scene_transform(call->scene, matrix, &changed, call->err);
    return mwi_step_report_change(call, changed);
}

const mwi_step mwi_step_transform = {
    .about = {"transform", MW_STEP_FLAG,
              "apply 16 numbers (by columns), scale:X,Y,Z, move:X,Y,Z or turn:X,Y,Z,DEGREES",
              "changed"},
    .options = {(const mw_option[]){
        {"matrix", MW_VALUE_TEXT, "M", "the matrix, in one of those forms", .rule = needs_matrix},
        {0},
    }},
    .run = transform,
};
