#include "model/metrics/readings.h"

#include <string.h>

#include "support/memory.h"

enum { MOST_TERMS = 3 };

/* A quantity that follows from others: scale x (sum - less) / over. */
static const struct formula {
    double scale;
    unsigned char sum[MOST_TERMS], over[MOST_TERMS], less[MOST_TERMS];
    bool second_best; /* to the quantity's own rows */
} formulas[KM_QUANTITIES] = {
    [KM_Q_DRAM] = {1, {KM_Q_DRAM_READ, KM_Q_DRAM_WRITE}},
    [KM_Q_SYSTEM] = {1, {KM_Q_SYSTEM_READ, KM_Q_SYSTEM_WRITE}},
    [KM_Q_L2_OTHER] = {1, {KM_Q_L2_OTHER_READ, KM_Q_L2_OTHER_WRITE}, .second_best = true},
    [KM_Q_WAVEFRONTS] = {1, {KM_Q_LOAD_WAVEFRONTS, KM_Q_STORE_WAVEFRONTS}, .second_best = true},
    [KM_Q_LOCAL_BYTES] = {1, {KM_Q_LOCAL_LOADS, KM_Q_LOCAL_STORES}},
    [KM_Q_SECTORS_PER_LOAD] = {1.0 / 32, {KM_Q_GLOBAL_LOADS}, {KM_Q_LOAD_REQUESTS}},
    [KM_Q_SECTORS_PER_STORE] = {1.0 / 32, {KM_Q_GLOBAL_STORES}, {KM_Q_STORE_REQUESTS}},
    [KM_Q_SECTORS_NEEDED] = {1, {KM_Q_IDEAL_SECTORS}, {KM_Q_SECTORS}},
    [KM_Q_CONFLICTS] = {1, {KM_Q_SOURCE_WAVEFRONTS}, .less = {KM_Q_IDEAL_WAVEFRONTS}},
    [KM_Q_PCIE] = {1, {KM_Q_PCIE_READ, KM_Q_PCIE_WRITE}},
    [KM_Q_NVLINK] = {1, {KM_Q_NVLINK_READ, KM_Q_NVLINK_WRITE}},
    [KM_Q_FUSED_SHARE] = {1, {KM_Q_FFMA}, {KM_Q_FFMA, KM_Q_FADD, KM_Q_FMUL}},
};

static const struct km_metric *metric_of(const struct km_readings *readings, int quantity,
                                         enum km_form form)
{
    if (!(readings->forms[quantity] >> form & 1))
        return NULL;
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): the bit says it is set */
    return &readings->sample->metrics[readings->best[quantity][form]];
}

double km_read_form(const struct km_readings *readings, int quantity, enum km_form form)
{
    const struct km_metric *metric = metric_of(readings, quantity, form);
    if (!metric)
        return NAN;
    const bool is_share = form == KM_FORM_SUM_SHARE || form == KM_FORM_SHARE;
    return metric->value * (is_share ? 0.01 : km_metric_row(metric->name)->scale);
}

const char *km_read_text(const struct km_readings *readings, int quantity)
{
    const struct km_metric *metric = metric_of(readings, quantity, KM_FORM_PLAIN);
    return metric ? metric->text : NULL;
}

/* What one form says of the quantity, or NaN if it does not say. */
static double by_form(const struct km_readings *readings, int quantity, enum km_form form)
{
    const double value = km_read_form(readings, quantity, form);
    const enum km_unit unit = km_metric_row(metric_of(readings, quantity, form)->name)->unit;
    switch (form) {
    case KM_FORM_PER_SECOND:
        return unit == KM_UNIT_BANDWIDTH ? value : round(value * readings->seconds);
    case KM_FORM_PER_CYCLE: /* the memory system has clocks of its own */
        return km_only_if(quantity >= KM_Q_L1 && quantity < KM_Q_GRID,
                          round(value * readings->sm_cycles));
    case KM_FORM_SHARE:
        return km_only_if(unit == KM_UNIT_PERCENT && quantity != KM_Q_OCCUPANCY, value);
    case KM_FORM_ACTIVE_SHARE: /* only a unit inside the SMs is active when they are */
        if (quantity == KM_Q_OCCUPANCY)
            return value;
        return km_only_if(quantity >= KM_Q_BUSY + KM_BUSY_L1 && quantity < KM_Q_GRID,
                          value * readings->active_share);
    case KM_FORM_MEAN:
        return unit == KM_UNIT_HERTZ ? value / readings->seconds : value;
    default:
        return value;
    }
}

/* Terms have no formula of their own. */
static double by_rows(const struct km_readings *readings, int quantity)
{
    static const enum km_form best_first[] = {
        KM_FORM_SUM,   KM_FORM_PER_SECOND,       KM_FORM_PER_CYCLE, KM_FORM_SHARE,
        KM_FORM_HERTZ, KM_FORM_PER_ACTIVE_CYCLE, KM_FORM_RATIO,     KM_FORM_PERCENT,
        KM_FORM_PLAIN, KM_FORM_ACTIVE_SHARE,     KM_FORM_MEAN};
    const unsigned forms = readings->forms[quantity];
    double value = NAN;
    for (size_t i = 0; forms && i < KM_COUNT(best_first) && !km_known(value); i++)
        if (forms >> best_first[i] & 1)
            value = by_form(readings, quantity, best_first[i]);
    return value;
}

static double sum_of(const struct km_readings *readings, const unsigned char terms[MOST_TERMS])
{
    double sum = 0;
    for (int i = 0; i < MOST_TERMS && terms[i]; i++)
        sum += by_rows(readings, terms[i]);
    return sum;
}

static double by_formula(const struct km_readings *readings, int quantity)
{
    const struct formula *formula = &formulas[quantity];
    const double direct = by_rows(readings, quantity);
    if (!*formula->sum || (formula->second_best && km_known(direct)))
        return direct;
    const double value = formula->scale *
                         (sum_of(readings, formula->sum) - sum_of(readings, formula->less)) /
                         (*formula->over ? sum_of(readings, formula->over) : 1);
    return isfinite(value) ? value : direct;
}

/* A path that was not counted is taken as unused, but not that of plain loads. */
static double traffic_up_to(const struct km_readings *readings, int last)
{
    double sum = by_rows(readings, KM_Q_GLOBAL_LOADS);
    for (int quantity = KM_Q_GLOBAL_STORES; quantity <= last; quantity++)
        sum += km_or_zero(by_rows(readings, quantity));
    return sum;
}

double km_read(const struct km_readings *readings, int quantity)
{
    if (quantity < KM_Q_TRAFFIC || quantity > KM_Q_WASTED_SHARE)
        return by_formula(readings, quantity);
    const double traffic = traffic_up_to(readings, KM_Q_LOCAL_STORES);
    if (quantity == KM_Q_LOCAL_SHARE)
        return by_formula(readings, KM_Q_LOCAL_BYTES) / traffic;
    if (quantity == KM_Q_WASTED_SHARE)
        return (1 - by_formula(readings, KM_Q_SECTORS_NEEDED)) *
               traffic_up_to(readings, KM_Q_GLOBAL_REDUCTIONS) / traffic;
    return traffic;
}

static void read_time(struct km_readings *readings)
{
    const double cycles = km_read_form(readings, KM_Q_SM_CLOCK, KM_FORM_MEAN);
    const double by_cycles = cycles / km_read_form(readings, KM_Q_SM_CLOCK, KM_FORM_HERTZ);
    readings->seconds = readings->sm_cycles = readings->active_share = NAN;
    readings->seconds =
        km_either(readings->sample->seconds,
                  km_either(by_rows(readings, KM_Q_NANOSECONDS) / 1e9, km_positive(by_cycles)));
    readings->sm_hz = km_positive(by_rows(readings, KM_Q_SM_CLOCK));
    readings->sm_cycles = km_either(readings->sm_hz * readings->seconds, cycles);
    const double active =
        km_read_form(readings, KM_Q_SM_ACTIVE, KM_FORM_MEAN) /
        km_either(km_read_form(readings, KM_Q_SM_CLOCK, KM_FORM_MOST), readings->sm_cycles);
    readings->active_share = active > 1 ? 1 : active;
}

void km_read_sample(const struct km_sample *sample, struct km_readings *readings)
{
    readings->sample = sample;
    memset(readings->forms, 0, sizeof readings->forms);
    for (size_t i = 0; i < sample->metric_count; i++) {
        const struct km_metric *metric = &sample->metrics[i];
        const struct km_metric_name *name = metric->name;
        if (name->source == KM_UNKNOWN ||
            !(metric->text || (metric->value >= 0 && isfinite(metric->value))))
            continue;
        const int quantity = (int)km_metric_quantity(name);
        const enum km_form form = km_metric_form(name);
        const struct km_metric *held = metric_of(readings, quantity, form);
        if (!held || name->source < held->name->source)
            readings->best[quantity][form] = (uint32_t)i;
        readings->forms[quantity] |= (uint16_t)(1U << form);
    }
    read_time(readings);
}

double km_sample_read(const struct km_sample *sample, int quantity)
{
    struct km_readings readings;
    if (!sample->metric_count)
        return NAN;
    km_read_sample(sample, &readings);
    return km_read(&readings, quantity);
}
