#include "devices/write.h"

#include <string.h>

#include "model/device.h"
#include "support/output.h"

static void write_text(const char *text, FILE *stream)
{
    const char *quote = strchr(text, '"') ? "'" : "\"";
    const bool plain = !strpbrk(text, ";#") && !strchr("\"' ", *text);
    fprintf(stream, "%s%s%s", plain ? "" : quote, text, plain ? "" : quote);
}

static void write_value(const struct km_device *device, const struct km_device_key *key,
                        FILE *stream)
{
    const void *field = (const char *)device + key->offset;
    const struct km_list *list = field;
    switch (key->type) {
    case KM_KEY_TEXT:
        write_text(field, stream);
        break;
    case KM_KEY_CAPABILITY:
        fprintf(stream, "%d.%d", *(const int *)field / 10, *(const int *)field % 10);
        break;
    case KM_KEY_INT:
        fprintf(stream, "%d", *(const int *)field);
        break;
    case KM_KEY_NUMBER:
        fprintf(stream, "%.9g", *(const double *)field / key->scale);
        break;
    case KM_KEY_FLAG:
        fputs("yes", stream);
        break;
    case KM_KEY_LIST:
        for (int i = 0; i < list->count; i++)
            fprintf(stream, "%s%d", i ? " " : "", list->values[i]);
    }
}

static void write_ceiling(const struct km_ceiling *ceiling, int number, FILE *stream)
{
    fprintf(stream, "\n[ceiling %d]\nname = ", number);
    write_text(ceiling->name, stream);
    fprintf(stream, "\nof = %s\nvalue = %.6g ; %s\n", ceiling->of, ceiling->value / 1e9,
            km_level_find(ceiling->of) < 0 ? "GFLOP/s" : "GB/s");
    if (ceiling->low > 0 && ceiling->high > 0)
        fprintf(stream, "low = %.6g\nhigh = %.6g\n", ceiling->low / 1e9, ceiling->high / 1e9);
}

void km_device_write(const struct km_device *device, FILE *stream)
{
    const char *section = NULL;
    for (const struct km_device_key *key = km_device_keys; key->name; key++) {
        /* A file's id is its name, so that a copy does not pass for the original. */
        if (!km_device_has(device, key) || key->offset == offsetof(struct km_device, id))
            continue;
        if (!section || strcmp(section, key->section) != 0)
            fprintf(stream, "%s[%s]\n", section ? "\n" : "", key->section);
        section = key->section;
        fprintf(stream, "%s = ", key->name);
        write_value(device, key, stream);
        fputc('\n', stream);
    }
    for (int i = 0; i < device->calibration.ceiling_count; i++)
        write_ceiling(&device->calibration.ceilings[i], i + 1, stream);
}

bool km_device_save(const char *path, const struct km_device *device, bool replace,
                    struct km_error *error)
{
    struct km_output output;
    if (!km_output_open(&output, path, error))
        return false;
    km_device_write(device, output.stream);
    return km_output_commit(&output, replace, error);
}
