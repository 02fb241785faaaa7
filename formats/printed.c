#include "formats/printed.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GROUPS = 12, LARGEST_EXPONENT = 99 };

/* The runs of digits in a number, and what stands before each. */
struct groups {
    int count;
    int lengths[MOST_GROUPS];
    char separators[MOST_GROUPS];
    double digits;
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Locales separate thousands with several spaces and apostrophes, in several encodings. */
static size_t separator_length(const char *text)
{
    size_t length = 0;
    while (text[length] & 0x80)
        length++;
    if (!length && *text && strchr("., '", *text))
        length = 1;
    return is_digit(text[length]) ? length : 0;
}

static const char *read_groups(const char *text, struct groups *groups)
{
    for (char separator = 0; groups->count < MOST_GROUPS;) {
        groups->separators[groups->count] = separator;
        for (; is_digit(*text); text++, groups->lengths[groups->count]++)
            groups->digits = 10 * groups->digits + (*text - '0');
        groups->count++;
        const size_t length = separator_length(text);
        if (!length)
            return text;
        separator = *text == '.' || *text == ',' ? *text : ' ';
        text += length;
    }
    return NULL;
}

/* Thousands are in threes, except that India has twos before the last three. */
static bool are_thousands(const struct groups *groups, int count)
{
    for (int i = 1; i < count; i++) {
        const bool indian =
            groups->lengths[i] == 2 && groups->separators[i] == ',' && i + 1 < count;
        if (groups->separators[i] != groups->separators[1] || (groups->lengths[i] != 3 && !indian))
            return false;
    }
    return count == 1 || (groups->lengths[0] >= 1 && groups->lengths[0] <= 3);
}

static const char *read_exponent(const char *text, int *exponent)
{
    char *end = NULL;
    const long value = tolower((unsigned char)*text) == 'e' ? strtol(text + 1, &end, 10) : 0;
    if (!end || end == text + 1 || value > LARGEST_EXPONENT || value < -LARGEST_EXPONENT)
        return text;
    *exponent = (int)value;
    return end;
}

static double power_of_ten(int exponent)
{
    static const double common[] = {1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1,
                                    1e1,  1e2,  1e3,  1e4,  1e5,  1e6};
    return abs(exponent) <= 6 ? common[exponent + 6] : exp10(exponent);
}

const char *km_printed_read(const char *text, struct km_printed *number)
{
    const double sign = *text == '-' ? -1 : 1;
    text += *text == '-' || *text == '+';
    struct groups groups = {0};
    const char *digits_end = read_groups(text, &groups);
    if (!digits_end || digits_end == text)
        return NULL;
    int exponent = 0;
    const char *end = read_exponent(digits_end, &exponent);

    const int last = groups.count - 1;
    const char separator = groups.separators[last];
    const bool is_mark = separator == '.' || separator == ',';
    const bool in_doubt =
        is_mark && last == 1 && end == digits_end && *text != '0' && are_thousands(&groups, 2);
    const bool has_fraction = is_mark && !in_doubt && groups.separators[last - 1] != separator;
    if (!are_thousands(&groups, groups.count - has_fraction))
        return NULL;
    const int decimals = has_fraction ? groups.lengths[last] : 0;
    /* Spreadsheets drop the zeros at the end of ncu's two decimals. */
    const int places = end == digits_end && decimals < 2 ? 2 : decimals;
    *number =
        (struct km_printed){sign * groups.digits / power_of_ten(decimals) * power_of_ten(exponent),
                            power_of_ten(exponent - places)};
    if (in_doubt)
        number->doubt = separator;
    else if (is_mark && !has_fraction)
        number->mark = separator == '.' ? ',' : '.';
    else if (is_mark && !(separator == '.' && decimals == 6)) /* ncu writes those in any locale */
        number->mark = separator;
    return isfinite(number->value) ? end : NULL;
}
