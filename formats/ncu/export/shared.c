/*
 * Shared memory printed as "49.15 Kbyte" is anything from 49145 to 49155 bytes, and one byte past
 * 49152 can cost a block. The launch's other values often say on which side it lies.
 */
#include "formats/ncu/export/shared.h"
#include "model/metrics/registry.h"

enum { STATIC, DYNAMIC, DRIVER, TOTAL, ALLOCATED, CONFIG, BLOCK_LIMIT, FIGURES };

/* Every architecture allocates in multiples of the smallest unit, and reserves in KiB. */
enum { SMALLEST_UNIT = 128, KIB = 1024, WIDEST_SEARCH = 16, LARGEST_SIZE = 1 << 24 };

/* The whole numbers that a printed one may stand for. An unknown one has `low` above `high`. */
struct span {
    int low, high;
};

static bool is_known(struct span span)
{
    return span.low <= span.high;
}

static bool allows(struct span span, int value)
{
    return !is_known(span) || (value >= span.low && value <= span.high);
}

static void find_figures(const struct km_value *values, size_t count, struct span spans[FIGURES])
{
    static const int quantities[FIGURES] = {
        KM_Q_STATIC_SHARED,    KM_Q_DYNAMIC_SHARED, KM_Q_DRIVER_SHARED,           KM_Q_BLOCK_SHARED,
        KM_Q_ALLOCATED_SHARED, KM_Q_SHARED_CONFIG,  KM_Q_LIMIT + KM_SHARED_MEMORY};
    for (int figure = 0; figure < FIGURES; figure++)
        spans[figure] = (struct span){1, 0};
    for (size_t i = 0; i < count; i++) {
        const struct km_value *value = &values[i];
        const double size = value->number.value;
        const double error = value->number.step / 2 + 1e-6;
        if (!(size >= 0 && size + error < LARGEST_SIZE))
            continue;
        for (int figure = 0; figure < FIGURES; figure++)
            if ((int)km_metric_quantity(value->name) == quantities[figure])
                spans[figure] =
                    (struct span){(int)fmax(0, ceil(size - error)), (int)(size + error)};
    }
}

static int round_up(int value, int unit)
{
    return (value + unit - 1) / unit * unit;
}

/* The one multiple of a KiB in the span, or KM_UNKNOWN. */
static int whole_kib(struct span span)
{
    const int first = round_up(span.low, KIB);
    return first <= span.high && first + KIB > span.high ? first : KM_UNKNOWN;
}

/* How many of the launch's other figures agree with a size. */
static int agreement(const struct span spans[FIGURES], int reserved, int size)
{
    if (reserved == KM_UNKNOWN)
        return 0;
    const int allocated = round_up(size + reserved, reserved ? SMALLEST_UNIT : 2 * SMALLEST_UNIT);
    const int config = whole_kib(spans[CONFIG]);
    return allows(spans[TOTAL], size + reserved) + allows(spans[ALLOCATED], allocated) +
           (config > 0 && allocated && allows(spans[BLOCK_LIMIT], config / allocated));
}

static int roundness(int size)
{
    return __builtin_ctz((unsigned)size | LARGEST_SIZE);
}

/* Takes the roundest of the sizes that agree best, and returns the span of their sums. */
static struct span search(const struct span spans[FIGURES], int reserved, struct km_launch *launch)
{
    struct span sums = {0};
    int best = -1;
    int roundest = -1;
    for (int fixed = spans[STATIC].low; fixed <= spans[STATIC].high; fixed++)
        for (int dynamic = spans[DYNAMIC].low; dynamic <= spans[DYNAMIC].high; dynamic++) {
            const int sum = fixed + dynamic;
            const int agreed = agreement(spans, reserved, sum);
            if (agreed < best)
                continue;
            if (agreed > best) {
                best = agreed;
                roundest = -1;
                sums = (struct span){sum, sum};
            }
            sums = (struct span){(int)fmin(sums.low, sum), (int)fmax(sums.high, sum)};
            if (roundness(fixed) + roundness(dynamic) > roundest) {
                roundest = roundness(fixed) + roundness(dynamic);
                launch->static_shared = fixed;
                launch->dynamic_shared = dynamic;
            }
        }
    return sums;
}

bool km_settle_shared(const struct km_value *values, size_t count, int compute_capability,
                      struct km_launch *launch)
{
    struct span spans[FIGURES];
    find_figures(values, count, spans);
    if (whole_kib(spans[CONFIG]) != KM_UNKNOWN)
        launch->shared_config = whole_kib(spans[CONFIG]);
    if (!is_known(spans[STATIC]) || !is_known(spans[DYNAMIC]))
        return true;

    struct span sums = {spans[STATIC].low + spans[DYNAMIC].low,
                        spans[STATIC].high + spans[DYNAMIC].high};
    const bool reserves_none = compute_capability > 0 && compute_capability < 80;
    if (sums.high - sums.low <= 2 * WIDEST_SEARCH)
        sums = search(spans, reserves_none ? 0 : whole_kib(spans[DRIVER]), launch);
    /* Sizes that take the same number of units give the same occupancy on every GPU. */
    const double sum = (double)launch->static_shared + launch->dynamic_shared;
    if (round_up(sums.low, SMALLEST_UNIT) != round_up(sums.high, SMALLEST_UNIT))
        launch->shared_error = (int)fmin(fmax(sum - sums.low, sums.high - sum), LARGEST_SIZE);
    return sums.low == sums.high;
}
