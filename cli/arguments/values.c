/* Values of options that are more than one number. */
#include "arguments/arguments.h"

#include "run/messages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int cli_find_word(const char *word, size_t length, const char *choices) {
    for (int index = 0;; index++) {
        const size_t size = strcspn(choices, "|");
        if (size == length && strncasecmp(word, choices, size) == 0) {
            return index;
        }
        if (choices[size] == '\0') {
            return -1;
        }
        choices += size + 1;
    }
}

int cli_choice(cli_run *run, const cli_setting *setting) {
    if (setting == NULL) {
        return 0;
    }
    const char *choices = setting->option->value_name;
    const int index = cli_find_word(setting->text, strlen(setting->text), choices);
    if (index < 0) {
        cli_misuse(run, "--%s takes %s, not \"%s\"", setting->option->name, choices, setting->text);
    }
    return index;
}

bool cli_read_triangle_goal(const char *text, size_t length, mw_simplify_opts *opts) {
    char *end = NULL;
    const double number = strtod(text, &end);
    if (end > text && *end == '%' && end + 1 == text + length) {
        opts->ratio = number / 100;
        return number >= 0 && number <= 100;
    }
    const bool whole = number >= 0 && number <= 1e15 && number == floor(number);
    opts->triangles = whole ? (size_t)number : 0;
    return whole && end > text && end == text + length;
}

bool cli_read_tolerance(cli_run *run, const char *name, bool may_be_zero, mw_tolerance *tolerance) {
    static const double divisors[] = {100, 1, 1, 100, 1000};
    const char *text = cli_text(run, name);
    if (text == NULL) {
        return true;
    }
    char *end = NULL;
    const double number = strtod(text, &end);
    const char *unit = end + strspn(end, " ");
    const int found = end > text ? cli_find_word(unit, strlen(unit), "%||m|cm|mm") : -1;
    const double amount = found >= 0 && isfinite(number) ? number / divisors[found] : -1;
    if (amount < 0 || (amount == 0 && !may_be_zero)) {
        cli_misuse(run,
                   "--%s needs a distance %s, such as 0.001 or 1mm, or a share of the diagonal, "
                   "such as 0.025%%, not \"%s\"",
                   name, may_be_zero ? "from 0 up" : "above 0", text);
        return false;
    }
    *tolerance = (mw_tolerance){amount, *unit == '%'};
    return true;
}

/* Returns how many there are, or 0 if there is anything else or over 16. */
static size_t read_list(const char *text, double numbers[16]) {
    static const char gaps[] = ", \t\n[]";
    size_t count = 0;
    for (text += strspn(text, gaps); *text != '\0'; text += strspn(text, gaps)) {
        char *end = NULL;
        const double number = strtod(text, &end);
        if (end == text || count == 16 || !isfinite(number)) {
            return 0;
        }
        numbers[count++] = number;
        text = end;
    }
    return count;
}

/* Rodrigues' formula, exact for quarter turns. */
static bool make_turn(const double *given, double *matrix) {
    const double length = sqrt(given[0] * given[0] + given[1] * given[1] + given[2] * given[2]);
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

static bool read_named_matrix(const char *text, double *matrix) {
    const size_t length = strcspn(text, ":");
    double numbers[16];
    const size_t count = read_list(text + length + 1, numbers);
    const int form = cli_find_word(text, length, "scale|move|turn");
    for (size_t i = 0; i < 16; i++) {
        matrix[i] = i % 5 == 0;
    }
    if (form == 2) {
        return count == 4 && make_turn(numbers, matrix);
    }
    const bool sound = form >= 0 && (count == 3 || (form == 0 && count == 1));
    for (size_t axis = 0; sound && axis < 3; axis++) {
        matrix[form == 0 ? 5 * axis : 12 + axis] = numbers[axis % count];
    }
    return sound;
}

int cli_read_matrix(cli_run *run, const cli_setting *setting, double matrix[16]) {
    const char *name = setting->option->name;
    if (strchr(setting->text, ':') != NULL ? !read_named_matrix(setting->text, matrix)
                                           : read_list(setting->text, matrix) != 16) {
        return cli_misuse(run,
                          "--%s needs 16 numbers, scale:X,Y,Z, move:X,Y,Z or turn:X,Y,Z,DEGREES, "
                          "not \"%s\"",
                          name, setting->text);
    }
    if (matrix[3] != 0 || matrix[7] != 0 || matrix[11] != 0 || matrix[15] != 1) {
        return cli_misuse(
            run, "--%s goes by columns: numbers 4, 8 and 12 must be 0, and 16 must be 1", name);
    }
    return CLI_SUCCESS;
}
