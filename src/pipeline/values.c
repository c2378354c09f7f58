#include "pipeline/values.h"

#include "base/number.h"
#include "base/unicode.h"

#include <stdio.h>

int mwi_find_choice(const char *word, size_t length, const char *choices) {
    for (int index = 0;; index++) {
        const size_t size = strcspn(choices, "|,");
        if (size == length && mwi_equal_ignoring_case(word, choices, size)) {
            return index;
        }
        if (choices[size] == '\0') {
            return -1;
        }
        choices += size + 1;
    }
}

unsigned mwi_find_choices(const char *list, const char *choices) {
    for (unsigned found = 0;; list++) {
        const size_t length = strcspn(list, ",");
        const int index = mwi_find_choice(list, length, choices);
        if (index < 0) {
            return 0;
        }
        found |= 1U << index;
        list += length;
        if (*list == '\0') {
            return found;
        }
    }
}

bool mwi_parse_color(const char *text, uint8_t color[4]) {
    static const char *const named[] = {"00000000", "fff", "000", "808080", "808080"};
    const int name = mwi_find_choice(text, strlen(text), "transparent|white|black|grey|gray");
    text = name >= 0 ? named[name] : text + (*text == '#');
    const size_t length = strspn(text, "0123456789abcdefABCDEF");
    if (text[length] != '\0' || (length != 3 && length != 6 && length != 8)) {
        return false;
    }
    const size_t digits = length == 3 ? 1 : 2;
    color[3] = UINT8_MAX;
    for (size_t k = 0; k < length / digits; k++, text += digits) {
        color[k] = (uint8_t)(16 * mwi_hex_digit(text[0]) + mwi_hex_digit(text[digits - 1]));
    }
    return true;
}

const char *mwi_parse_leading_number(const char *text, double *number) {
    text += strspn(text, " ");
    const char *end = mwi_read_double(text, text + strlen(text), number);
    return end != NULL && isfinite(*number) ? end : NULL;
}

double mwi_parse_number(const char *text) {
    double number = 0;
    const char *end = mwi_parse_leading_number(text, &number);
    return end != NULL && *end == '\0' ? number : (double)NAN;
}

size_t mwi_parse_numbers(const char *text, double *numbers, size_t most) {
    static const char gaps[] = ", \t\n[]";
    size_t count = 0;
    for (text += strspn(text, gaps); *text != '\0'; text += strspn(text, gaps)) {
        text = count < most ? mwi_parse_leading_number(text, &numbers[count++]) : NULL;
        if (text == NULL) {
            return 0;
        }
    }
    return count;
}

mw_tolerance mwi_parse_tolerance(const char *text) {
    static const double divisors[] = {100, 1, 1, 100, 1000};
    double number = 0;
    const char *unit = mwi_parse_leading_number(text, &number);
    if (unit == NULL) {
        return (mw_tolerance){.amount = -1};
    }
    unit += strspn(unit, " ");
    const int found = mwi_find_choice(unit, strlen(unit), "%||m|cm|mm");
    return (mw_tolerance){found >= 0 ? number / divisors[found] : -1, found == 0};
}

double mwi_parse_length(const char *text) {
    static const double divisors[] = {1, 1, 100, 1000, 1 / 0.0254, 1 / 0.3048};
    double number = 0;
    const char *unit = mwi_parse_leading_number(text, &number);
    if (unit == NULL) {
        return (double)NAN;
    }
    unit += strspn(unit, " ");
    const int found = mwi_find_choice(unit, strlen(unit), "|m|cm|mm|in|ft");
    return found >= 0 ? number / divisors[found] : (double)NAN;
}

static bool is_whole_within(double number, double lowest, double highest) {
    return number >= lowest && number <= highest && number == floor(number);
}

bool mwi_parse_triangle_goal(const char *text, size_t length, mw_simplify_opts *goal) {
    double number = 0;
    const char *end = mwi_parse_leading_number(text, &number);
    if (end != NULL && *end == '%' && end + 1 == text + length) {
        goal->ratio = number / 100;
        return number >= 0 && number <= 100;
    }
    const bool is_count = end == text + length && is_whole_within(number, 0, 1e15);
    goal->triangles = is_count ? (size_t)fmin(number, (double)(SIZE_MAX / 2)) : 0;
    return is_count;
}

const char *mwi_needs_above_zero(const char *value) {
    return mwi_parse_number(value) > 0 ? NULL : "a number above 0";
}

const char *mwi_needs_distance(const char *value) {
    return mwi_parse_number(value) >= 0 ? NULL : "a distance from 0 up";
}

#define TOLERANCE_EXAMPLES "such as 0.001 or 1mm, or a share of the diagonal, such as 0.025%"

const char *mwi_needs_tolerance(const char *value) {
    return mwi_parse_tolerance(value).amount > 0 ? NULL : "a distance above 0, " TOLERANCE_EXAMPLES;
}

const char *mwi_needs_tolerance_or_zero(const char *value) {
    return mwi_parse_tolerance(value).amount >= 0 ? NULL
                                                  : "a distance from 0 up, " TOLERANCE_EXAMPLES;
}

static const char *wanted_by_type(const mw_option *option, const char *value) {
    const double number = mwi_parse_number(value);
    switch (option->type) {
    case MW_VALUE_NUMBER:
        return !isnan(number) ? NULL : "a number, such as 1.5";
    case MW_VALUE_AMOUNT:
        return number >= 0 ? NULL : "a number from 0 up, such as 0.001";
    case MW_VALUE_COUNT:
        return is_whole_within(number, 1, 1e9) ? NULL : "a whole number from 1 up";
    case MW_VALUE_CHOICE:
        return mwi_find_choice(value, strlen(value), option->form) >= 0 ? NULL : option->form;
    case MW_VALUE_CHOICES:
        return mwi_find_choices(value, option->form) != 0 ? NULL : option->form;
    default:
        return value[0] != '\0' ? NULL : "a value";
    }
}

bool mwi_value_is_sound(const mw_option *option, const char *value, mwi_value_fault *fault) {
    if (option->type == MW_VALUE_SWITCH) {
        *fault = (mwi_value_fault){"takes no value"};
        return value == NULL;
    }
    if (value == NULL) {
        snprintf(fault->text, sizeof fault->text, "needs %s after it", option->form);
        return option->optional;
    }
    const char *wanted = wanted_by_type(option, value);
    wanted = wanted == NULL && option->rule != NULL ? option->rule(value) : wanted;
    if (wanted != NULL) {
        snprintf(fault->text, sizeof fault->text, "%s %s, not \"%.200s\"",
                 wanted == option->form ? "takes" : "needs", wanted, value);
    }
    return wanted == NULL;
}

mw_status mw_option_check(const mw_option *option, const char *value, mw_error *err) {
    mwi_job job = {0};
    mwi_value_fault fault;
    if (!mwi_value_is_sound(option, value, &fault)) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "--%s %s", option->name, fault.text);
    }
    if (err != NULL) {
        *err = job.error;
    }
    return job.error.status;
}
