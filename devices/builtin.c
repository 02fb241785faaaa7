#include "devices/builtin.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "devices/mig.h"
#include "devices/table.h"
#include "model/device.h"

static void unpack(const struct km_table_row *row, struct km_device *device)
{
    *device = (struct km_device){0};
    for (const unsigned char *at = km_table_bytes + row->start; at < km_table_bytes + row->end;) {
        const struct km_device_key *key = &km_device_keys[*at++];
        const size_t size = key->type == KM_KEY_TEXT ? strlen((const char *)at) + 1 : key->size;
        memcpy((char *)device + key->offset, at, size);
        at += size;
    }
}

static const struct km_table_row *row_of(const char *id)
{
    for (size_t i = 0; i < km_table_count; i++)
        if (strcmp(km_table_rows[i].id, id) == 0)
            return &km_table_rows[i];
    return NULL;
}

const char *km_device_builtin(size_t index)
{
    return index < km_table_count ? km_table_rows[index].id : NULL;
}

/* An id has the first digits of its device's name: the "100" of "NVIDIA A100 80GB PCIe". */
bool km_builtin_next(const char *name, size_t *at, struct km_device *device)
{
    char digits[4] = "";
    name += strcspn(name, "0123456789");
    for (size_t i = 0; i < sizeof digits - 1 && isdigit((unsigned char)name[i]); i++)
        digits[i] = name[i];
    while (*at < km_table_count) {
        const struct km_table_row *row = &km_table_rows[(*at)++];
        if (strstr(row->id, digits)) {
            unpack(row, device);
            return true;
        }
    }
    return false;
}

bool km_catalogue_is_builtin(const char *id)
{
    struct km_mig_name name;
    return row_of(km_mig_split(id, &name) ? name.product : id) != NULL;
}

bool km_catalogue_architecture(int compute_capability, struct km_device *device)
{
    char id[16];
    snprintf(id, sizeof id, "sm_%d", compute_capability);
    const struct km_table_row *row = row_of(id);
    if (row)
        unpack(row, device);
    return row != NULL;
}

void km_device_take_architecture(struct km_device *device)
{
    struct km_device architecture;
    if (!km_catalogue_architecture(device->compute_capability, &architecture))
        return;
    *architecture.id = *architecture.source = *architecture.unconfirmed = *architecture.note = '\0';
    km_device_fill(device, &architecture);
}
