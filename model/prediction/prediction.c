/* time = the launch floor + the 4-norm of the parts' busy times and of a wait that none explains.
 */
#include "model/prediction/prediction.h"

#include "model/prediction/parts.h"
#include "model/prediction/product.h"
#include "model/roofline/roofline.h"
#include "model/unknown.h"
#include "support/memory.h"

/* However short a launch, this much of it is work and not the floor. */
#define LEAST_BODY 0.05

/* The share of its time that a kernel is taken to keep DRAM busy, if no bytes are known. */
#define USUAL_DRAM_SHARE 0.55

/* The logarithm of the interval's factor is the sum of these weights times their measures. */
static const struct {
    double always, architecture, old_sm, doubt, distance, hidden_wait, cache;
} weights = {0.035, 0.08, 0.2, 0.2, 0.11, 0.15, 0.25};

/* The ratios of the target's time to the measured one, by what the wait may really be. */
struct ratios {
    double clock, rate, rounds, dram, fp64, busiest;
};

static enum km_basis basis_of(const struct km_demand *demand, const struct km_site *from,
                              const struct km_site *to)
{
    const bool units = km_known(demand->instructions) || km_known(demand->share[KM_PART_ISSUE]) ||
                       km_known(demand->sm_share);
    if (demand->product && !(units && from->device == to->device))
        return KM_BY_PRODUCT;
    if (units)
        return KM_BY_UNITS;
    bool work = km_known(demand->dram_bytes);
    for (int p = 0; p < KM_PRECISIONS; p++)
        work |= demand->flops[p] > 0;
    return work ? KM_BY_WORK : KM_BY_TIME;
}

static int lacking_precision(const struct km_demand *demand, const struct km_device *device)
{
    if (demand->product && km_flops_per_cycle(device, km_product_precision(demand)) == 0)
        return (int)km_product_precision(demand);
    for (enum km_precision p = KM_TENSOR_FP64; p < KM_PRECISIONS && !demand->product; p++)
        if (demand->flops[p] > 0 && device->flops_per_cycle[p] == 0)
            return (int)p;
    return KM_UNKNOWN;
}

static double fourth(double x)
{
    return x * x * x * x;
}

/* Of the SM's pipes from `first` on. */
static double busiest_pipe(const struct km_breakdown *side, int first)
{
    double most = 0;
    for (int part = first; part < KM_PART_DRAM; part++)
        most = fmax(most, side->busy[part]);
    return most;
}

/* An SM's pipes are fed by the same instructions, so only the busiest of them counts. */
static double sum_of_fourths(const struct km_breakdown *side)
{
    double sum = fourth(busiest_pipe(side, KM_PART_FP64));
    for (int part = KM_PART_DRAM; part < KM_GPU_PARTS; part++)
        sum += fourth(side->busy[part]);
    return sum;
}

/* The target's time, if the wait changes by `ratio`. It is the measured one if nothing changes. */
static double time_if(const struct km_forecast *forecast, double ratio)
{
    const double fourths = sum_of_fourths(&forecast->to) + fourth(ratio * forecast->from.wait);
    return forecast->to.floor + sqrt(sqrt(fourths));
}

static void shorten(struct km_forecast *forecast, int part, double excess)
{
    forecast->from.busy[part] /= fmax(excess, 1);
    forecast->to.busy[part] /= fmax(excess, 1);
}

static bool fits_l2(const struct km_demand *demand, const struct km_site *site)
{
    return demand->least_bytes && demand->dram_bytes <= site->device->l2_bytes;
}

static void take_apart(const struct km_demand *demand, const struct km_site *from,
                       const struct km_site *to, double body, struct km_forecast *forecast)
{
    /* Bytes that moved faster than DRAM can move them were in L2, and stay there if they fit. */
    const bool cached =
        fits_l2(demand, from) && demand->dram_bytes * km_dram_byte_seconds(from) > body;
    km_find_busy_times(demand, from, from, cached, &forecast->from);
    km_find_busy_times(demand, from, to, cached && fits_l2(demand, to), &forecast->to);
    /* Neither one part nor all together can have taken longer than the launch did. */
    for (int part = 0; part < KM_GPU_PARTS; part++)
        shorten(forecast, part, forecast->from.busy[part] / body);
    const double excess = sqrt(sqrt(sum_of_fourths(&forecast->from))) / body;
    for (int part = 0; part < KM_GPU_PARTS; part++)
        shorten(forecast, part, excess);
    forecast->from.wait = body * sqrt(sqrt(fmax(0, 1 - fourth(excess))));
}

static struct ratios ratios_of(const struct km_site *from, const struct km_site *to,
                               const struct km_forecast *forecast)
{
    const struct km_breakdown *a = &forecast->from;
    const struct km_breakdown *b = &forecast->to;
    struct ratios ratios = {.clock = from->sm_hz / to->sm_hz};
    ratios.rate = km_busiest_share(to) / km_busiest_share(from) * ratios.clock;
    ratios.rounds = km_either(b->rounds / a->rounds * ratios.clock, ratios.rate);
    ratios.dram = km_either(km_dram_byte_seconds(to) / km_dram_byte_seconds(from), ratios.rate);
    ratios.fp64 = km_either(b->busy[KM_PART_FP64] / a->busy[KM_PART_FP64], ratios.rate);
    ratios.busiest =
        km_either(busiest_pipe(b, KM_PART_FP32) / busiest_pipe(a, KM_PART_FP32), ratios.rate);
    return ratios;
}

/* Moves a ratio towards another, by a weight from 0 to 1. */
static double lean(double ratio, double towards, double weight)
{
    return ratio * pow(towards / ratio, weight);
}

/*
 * With few warps the wait is latency, which each round of blocks pays; with many it is work that
 * nothing counted. Beside a busy pipe or DRAM, it is partly their own.
 */
static double wait_ratio(const struct km_demand *demand, const struct km_forecast *forecast,
                         const struct ratios *ratios, double body)
{
    const struct km_breakdown *a = &forecast->from;
    const double occupancy = km_either(a->occupancy, 1);
    const double dram = km_known(demand->dram_bytes) ? a->busy[KM_PART_DRAM] / body
                        : demand->streams            ? 1
                                                     : USUAL_DRAM_SHARE;
    const double pipe = busiest_pipe(a, KM_PART_FP32) / body;
    const bool units = forecast->basis == KM_BY_UNITS;
    double ratio = lean(ratios->rounds, ratios->rate, sqrt(occupancy) / (units ? 2 : 1));
    ratio = lean(ratio, ratios->fp64, sqrt(a->busy[KM_PART_FP64] / body) / (units ? 1 : 2));
    ratio *= pow(ratios->busiest / ratios->rate, pipe * pipe);
    return lean(ratio, ratios->dram, dram * dram * occupancy);
}

/* How far apart the times lie that the possible causes of the wait would give, as a logarithm. */
static double doubt_of(const struct km_forecast *forecast, const struct ratios *ratios, double body)
{
    const bool busy = busiest_pipe(&forecast->from, KM_PART_FP32) > 0.3 * body;
    const double causes[] = {ratios->clock,
                             ratios->rate,
                             ratios->rounds,
                             ratios->dram,
                             busy ? ratios->busiest : ratios->rate,
                             sqrt(ratios->rate * ratios->fp64)};
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < KM_COUNT(causes); i++) {
        least = fmin(least, causes[i]);
        most = fmax(most, causes[i]);
    }
    return log(time_if(forecast, most) / time_if(forecast, least));
}

static void find_interval(const struct km_demand *demand, const struct km_site *from,
                          const struct km_site *to, const struct ratios *ratios,
                          struct km_forecast *forecast)
{
    const double body = demand->seconds - forecast->from.floor;
    const double explained = 1 - fourth(forecast->from.wait / body);
    double width = weights.always + weights.doubt * doubt_of(forecast, ratios, body);
    const int capabilities[] = {from->device->compute_capability, to->device->compute_capability};
    const bool old =
        capabilities[0] < 80 || capabilities[1] < 80; /* Ampere redrew L1 and the pipes */
    const double off_dram = 1 - forecast->from.busy[KM_PART_DRAM] / body;
    if (capabilities[0] != capabilities[1])
        width += weights.architecture + (old ? weights.old_sm * off_dram : 0);
    if (from->device == to->device)
        width += weights.hidden_wait * explained * fabs(log(ratios->rounds / ratios->rate));
    else
        width += weights.distance * fabs(log(forecast->seconds / demand->seconds / ratios->clock));
    if (from->device != to->device && (fits_l2(demand, from) || fits_l2(demand, to)))
        width += weights.cache;
    km_set_interval(forecast, width * (forecast->basis == KM_BY_TIME ? 1.25 : 1));

    /* Fewer warps hardly ever shorten a launch. */
    if (from->device == to->device && ratios->rounds > ratios->rate)
        forecast->low =
            fmax(forecast->low, fmin(forecast->seconds, demand->seconds * ratios->clock) /
                                    exp(2 * weights.always));
    /* Instructions that were counted must be issued, however wide the interval. */
    forecast->low = fmax(forecast->low, fmin(forecast->to.busy[KM_PART_ISSUE], forecast->seconds));
    /* A kernel that fills the GPU and whose bytes are unknown may do nothing but stream. */
    if (!km_known(demand->dram_bytes) && !(forecast->from.occupancy < 0.5))
        km_reach(forecast, forecast->to.floor + body * ratios->dram);
    /* A newer GPU's tensor peak needs instructions that this kernel may not have. */
    if (forecast->from.busy[KM_PART_TENSOR] > 0.3 * body && ratios->busiest < ratios->rate)
        km_reach(forecast, forecast->to.floor + body * ratios->rate);
    if (fits_l2(demand, to) && !fits_l2(demand, from)) {
        struct km_forecast cached = *forecast;
        km_find_busy_times(demand, from, to, true, &cached.to);
        km_reach(forecast, time_if(&cached, ratios->rate));
    }
}

static enum km_bound bound_of(const struct km_forecast *forecast, const struct km_site *to)
{
    static const enum km_bound bounds[KM_GPU_PARTS] = {
        KM_BOUND_COMPUTE, KM_BOUND_COMPUTE, KM_BOUND_COMPUTE, KM_BOUND_COMPUTE, KM_BOUND_L1,
        KM_BOUND_COMPUTE, KM_BOUND_DRAM,    KM_BOUND_L2,      KM_BOUND_LAUNCH,  KM_BOUND_LATENCY};
    /* As for a measured kernel, a share is one of the whole GPU's peak. */
    const double sms = 1 / (km_busiest_share(to) * to->device->sm_count);
    enum km_bound bound = KM_BOUND_UNKNOWN;
    double most = KM_BOUND_SHARE * forecast->seconds;
    for (int part = 0; part < KM_GPU_PARTS; part++) {
        const double scale = part == KM_PART_DRAM ? km_pace_of(to->device).dram_share
                             : part < KM_PART_DRAM && forecast->basis != KM_BY_PRODUCT ? sms
                                                                                       : 1;
        if (forecast->to.busy[part] * scale >= most) {
            most = forecast->to.busy[part] * scale;
            bound = bounds[part];
        }
    }
    if (bound != KM_BOUND_UNKNOWN || (forecast->basis == KM_BY_TIME))
        return bound;
    const bool few_blocks = to->blocks < to->device->sm_count && forecast->basis != KM_BY_PRODUCT;
    if (forecast->seconds < KM_TINY_SECONDS || few_blocks)
        return KM_BOUND_LAUNCH;
    return forecast->basis == KM_BY_UNITS ? KM_BOUND_LATENCY : KM_BOUND_UNKNOWN;
}

static struct km_forecast predict_as_given(const struct km_demand *demand,
                                           const struct km_site *from, const struct km_site *to)
{
    struct km_forecast forecast = {.seconds = NAN, .low = NAN, .high = NAN};
    forecast.basis = basis_of(demand, from, to);
    forecast.lacking =
        from->device == to->device ? KM_UNKNOWN : lacking_precision(demand, to->device);
    if (forecast.lacking != KM_UNKNOWN)
        return forecast;

    const double floor_before = km_pace_of(from->device).launch_cycles / from->sm_hz;
    const double floor_after = km_pace_of(to->device).launch_cycles / to->sm_hz;
    forecast.from.floor = fmin(floor_before, (1 - LEAST_BODY) * demand->seconds);
    forecast.to.floor = forecast.from.floor * floor_after / floor_before;
    const double body = demand->seconds - forecast.from.floor;
    if (forecast.basis == KM_BY_PRODUCT) {
        km_predict_product(demand, from, to, &forecast);
    } else {
        take_apart(demand, from, to, body, &forecast);
        const struct ratios ratios = ratios_of(from, to, &forecast);
        const double ratio = wait_ratio(demand, &forecast, &ratios, body);
        forecast.to.wait = ratio * forecast.from.wait;
        forecast.seconds = time_if(&forecast, ratio);
        find_interval(demand, from, to, &ratios, &forecast);
    }
    forecast.bound = bound_of(&forecast, to);
    return forecast;
}

struct km_forecast km_predict(const struct km_demand *demand, const struct km_site *from,
                              const struct km_site *to)
{
    struct km_forecast forecast = predict_as_given(demand, from, to);
    /* A busy pipe that the input does not name may be the FP32 one, whose width varies. */
    if (!km_known(demand->share[KM_PART_FP32]) && !km_known(demand->flops[KM_FP32]) &&
        forecast.from.busy[KM_PART_OTHER_PIPES] > 0.3 * demand->seconds) {
        struct km_demand named = *demand;
        named.share[KM_PART_FP32] = demand->sm_share;
        km_reach(&forecast, predict_as_given(&named, from, to).seconds);
    }
    return forecast;
}
