#include "formats/ncu/export/units.h"

#include <math.h>
#include <string.h>

#include "support/memory.h"

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static double nanoseconds_in(const char *text, size_t length)
{
    static const struct {
        const char *brief, *full;
        double nanoseconds;
    } times[] = {{"ns", "nsecond", 1},
                 {"us", "usecond", 1e3},
                 {"\xc2\xb5s", "\xce\xbcs", 1e3},
                 {"ms", "msecond", 1e6},
                 {"s", "second", 1e9}};
    for (size_t i = 0; i < KM_COUNT(times); i++)
        if (is_word(text, length, times[i].brief) || is_word(text, length, times[i].full))
            return times[i].nanoseconds;
    return NAN;
}

static double multiple_in(const char *text, size_t length)
{
    static const char prefixes[] = "KMGTP";
    static const char *const things[] = {
        "",     "%",      "byte",    "bytes",    "hz",      "Hz",    "cycle",
        "inst", "sector", "sectors", "request",  "thread",  "warp",  "block",
        "SM",   "pass",   "sample",  "register", "cluster", "issue", "branches"};
    const char *prefix = length > 1 ? strchr(prefixes, *text) : NULL;
    for (size_t i = 0; i < KM_COUNT(things); i++) {
        if (is_word(text, length, things[i]))
            return 1;
        if (prefix && is_word(text + 1, length - 1, things[i]))
            return exp10(3 * (double)(prefix - prefixes + 1));
    }
    return NAN;
}

double km_unit_scale(const char *unit)
{
    const size_t length = strcspn(unit, "/");
    const double above = fmin(nanoseconds_in(unit, length), multiple_in(unit, length));
    if (!unit[length])
        return above;
    const char *below = unit + length + 1;
    /* ncu scales a value by its prefix wherever that stands, as in "%/Kbyte". */
    return above *
           fmin(1e9 / nanoseconds_in(below, strlen(below)), multiple_in(below, strlen(below)));
}
