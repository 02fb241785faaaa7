/* A product takes as long as its FLOPs and then its bytes, each at the rate that can be reached. */
#include "model/prediction/product.h"

#include "model/prediction/parts.h"
#include "model/unknown.h"

/* The median of the catalogue's measured shares, for a GPU that has none. */
#define USUAL_SHARE 0.8

/* A GPU whose share is low for want of power reaches this much of the peak at a low clock. */
#define UNTHROTTLED_SHARE 0.9

/* Below this, a product's time depends on how its tiles happen to fit the GPU. */
#define SMALL_SECONDS 50e-6

/* The first and last tiles of a product keep single SMs busy, not the GPU, for about this long. */
#define RAMP_SECONDS 10e-6

double km_product_share(const struct km_device *device, enum km_precision precision)
{
    const double fp32 = km_positive(device->pace.fp32_product_share);
    const double tensor = km_positive(device->pace.tensor_product_share);
    const double own = precision > KM_TENSOR_FP64 ? tensor : fp32;
    const double other = precision > KM_TENSOR_FP64 ? fp32 : tensor;
    /* A low share comes from a power limit, which holds the other pipe back too. */
    return km_either(own, km_only_if(other < USUAL_SHARE, other));
}

enum km_precision km_product_precision(const struct km_demand *demand)
{
    enum km_precision most = demand->precision;
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++)
        if (demand->flops[p] > km_or_zero(demand->flops[most]))
            most = p;
    return most == KM_FP64 ? KM_TENSOR_FP64 : most; /* libraries use these where they exist */
}

static double attainable_flops(const struct km_site *site, enum km_precision precision)
{
    const struct km_device *device = site->device;
    const double per_cycle = km_flops_per_cycle(device, precision) * device->sm_count;
    const double share = km_product_share(device, precision);
    const bool slower = precision > KM_TENSOR_FP64 && device->tensor_hz > 0;
    const double rated_hz = km_positive(slower ? device->tensor_hz : device->sm_hz);
    if (!km_known(share))
        return USUAL_SHARE * per_cycle * site->sm_hz;
    return per_cycle * fmin(share * rated_hz, fmax(share, UNTHROTTLED_SHARE) * site->sm_hz);
}

static double width_of(const struct km_demand *demand, const struct km_site *from,
                       const struct km_site *to, double ratio)
{
    const enum km_precision precision = km_product_precision(demand);
    if (from->device == to->device)
        return 0.03 + 0.3 * fabs(log(ratio));
    const int unmeasured = !km_known(km_product_share(from->device, precision)) +
                           !km_known(km_product_share(to->device, precision));
    const bool small = demand->seconds * fmin(ratio, 1) < SMALL_SECONDS;
    return 0.2 + 0.1 * unmeasured + 0.15 * small;
}

/* It follows one SM's rate, but changes no more than the whole does, and no less than the clock. */
static double ramp_ratio(const struct km_site *from, const struct km_site *to,
                         enum km_precision precision, double whole)
{
    const double clock = from->sm_hz / to->sm_hz;
    const double sm = clock * km_flops_per_cycle(from->device, precision) /
                      km_flops_per_cycle(to->device, precision);
    return from->device == to->device ? whole
                                      : fmin(fmax(sm, fmin(whole, clock)), fmax(whole, clock));
}

void km_predict_product(const struct km_demand *demand, const struct km_site *from,
                        const struct km_site *to, struct km_forecast *forecast)
{
    const enum km_precision precision = km_product_precision(demand);
    const enum km_gpu_part pipe = precision <= KM_FP16 ? KM_PART_FP32 : KM_PART_TENSOR;
    const double by_flops = attainable_flops(from, precision) / attainable_flops(to, precision);
    const double by_bytes =
        km_either(km_dram_byte_seconds(to) / km_dram_byte_seconds(from), by_flops);
    double flops = 0;
    for (int p = 0; p < KM_PRECISIONS; p++)
        flops += km_or_zero(demand->flops[p]);
    const double computing = km_either(km_positive(flops / attainable_flops(from, precision)),
                                       km_positive(demand->share[pipe] * demand->seconds));
    const double moving = km_program_bytes(demand, from) * km_dram_byte_seconds(from);

    forecast->from.busy[pipe] = km_or_zero(computing);
    forecast->to.busy[pipe] = km_or_zero(computing * by_flops);
    forecast->from.busy[KM_PART_DRAM] = km_or_zero(moving);
    forecast->to.busy[KM_PART_DRAM] = km_or_zero(moving * by_bytes);

    /* With no measure of its work, a long one is most likely bound by FLOPs, but may not be. */
    const double guess = demand->seconds < SMALL_SECONDS ? 0.5 : 0.9;
    const double weight = km_either(computing / (computing + km_or_zero(moving)), guess);
    const double ratio = weight * by_flops + (1 - weight) * by_bytes;
    const double body = demand->seconds - forecast->from.floor;
    const double work = computing + km_or_zero(moving);
    const double ramp = work < body ? fmin(body - work, RAMP_SECONDS) : 0;
    forecast->seconds =
        forecast->to.floor + (body - ramp) * ratio + ramp * ramp_ratio(from, to, precision, ratio);
    km_set_interval(forecast, width_of(demand, from, to, ratio));
    if (!km_known(computing)) {
        km_reach(forecast, forecast->to.floor + body * by_flops);
        km_reach(forecast, forecast->to.floor + body * by_bytes);
    }
    /* A short one far below its roof may only be waiting, and a wait follows the clock. */
    if (body < SMALL_SECONDS && work < body / 2)
        km_reach(forecast,
                 forecast->to.floor + work * ratio + (body - work) * from->sm_hz / to->sm_hz);
}
