#include "devices/match.h"

#include <stdlib.h>
#include <string.h>

#include "devices/catalogue.h"
#include "devices/mig.h"

static const char *hardware_contradiction(const struct km_device *gpu,
                                          const struct km_device *device)
{
    if (km_figures_differ(gpu->compute_capability, device->compute_capability, 0))
        return "compute capability";
    if (km_figures_differ(gpu->sm_count, device->sm_count, 0))
        return "SM count";
    if (!gpu->integrated && !device->integrated &&
        km_figures_differ(gpu->bus_bits, device->bus_bits, 0.025))
        return "bus width";
    return NULL;
}

/* Whether a built-in product has this name, and if so whether it also answers to the other. */
static bool is_catalogue_name(const char *name, const char *other, bool *same)
{
    struct km_device product;
    bool known = false;
    for (size_t at = 0; *name && km_builtin_next(name, &at, &product);)
        if (km_device_answers_to(&product, name)) {
            known = true;
            *same |= km_device_answers_to(&product, other);
        }
    return known;
}

/* Sets the product's own name, and an empty profile for a whole GPU. */
static struct km_mig_name split(const struct km_device *gpu)
{
    struct km_mig_name name;
    if (!km_mig_split(gpu->name, &name)) {
        memcpy(name.product, gpu->name, sizeof name.product);
        *name.profile = '\0';
    }
    return name;
}

const char *km_device_contradiction(const struct km_device *gpu, const struct km_device *device)
{
    const char *contradiction = hardware_contradiction(gpu, device);
    const struct km_mig_name ours = split(gpu);
    const struct km_mig_name theirs = split(device);
    bool same = km_same_name(ours.product, theirs.product);
    if (contradiction)
        return contradiction;
    if (!same && is_catalogue_name(ours.product, theirs.product, &same) &&
        is_catalogue_name(theirs.product, ours.product, &same) && !same)
        return "name";
    /* Some profilers give a slice the name of its whole GPU, but never the reverse. */
    return same && *ours.profile && strcmp(ours.profile, theirs.profile) != 0 ? "MIG profile"
                                                                              : NULL;
}

enum fit { UNFIT, POSSIBLE, CERTAIN };

/* Products that share a name differ in their memory clocks, or if integrated in their SM clocks. */
static enum fit fit_of(const struct km_device *gpu, const struct km_device *product)
{
    if (!km_device_answers_to(product, gpu->name) || hardware_contradiction(gpu, product) ||
        km_figures_differ(gpu->memory_bytes, product->memory_bytes, 0.2))
        return UNFIT;
    const double said = product->integrated ? gpu->sm_hz : gpu->dram_hz;
    const double listed = product->integrated ? product->sm_hz : product->dram_hz;
    if (product->shared_name && km_figures_differ(said, listed, 0.03))
        return UNFIT;
    const bool certain = product->shared_name ? said > 0 : !km_catalogue_is_builtin(product->id);
    return certain ? CERTAIN : POSSIBLE;
}

/* Where several products fit equally well, the GPU takes only what they have in common. */
static bool adopt_product(struct km_device *gpu, const struct km_devices *candidates)
{
    struct km_device match;
    enum fit best = UNFIT;
    bool enough = false;
    for (size_t i = 0; i < candidates->count; i++) {
        const struct km_device *product = &candidates->items[i];
        const enum fit fit = fit_of(gpu, product);
        if (!fit || fit < best)
            continue;
        enough = fit == best || fit == CERTAIN || !product->shared_name;
        if (fit > best)
            match = *product;
        else
            km_device_keep_common(&match, product);
        best = fit;
        if (fit == CERTAIN && !km_catalogue_is_builtin(product->id))
            break;
    }
    if (enough)
        km_device_adopt(gpu, &match);
    return enough;
}

static void adopt_slice(struct km_device *gpu, const struct km_mig_name *name)
{
    struct km_device product;
    for (size_t at = 0; km_builtin_next(name->product, &at, &product);) {
        if (!*product.mig_profiles || !km_device_answers_to(&product, name->product) ||
            km_figures_differ(gpu->compute_capability, product.compute_capability, 0))
            continue;
        /* Figures of the whole GPU under a slice's name are not the slice's. */
        gpu->bus_bits *= km_figures_differ(gpu->bus_bits, product.bus_bits, 0.025);
        km_device_take_architecture(&product);
        const int whole = product.sm_count;
        km_mig_slice(&product, name);
        gpu->sm_count *= gpu->sm_count != whole || !product.sm_count;
        km_device_adopt(gpu, &product);
        return;
    }
}

/* Neither drivers nor files of version 1 state the limits of tensor memory. */
static void complete_limits(struct km_device *gpu)
{
    struct km_device architecture;
    if (!gpu->limits.warps) {
        km_device_take_architecture(gpu);
    } else if (!gpu->limits.virtual_resources &&
               km_catalogue_architecture(gpu->compute_capability, &architecture)) {
        gpu->limits.tmem_columns = architecture.limits.tmem_columns;
        gpu->limits.virtual_resources = architecture.limits.virtual_resources;
    }
}

bool km_device_identify(struct km_device *gpu, struct km_error *error)
{
    struct km_devices candidates = {0};
    struct km_mig_name slice;
    const bool searched = !*gpu->name || km_catalogue_search(gpu->name, &candidates, error);
    if (searched && !adopt_product(gpu, &candidates) && km_mig_split(gpu->name, &slice))
        adopt_slice(gpu, &slice);
    free(candidates.items);
    complete_limits(gpu);
    return searched;
}
