#include "devices/match.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "devices/catalogue.h"
#include "model/device.h"

/* False where either is unknown. */
static bool differ(double a, double b, double tolerance)
{
    return a > 0 && b > 0 && fabs(a - b) > tolerance * fmax(a, b);
}

void km_device_take_architecture(struct km_device *device)
{
    struct km_device architecture;
    if (!km_catalogue_architecture(device->compute_capability, &architecture))
        return;
    *architecture.id = *architecture.source = *architecture.unconfirmed = *architecture.note = '\0';
    km_device_fill(device, &architecture);
}

void km_device_adopt(struct km_device *gpu, const struct km_device *device)
{
    struct km_device gaps = *device;
    if (gpu->integrated || device->integrated) {
        gpu->integrated = true;
        gpu->dram_hz = 0;
        gpu->bus_bits = device->bus_bits;
    }
    if (!differ(gpu->bus_bits, device->bus_bits, 0.025) && device->bus_bits)
        gpu->bus_bits = device->bus_bits; /* drivers give one H100's bus in two ways */
    if (differ(gpu->bus_bits, device->bus_bits, 0) || differ(gpu->dram_hz, device->dram_hz, 0.005))
        gaps.dram_bandwidth = 0;
    if (differ(gpu->sm_count, device->sm_count, 0))
        gaps.cluster_groups = (struct km_list){0};
    km_device_fill(gpu, &gaps);
}

static const char *hardware_contradiction(const struct km_device *gpu,
                                          const struct km_device *device)
{
    if (differ(gpu->compute_capability, device->compute_capability, 0))
        return "compute capability";
    if (differ(gpu->sm_count, device->sm_count, 0))
        return "SM count";
    if (!gpu->integrated && !device->integrated && differ(gpu->bus_bits, device->bus_bits, 0.025))
        return "bus width";
    return NULL;
}

/* Whether a built-in product has this name, and if so whether it also answers to the other. */
static bool is_catalogue_name(const char *name, const char *other, bool *same)
{
    struct km_devices candidates = {0};
    struct km_error ignored;
    bool known = false;
    km_catalogue_candidates(name, &candidates, &ignored);
    for (size_t i = 0; i < candidates.count; i++) {
        const struct km_device *product = &candidates.items[i];
        if (km_catalogue_is_builtin(product->id) && km_device_answers_to(product, name)) {
            known = true;
            *same |= km_device_answers_to(product, other);
        }
    }
    free(candidates.items);
    return known;
}

const char *km_device_contradiction(const struct km_device *gpu, const struct km_device *device)
{
    const char *contradiction = hardware_contradiction(gpu, device);
    bool same = km_same_name(gpu->name, device->name);
    if (!contradiction && !same && is_catalogue_name(gpu->name, device->name, &same) &&
        is_catalogue_name(device->name, gpu->name, &same) && !same)
        return "name";
    return contradiction;
}

/* One name can cover products of different memories, and integrated ones of different clocks. */
static bool is_exactly(const struct km_device *gpu, const struct km_device *product)
{
    if (!km_device_answers_to(product, gpu->name) || hardware_contradiction(gpu, product) ||
        differ(gpu->memory_bytes, product->memory_bytes, 0.2))
        return false;
    if (!product->shared_name)
        return true;
    return product->integrated ? gpu->sm_hz > 0 && !differ(gpu->sm_hz, product->sm_hz, 0.03)
                               : gpu->dram_hz > 0 && !differ(gpu->dram_hz, product->dram_hz, 0.03);
}

bool km_device_identify(struct km_device *gpu, struct km_error *error)
{
    struct km_devices candidates = {0};
    const bool searched = km_catalogue_candidates(gpu->name, &candidates, error);
    for (size_t i = 0; searched && i < candidates.count; i++)
        if (is_exactly(gpu, &candidates.items[i])) {
            km_device_adopt(gpu, &candidates.items[i]);
            break;
        }
    free(candidates.items);
    struct km_device architecture;
    if (!gpu->limits.warps) {
        km_device_take_architecture(gpu);
    } else if (!gpu->limits.virtual_resources &&
               km_catalogue_architecture(gpu->compute_capability, &architecture)) {
        /* Neither drivers nor files of version 1 state these two. */
        gpu->limits.tmem_columns = architecture.limits.tmem_columns;
        gpu->limits.virtual_resources = architecture.limits.virtual_resources;
    }
    return searched;
}
