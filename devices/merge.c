#include "devices/merge.h"

#include <math.h>
#include <string.h>

#include "model/device.h"

bool km_figures_differ(double a, double b, double tolerance)
{
    return a > 0 && b > 0 && fabs(a - b) > tolerance * fmax(a, b);
}

void km_device_adopt(struct km_device *gpu, const struct km_device *device)
{
    struct km_device gaps = *device;
    if (gpu->integrated || device->integrated) {
        gpu->integrated = true;
        gpu->dram_hz = 0;
        gpu->bus_bits = device->bus_bits;
    }
    if (!km_figures_differ(gpu->bus_bits, device->bus_bits, 0.025) && device->bus_bits)
        gpu->bus_bits = device->bus_bits; /* drivers give one H100's bus in two ways */
    if (km_figures_differ(gpu->bus_bits, device->bus_bits, 0) ||
        km_figures_differ(gpu->dram_hz, device->dram_hz, 0.005))
        gaps.dram_bandwidth = 0;
    if (km_figures_differ(gpu->sm_count, device->sm_count, 0))
        gaps.cluster_groups = (struct km_list){0};
    km_device_fill(gpu, &gaps);
}

void km_device_keep_common(struct km_device *device, const struct km_device *other)
{
    for (const struct km_device_key *key = km_device_keys; key->name; key++)
        if (memcmp((char *)device + key->offset, (const char *)other + key->offset, key->size) != 0)
            memset((char *)device + key->offset, 0, key->size);
}
