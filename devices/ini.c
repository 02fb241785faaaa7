#include "devices/ini.h"

#include <limits.h>
#include <string.h>

#include "model/device.h"
#include "support/ini.h"
#include "support/memory.h"
#include "support/text.h"
#include "support/units.h"

/* Values */

static bool parse_list(const struct km_device_key *key, const char *text, struct km_list *list,
                       struct km_error *error)
{
    char copy[KM_INI_LONGEST_LINE + 1];
    snprintf(copy, sizeof copy, "%s", text);
    char *rest;
    for (char *item = strtok_r(copy, ", \t", &rest); item; item = strtok_r(NULL, ", \t", &rest)) {
        if (list->count == (int)KM_COUNT(list->values))
            return km_fail(error, "has more than %d values", list->count);
        if (!km_parse_int(item, (int)key->min, (int)key->max, &list->values[list->count++], error))
            return false;
    }
    return true;
}

static bool parse_number(const char *text, double min, double max, double scale, double *value,
                         struct km_error *error)
{
    if (!km_parse_number(text, value, error))
        return false;
    if (*value < min || *value > max)
        return km_fail(error, "%s is out of range; use %g to %g, in the unit that the key names",
                       text, min, max);
    *value *= scale;
    return true;
}

static bool parse_flag(const char *text, bool *flag, struct km_error *error)
{
    static const char *const words[] = {"no", "yes", "false", "true", "0", "1"};
    for (size_t i = 0; i < KM_COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    return km_fail(error, "\"%s\" is neither yes nor no", text);
}

static bool parse_text(const char *text, char *field, size_t capacity, struct km_error *error)
{
    km_text_copy(field, capacity, text);
    return strlen(text) < capacity || km_fail(error, "is longer than %zu bytes", capacity - 1);
}

static bool parse_value(const struct km_device_key *key, const char *text, struct km_device *device,
                        struct km_error *error)
{
    void *field = (char *)device + key->offset;
    switch (key->type) {
    case KM_KEY_TEXT:
        return parse_text(text, field, key->size, error);
    case KM_KEY_CAPABILITY:
        *(int *)field = km_capability_parse(text);
        return *(int *)field ||
               km_fail(error, "\"%s\" is not a compute capability such as 8.6", text);
    case KM_KEY_INT:
        return km_parse_int(text, (int)key->min, (int)key->max, field, error);
    case KM_KEY_NUMBER:
        return parse_number(text, key->min, key->max, key->scale, field, error);
    case KM_KEY_FLAG:
        return parse_flag(text, field, error);
    default:
        return parse_list(key, text, field, error);
    }
}

/* Keys */

static bool unknown_key(const struct km_ini_entry *entry, struct km_error *error)
{
    const struct km_device_key *nearest = km_device_keys;
    int least = INT_MAX;
    for (const struct km_device_key *key = km_device_keys; key->name; key++) {
        const int distance = 2 * km_text_distance(entry->name, key->name) +
                             (strcmp(entry->section, key->section) != 0);
        if (distance < least) {
            nearest = key;
            least = distance;
        }
    }
    if (!*entry->section)
        return km_fail(error, "stands before any section; put [%s] above it", nearest->section);
    return km_fail(error, "is not a key of [%s]; did you mean %s in [%s]?", entry->section,
                   nearest->name, nearest->section);
}

static bool set_ceiling(const struct km_ini_entry *entry, struct km_ceiling *ceiling,
                        struct km_error *error)
{
    const struct {
        const char *name;
        double *field;
    } numbers[] = {{"value", &ceiling->value}, {"low", &ceiling->low}, {"high", &ceiling->high}};
    for (size_t i = 0; i < KM_COUNT(numbers); i++)
        if (strcmp(entry->name, numbers[i].name) == 0)
            return parse_number(entry->value, 1e-3, 1e9, 1e9, numbers[i].field, error);
    if (strcmp(entry->name, "name") == 0)
        return parse_text(entry->value, ceiling->name, sizeof ceiling->name, error);
    if (strcmp(entry->name, "of") != 0)
        return km_fail(error, "is not a key of a ceiling; use name, of, value, low or high");
    const int precision = km_precision_find(entry->value);
    const int level = km_level_find(entry->value);
    if (precision < 0 && level < 0)
        return km_fail(error, "\"%s\" is not a precision such as fp32 or a level such as dram",
                       entry->value);
    return parse_text(precision < 0 ? km_level_name((enum km_level)level)
                                    : km_precision_name((enum km_precision)precision),
                      ceiling->of, sizeof ceiling->of, error);
}

/* The ceiling of the last entry's section. Each section whose name starts with "ceiling" is one. */
static struct km_ceiling *ceiling_of(const struct km_ini_entry *entries, size_t last, int *numbers,
                                     struct km_calibration *calibration)
{
    size_t first = 0;
    while (strcmp(entries[first].section, entries[last].section) != 0)
        first++;
    if (first == last && calibration->ceiling_count == (int)KM_COUNT(calibration->ceilings))
        return NULL;
    numbers[last] = first == last ? calibration->ceiling_count++ : numbers[first];
    return &calibration->ceilings[numbers[last]];
}

static bool set(const struct km_ini_entry *entries, size_t last, int *ceiling_numbers,
                struct km_device *device, char *base, struct km_error *error)
{
    const struct km_ini_entry *entry = &entries[last];
    if (km_text_starts(entry->section, "ceiling")) {
        struct km_ceiling *ceiling =
            ceiling_of(entries, last, ceiling_numbers, &device->calibration);
        return ceiling ? set_ceiling(entry, ceiling, error)
                       : km_fail(error, "a device has at most %d ceilings",
                                 device->calibration.ceiling_count);
    }
    if (strcmp(entry->section, "device") == 0 && strcmp(entry->name, "base") == 0)
        return parse_text(entry->value, base, sizeof device->id, error);
    for (const struct km_device_key *key = km_device_keys; key->name; key++)
        if (strcmp(entry->name, key->name) == 0 && strcmp(entry->section, key->section) == 0)
            return parse_value(key, entry->value, device, error);
    return unknown_key(entry, error);
}

bool km_device_read(const char *path, struct km_device *device, char *base, struct km_error *error)
{
    struct km_ini ini;
    int ceiling_numbers[KM_INI_MOST_ENTRIES] = {0};
    *device = (struct km_device){0};
    *base = '\0';
    bool ok = km_ini_read(path, &ini, error);
    for (size_t i = 0; ok && i < ini.count; i++)
        ok = set(ini.entries, i, ceiling_numbers, device, base, error) ||
             km_fail_at(error, "%s: line %d: %s", path, ini.entries[i].line, ini.entries[i].name);
    km_ini_free(&ini);
    if (!*device->id) {
        km_text_copy(device->id, sizeof device->id, basename(path));
        if (km_text_ends(device->id, ".ini"))
            *strrchr(device->id, '.') = '\0';
    }
    return ok;
}
