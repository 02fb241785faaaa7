#include "cli/option.h"

#include <string.h>

#include "support/units.h"

bool parse_switch(const struct option_spec *spec, const char *text, void *field,
                  struct km_error *error)
{
    (void)spec, (void)text, (void)error;
    *(bool *)field = true;
    return true;
}

bool parse_text(const struct option_spec *spec, const char *text, void *field,
                struct km_error *error)
{
    *(const char **)field = text;
    return *text || km_fail(error, "is empty; give it a %s", spec->argument);
}

bool parse_texts(const struct option_spec *spec, const char *text, void *field,
                 struct km_error *error)
{
    struct texts *texts = field;
    if (texts->count == MOST_REPEATS)
        return km_fail(error, "may be given at most %d times", MOST_REPEATS);
    return parse_text(spec, text, &texts->items[texts->count++], error);
}

bool parse_int(const struct option_spec *spec, const char *text, void *field,
               struct km_error *error)
{
    struct optional_int *number = field;
    number->given = true;
    return km_parse_int(text, spec->min, spec->max, &number->value, error);
}

bool parse_choice(const struct option_spec *spec, const char *text, void *field,
                  struct km_error *error)
{
    return km_parse_choice(text, spec->choices, field, error);
}

bool parse_percent(const struct option_spec *spec, const char *text, void *field,
                   struct km_error *error)
{
    struct optional_ratio *ratio = field;
    ratio->given = true;
    if (!km_parse_quantity(text, KM_UNIT_PERCENT, &ratio->value, error))
        return false;
    if (spec->max == 100 && ratio->value > 0 && ratio->value < 0.01 && !strchr(text, '%'))
        return km_fail(error, "is a percentage; write %g for that share, or %s%% if you mean it",
                       1e4 * ratio->value, text);
    return 100 * ratio->value <= spec->max ||
           km_fail(error, "%s is out of range; use 0 to %d", text, spec->max);
}
