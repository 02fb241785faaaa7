#include "devices/mig.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Memory, with its bandwidth and its L2, is shared out in eighths. */
enum { MEMORY_SLICES = 8 };

static const char separators[] = " -_./:";

/* Reads "3g." for the letter g, and moves past it. 0 if it is not there. */
static int count_of(const char **text, char letter)
{
    const char *at = *text;
    if (!isdigit((unsigned char)at[0]) || tolower((unsigned char)at[1]) != letter || !at[2] ||
        !strchr(separators, at[2]))
        return 0;
    *text += 3;
    return *at - '0';
}

/* What may follow, such as "+me" for media engines, changes nothing that kmodel models. */
static bool parse_profile(const char *text, struct km_mig_name *parts)
{
    const int own = count_of(&text, 'c');
    parts->slices = count_of(&text, 'g');
    parts->own_slices = own ? own : parts->slices;
    const size_t digits = strspn(text, "0123456789");
    if (!parts->slices || digits < 1 || digits > 3 || strncasecmp(text + digits, "gb", 2) != 0)
        return false;
    parts->gigabytes = (int)strtol(text, NULL, 10);
    snprintf(parts->profile, sizeof parts->profile, "%cg.%.*sgb", '0' + parts->slices, (int)digits,
             text);
    return parts->own_slices <= parts->slices;
}

bool km_mig_split(const char *name, struct km_mig_name *parts)
{
    const char *end = strpbrk(name, separators);
    while (end && !parse_profile(end + 1, parts))
        end = strpbrk(end + 1, separators);
    if (!end)
        return false;
    if (end - name > 4 && strncasecmp(end - 3, "mig", 3) == 0)
        end -= 4;
    snprintf(parts->product, sizeof parts->product, "%.*s", (int)(end - name), name);
    return true;
}

bool km_mig_offered(const struct km_device *product, const struct km_mig_name *name)
{
    return strstr(product->mig_profiles, name->profile) != NULL;
}

static void append(char *text, size_t capacity, const char *between, const struct km_mig_name *name)
{
    const size_t length = strlen(text);
    const char instance[] = {(char)('0' + name->own_slices), 'c', '.', '\0'};
    snprintf(text + length, capacity - length, "%s%s%s", between,
             name->own_slices < name->slices ? instance : "", name->profile);
}

void km_mig_slice(struct km_device *device, const struct km_mig_name *name)
{
    const double eighths = round(MEMORY_SLICES * name->gigabytes * 0x1p30 / device->memory_bytes);
    const double share = fmin(eighths / MEMORY_SLICES, 1);
    const char *listed = strstr(device->mig_profiles, name->profile);
    const char *sms =
        listed && name->own_slices == name->slices ? listed + strlen(name->profile) : "";
    device->sm_count =
        *sms == ':' ? (int)fmin(fmax(strtod(sms + 1, NULL), 0), device->sm_count) : 0;
    device->bus_bits = (int)(device->bus_bits * share);
    device->dram_bandwidth *= share;
    device->memory_bytes *= share;
    /* Whether one slice with twice the memory has twice the L2 differs between products. */
    device->l2_bytes *= name->slices == 1 && listed != device->mig_profiles ? 0 : share;
    device->cluster_groups = (struct km_list){0};
    device->calibration = (struct km_calibration){0};
    *device->aliases = *device->mig_profiles = '\0';
    append(device->id, sizeof device->id, "-", name);
    append(device->name, sizeof device->name, " MIG ", name);
}
