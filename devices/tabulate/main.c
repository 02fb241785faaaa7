/* tabulate OUTPUT.c FILE.ini...: turns device files into the table that devices/table.h declares.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devices/ini.h"
#include "devices/table.h"
#include "model/device.h"
#include "support/memory.h"

/* Returns how many bytes it wrote. */
static unsigned write_bytes(const struct km_device *device, FILE *out)
{
    size_t count = 0;
    for (const struct km_device_key *key = km_device_keys; key->name; key++) {
        if (!km_device_has(device, key))
            continue;
        const char *field = (const char *)device + key->offset;
        const size_t size = key->type == KM_KEY_TEXT ? strlen(field) + 1 : key->size;
        fprintf(out, "%td,", key - km_device_keys);
        for (size_t i = 0; i < size; i++)
            fprintf(out, "%d,", (unsigned char)field[i]);
        fputc('\n', out);
        count += 1 + size;
    }
    return (unsigned)count;
}

static bool read_device(const char *path, struct km_device *device, struct km_error *error)
{
    char base[sizeof device->id];
    if (!km_device_read(path, device, base, error))
        return false;
    if (*base || device->calibration.ceiling_count ||
        strlen(device->id) >= sizeof km_table_rows->id)
        return km_fail(error, "%s: a built-in device has no base, no ceiling and a short id", path);
    return km_device_check(device, error) || km_fail_at(error, "%s", path);
}

static bool write_table(char *const *paths, size_t count, FILE *out, struct km_error *error)
{
    char *rows = km_format("%s", "");
    unsigned end = 0;
    bool ok = true;
    fputs("#include \"devices/table.h\"\nconst unsigned char km_table_bytes[] = {\n", out);
    for (size_t i = 0; i < count; i++) {
        struct km_device device;
        if (!(ok = read_device(paths[i], &device, error)))
            break;
        const unsigned start = end;
        end += write_bytes(&device, out);
        char *more = km_format("%s{\"%s\", %u, %u},\n", rows, device.id, start, end);
        free(rows);
        rows = more;
    }
    fprintf(out, "};\nconst struct km_table_row km_table_rows[] = {\n%s};\n", rows);
    fprintf(out, "const size_t km_table_count = %zu;\n", count);
    free(rows);
    return ok;
}

int main(int count, char **words)
{
    struct km_error error = {KM_UNAVAILABLE, "cannot write the table of devices"};
    FILE *out = count > 2 ? fopen(words[1], "we") : NULL;
    const bool written = out && write_table(words + 2, (size_t)count - 2, out, &error);
    if (out && fclose(out) == 0 && written)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
