#include "analysis/checks/declared.h"

#include "model/metrics/readings.h"

#define FLOP_TOLERANCE 0.02
#define BYTE_TOLERANCE 0.05

/* The most that padding or functions add to FLOPs, and that one byte to a sector adds to bytes. */
enum { PLAUSIBLE_FLOP_FACTOR = 32, PLAUSIBLE_BYTE_FACTOR = 32 };

/* A product's large tile. However small the problem, or thin one of its sides, it takes a whole. */
enum { TILE_SIDE = 128, TILE_FLOPS = 2 * 256 * TILE_SIDE * 64 };

/* FP32 is also what a count that names no precision has, so it stands for all of them. */
static struct km_figure flops_in(const struct km_work *work, enum km_precision wanted)
{
    struct km_figure sum = km_constant(0);
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++) {
        const bool wide = p == KM_FP64 || p == KM_TENSOR_FP64;
        const bool narrow = p == KM_FP16 || p > KM_TENSOR_FP64;
        const bool wants_wide = wanted == KM_FP64 || wanted == KM_TENSOR_FP64;
        if ((wanted == KM_FP32 || (wants_wide ? wide : narrow)) && km_known(work->flops[p].value))
            sum = km_plus(sum, work->flops[p]);
    }
    /* Kinds that nothing counted matter unless the work is clearly of the declared kind. */
    const bool of_own_kind = work->flops[wanted].value > 0 && work->busy[KM_BUSY_TENSOR] <= 0.05;
    return km_widen(sum, of_own_kind ? KM_EXACT : work->all_flops.side);
}

static const char *cause_of_more_flops(const struct km_roofline *roofline, double ratio)
{
    const bool tensor = roofline->precision >= KM_TENSOR_FP64;
    if (ratio <= PLAUSIBLE_FLOP_FACTOR && !tensor)
        return "tile padding, scaling, or divisions and functions that take several instructions "
               "each";
    if (ratio <= TILE_SIDE && tensor)
        return "tile padding: tensor cores compute whole tiles";
    return roofline->work.all_flops.value <= TILE_FLOPS
               ? "padding can explain it: even a small problem computes a whole tile"
               : NULL;
}

static void check_flops(struct km_checks *checks, const struct km_result *kernel, bool counted)
{
    const struct km_work *work = &kernel->roofline->work;
    const double declared = kernel->declared->flops;
    const struct km_figure flops =
        counted ? flops_in(work, kernel->declared->precision) : KM_NO_FIGURE;
    const struct km_check check =
        km_check_of(kernel, "FLOPs", KM_UNIT_FLOPS, km_figure(declared, KM_DECLARED), flops);
    const enum km_answer enough = km_reaches(flops, (1 - FLOP_TOLERANCE) * declared);
    const char *cause = cause_of_more_flops(kernel->roofline, flops.value / declared);
    if (enough == KM_UNDECIDED)
        km_checks_add(checks, check, KM_NOT_CHECKED, "%s",
                      counted ? "fewer were counted, but some kinds of FLOPs have no count"
                              : "FLOPs were not counted");
    else if (enough == KM_NO)
        km_checks_add(checks, check, KM_CONTRADICTS, "%s",
                      work->all_flops.value > flops.value
                          ? "it executed fewer in this precision than declared, and some in another"
                          : "it executed fewer than declared: the count is wrong, or the compiler "
                            "removed work");
    else if (flops.value <= (1 + FLOP_TOLERANCE) * declared)
        km_checks_add(checks, check, KM_AGREES, "within 2%% of the declared count");
    else
        km_checks_add(checks, check, cause ? KM_EXPLAINED : KM_UNEXPLAINED, "%s",
                      cause ? cause
                            : "too many for padding or functions to account for; check the count");
}

static const char *cause_of_other_bytes(const struct km_result *kernel, double counted)
{
    struct km_readings typical;
    km_read_sample(&kernel->facts->typical, &typical);
    const double declared = kernel->declared->bytes[KM_DRAM];
    const double missing = declared - counted;
    const double unwritten = km_read(&typical, KM_Q_L2_WRITE) - km_read(&typical, KM_Q_DRAM_WRITE);
    if (missing < 0 && km_read(&typical, KM_Q_SECTORS_NEEDED) < 0.9)
        return "wasted sectors: memory moves 32 bytes at a time, and the accesses use only part of "
               "them";
    if (missing < 0)
        return "wasted sectors, or data that left the cache and was read again";
    if (kernel->roofline->cached && declared <= kernel->gpu->l2_bytes)
        return "the data was in L2 from before";
    if (missing <= kernel->gpu->l2_bytes && !(unwritten < missing / 2))
        return km_known(unwritten)
                   ? "writes were still in L2 when it ended"
                   : "writes were still in L2 when it ended, or the caches served re-reads";
    return "the caches served its re-reads";
}

static void check_bytes(struct km_checks *checks, const struct km_result *kernel,
                        struct km_figure counted)
{
    const double declared = kernel->declared->bytes[KM_DRAM];
    const struct km_check check =
        km_check_of(kernel, "DRAM bytes", KM_UNIT_BYTES, km_figure(declared, KM_DECLARED), counted);
    if (!km_known(counted.value))
        km_checks_add(checks, check, KM_NOT_CHECKED, "DRAM bytes were not counted");
    else if (fabs(counted.value - declared) <= BYTE_TOLERANCE * declared)
        km_checks_add(checks, check, KM_AGREES, "within 5%% of the declared count");
    else if (counted.value > PLAUSIBLE_BYTE_FACTOR * declared + 1e6)
        km_checks_add(checks, check, KM_UNEXPLAINED,
                      "too many for wasted sectors: it re-reads far more than the caches hold, or "
                      "the count is wrong");
    else
        km_checks_add(checks, check, KM_EXPLAINED, "%s",
                      cause_of_other_bytes(kernel, counted.value));
}

static void note_intensity(struct km_checks *checks, const struct km_result *kernel,
                           struct km_figure bytes)
{
    const struct km_roofline *roofline = kernel->roofline;
    const struct km_counts *declared = kernel->declared;
    const struct km_check check =
        km_check_of(kernel, "intensity", KM_UNIT_INTENSITY,
                    km_figure(declared->flops / declared->bytes[KM_DRAM], KM_DECLARED),
                    km_over(roofline->work.all_flops, bytes));
    const double ridge = km_ridge(&roofline->roofs, roofline->precision, KM_DRAM);
    if (isfinite(check.predicted + check.measured + ridge))
        km_checks_add(checks, check, KM_NOTED,
                      "with the ridge at %s, it is under the %s roof as declared and under the %s "
                      "roof as counted",
                      km_show(ridge, KM_UNIT_INTENSITY).text,
                      check.predicted < ridge ? "DRAM" : "compute",
                      check.measured < ridge ? "DRAM" : "compute");
    else if (isfinite(check.predicted + check.measured))
        km_checks_add(checks, check, KM_NOTED, "FLOPs per DRAM byte, as declared and as counted");
}

/* A figure that was filled in from the declared count is not checked against it. */
static bool is_independent(struct km_figure figure, double typed)
{
    return km_known(figure.value) && (figure.origin != KM_DECLARED || km_known(typed));
}

void km_check_declared(struct km_checks *checks, const struct km_result *kernel)
{
    const struct km_work *work = &kernel->roofline->work;
    const struct km_counts *typed = kernel->facts->typed;
    if (!kernel->declared)
        return;
    const struct km_figure dram = work->bytes[KM_DRAM];
    const struct km_figure bytes =
        is_independent(dram, typed ? typed->bytes[KM_DRAM] : NAN) ? dram : KM_NO_FIGURE;
    if (km_known(kernel->declared->flops))
        check_flops(checks, kernel, is_independent(work->all_flops, typed ? typed->flops : NAN));
    if (km_known(kernel->declared->bytes[KM_DRAM]))
        check_bytes(checks, kernel, bytes);
    note_intensity(checks, kernel, bytes);
}
