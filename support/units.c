#include "support/units.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Showing */

/* Three significant digits, with no exponent in the usual range. */
static struct km_shown three_digits(double value, const char *prefix, const char *symbol)
{
    struct km_shown shown;
    const double size = fabs(value);
    const char *gap = *symbol ? " " : "";
    if (size != 0 && (size < 1e-4 || size >= 1e9)) {
        snprintf(shown.text, sizeof shown.text, "%.2e%s%s%s", value, gap, prefix, symbol);
        return shown;
    }
    const int decimals = size == 0 || size >= 99.95 ? 0 : 2 - (int)floor(log10(size * 1.0005));
    snprintf(shown.text, sizeof shown.text, "%.*f%s%s%s", decimals, value, gap, prefix, symbol);
    return shown;
}

static struct km_shown prefixed(double value, int lowest, int highest, const char *symbol)
{
    static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P"};
    const double power = value == 0 ? 0 : floor(log10(fabs(value) * 1.0005) / 3);
    const int step = (int)fmin(fmax(power, lowest), highest);
    return three_digits(value / pow(1000, step), prefixes[step + 3], symbol);
}

static struct km_shown exactly(double value, int decimals, const char *sign, const char *symbol)
{
    struct km_shown shown;
    const double scale = pow(10, decimals);
    snprintf(shown.text, sizeof shown.text, "%s%.15g%s", sign, round(value * scale) / scale + 0.0,
             symbol);
    return shown;
}

static struct km_shown capacity(double bytes)
{
    if (bytes >= 1 << 20 && fmod(bytes, 1 << 18) == 0)
        return exactly(bytes / (1 << 20), 2, "", " MiB");
    if (bytes >= 1024 && fmod(bytes, 1024) == 0)
        return exactly(bytes / 1024, 0, "", " KiB");
    return exactly(bytes, 0, "", " B");
}

struct km_shown km_show(double value, enum km_unit unit)
{
    if (!isfinite(value))
        return (struct km_shown){"-"};
    switch (unit) {
    case KM_UNIT_COUNT:
        return exactly(value, 0, "", "");
    case KM_UNIT_PERCENT:
        return value > 0 && value < 0.0005 ? (struct km_shown){"<0.1%"}
                                           : exactly(100 * value, 1, "", "%");
    case KM_UNIT_CHANGE:
        return exactly(100 * value, 1, value >= 0.0005 ? "+" : "", "%");
    case KM_UNIT_SECONDS:
        return prefixed(value, -3, 0, "s");
    case KM_UNIT_BYTES:
        return fabs(value) < 999.5 ? exactly(value, 0, "", " B") : prefixed(value, 0, 5, "B");
    case KM_UNIT_CAPACITY:
        return capacity(value);
    case KM_UNIT_FLOPS:
        return prefixed(value, 0, 5, "FLOP");
    case KM_UNIT_FLOP_RATE:
        return prefixed(value, 0, 4, "FLOP/s");
    case KM_UNIT_OP_RATE:
        return prefixed(value, 0, 4, "OP/s");
    case KM_UNIT_BANDWIDTH:
        return prefixed(value, 0, value < 1e13 ? 3 : 4, "B/s");
    case KM_UNIT_INTENSITY:
        return three_digits(value, "", "FLOP/B");
    case KM_UNIT_EXACT:
        return value == floor(value) ? km_show_exact(value)
                                     : exactly(value, 8 - (int)floor(log10(fabs(value))), "", "");
    case KM_UNIT_HERTZ:
        return exactly(value / 1e6, 0, "", " MHz");
    default:
        return three_digits(value, "", "");
    }
}

struct km_shown km_show_exact(double value)
{
    struct km_shown shown;
    if (fabs(value) < 1e15 && value == floor(value)) { /* far quicker, and the usual case */
        long long rest = llabs((long long)value);
        size_t end = 1 + (value < 0);
        for (long long shifted = rest; shifted >= 10; shifted /= 10)
            end++;
        shown.text[0] = '-';
        for (shown.text[end] = '\0'; end > (value < 0); rest /= 10)
            shown.text[--end] = (char)('0' + rest % 10);
        return shown;
    }
    snprintf(shown.text, sizeof shown.text, "%.15g", value);
    if (strtod(shown.text, NULL) != value)
        snprintf(shown.text, sizeof shown.text, "%.17g", value);
    return shown;
}

/* Parsing */

struct suffix {
    const char *text;
    double scale;
};

/* Nothing is counted in thousandths of a byte, so "mb" is "MB". */
static const struct suffix sizes[] = {{"", 1},        {"k", 1e3},     {"m", 1e6},   {"g", 1e9},
                                      {"t", 1e12},    {"p", 1e15},    {"ki", 1024}, {"mi", 0x1p20},
                                      {"gi", 0x1p30}, {"ti", 0x1p40}, {0}};
/* Nsight Compute's "Kbyte" is 1,000 bytes, and rounded, so it is not taken here. */
static const struct suffix capacities[] = {{"", 1},      {"byte", 1},   {"bytes", 1},   {"k", 1024},
                                           {"ki", 1024}, {"m", 0x1p20}, {"mi", 0x1p20}, {0}};
static const struct suffix times[] = {
    {"", 1},          {"m", 1e-3},     {"milli", 1e-3}, {"u", 1e-6},    {"\u00b5", 1e-6},
    {"\u03bc", 1e-6}, {"micro", 1e-6}, {"n", 1e-9},     {"nano", 1e-9}, {0}};
static const struct suffix percent[] = {{"", 0.01}, {0}};

static const struct notation {
    const struct suffix *prefixes;
    const char *symbols[6]; /* ends with NULL */
    const char *example;
} notations[] = {
    [KM_UNIT_PERCENT] = {percent, {"%"}, "a percentage such as 50"},
    [KM_UNIT_SECONDS] = {times,
                         {"s", "sec", "secs", "second", "seconds"},
                         "a time such as 1.18ms (ns, us, ms or s)"},
    [KM_UNIT_BYTES] = {sizes, {"B", "byte", "bytes"}, "a size such as 4096, 4.74M or 1Gi"},
    [KM_UNIT_CAPACITY] = {capacities, {"B"}, "bytes such as 49152 or 48K"},
    [KM_UNIT_FLOPS] = {sizes,
                       {"FLOP", "FLOPs", "OP", "OPs"},
                       "a count such as 268435456, 2.7e8 or 268M"},
};

/* Reads a leading decimal number. Returns what follows it, or NULL if there is none. */
static const char *leading_number(const char *text, double *value)
{
    char *end;
    const locale_t c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    *value = strtod_l(text, &end, c_locale);
    freelocale(c_locale);
    const bool decimal = strspn(text, " +-.0123456789eE") >= (size_t)(end - text);
    return end != text && decimal && isfinite(*value) ? end + strspn(end, " ") : NULL;
}

static bool expected(const char *text, const char *what, struct km_error *error)
{
    return km_fail(error, "\"%.60s\" is not %s%s", text, what,
                   strchr(text, ',') ? "; use a point for decimals and no thousands separator"
                                     : "");
}

bool km_parse_number(const char *text, double *value, struct km_error *error)
{
    const char *rest = leading_number(text, value);
    return (rest && !*rest) || expected(text, "a number", error);
}

bool km_parse_int(const char *text, int min, int max, int *value, struct km_error *error)
{
    double number;
    const char *rest = leading_number(text, &number);
    /* "65.536" may be a thousands separator, and then so may "1.000". */
    const char *point = strchr(text, '.');
    if (!rest || *rest || number != floor(number) || (point && strlen(point) == 4))
        return expected(text, "a whole number", error);
    if (number < min || number > max)
        return km_fail(error, "%.60s is out of range; use %d to %d", text, min, max);
    *value = (int)number;
    return true;
}

static bool is_symbol(const struct notation *notation, const char *text)
{
    const char *const *symbol = notation->symbols;
    while (*symbol && strcasecmp(text, *symbol) != 0)
        symbol++;
    return *symbol != NULL;
}

bool km_parse_quantity(const char *text, enum km_unit unit, double *value, struct km_error *error)
{
    const struct notation *notation = &notations[unit];
    double number;
    const char *rest = leading_number(text, &number);
    for (const struct suffix *prefix = notation->prefixes; rest && prefix->text; prefix++) {
        const size_t length = strlen(prefix->text);
        if (strncasecmp(rest, prefix->text, length) != 0 || number < 0)
            continue;
        /* "5m" could be minutes. */
        const bool bare = !rest[length] && (unit != KM_UNIT_SECONDS || length == 0);
        if (bare || is_symbol(notation, rest + length)) {
            *value = number * prefix->scale;
            return isfinite(*value) || expected(text, notation->example, error);
        }
    }
    return expected(text, notation->example, error);
}

bool km_parse_choice(const char *text, const char *const *choices, int *index,
                     struct km_error *error)
{
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(text, choices[i]) == 0) {
            *index = i;
            return true;
        }
    km_fail(error, "\"%s\" is not one of", text);
    for (int i = 0; choices[i]; i++)
        km_error_append(error, "%s %s", i ? "," : "", choices[i]);
    return false;
}
