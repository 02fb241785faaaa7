#include "model/metrics/details.h"

#include <stdlib.h>
#include <string.h>

#include "model/metrics/figures.h"
#include "model/occupancy/advice.h"
#include "support/memory.h"
#include "support/text.h"

enum { LONGEST_LIST = 6 };

static double sum_of(const struct km_sample *sample, const char *const names[KM_FORMULA_TERMS])
{
    double sum = 0;
    for (int i = 0; i < KM_FORMULA_TERMS && names[i]; i++)
        sum += km_sample_value(sample, names[i]);
    return sum;
}

static double evaluate(const struct km_formula *formula, const struct km_sample *sample)
{
    const double divisor = formula->over[0] ? sum_of(sample, formula->over) : 1;
    const double value =
        formula->scale * (sum_of(sample, formula->sum) - sum_of(sample, formula->less)) / divisor;
    return isfinite(value) ? value : NAN;
}

double km_gauge(const struct km_result *kernel, enum km_gauge gauge)
{
    double value = NAN;
    for (const struct km_formula *formula = km_formulas; formula->section && isnan(value);
         formula++)
        if (formula->gauge == (int)gauge)
            value = evaluate(formula, &kernel->facts->typical);
    return value;
}

static double all_stalls(const struct km_sample *sample)
{
    double total = 0;
    for (const struct km_stall *stall = km_stalls; stall->name; stall++)
        total += fmax(km_sample_value(sample, stall->metric), 0);
    return fmax(total, km_sample_value(sample, KM_CYCLES_PER_ISSUE));
}

const struct km_stall *km_leading_stall(const struct km_result *kernel, double *share)
{
    const struct km_stall *leader = NULL;
    double most = 0;
    for (const struct km_stall *stall = km_stalls; stall->name; stall++) {
        const double cycles = km_sample_value(&kernel->facts->typical, stall->metric);
        if (cycles > most) {
            most = cycles;
            leader = stall;
        }
    }
    *share = leader ? most / all_stalls(&kernel->facts->typical) : NAN;
    return leader;
}

const char **km_detail_metrics(void)
{
    const char **names = NULL;
    size_t count = 0;
    for (const struct km_formula *formula = km_formulas; formula->section; formula++)
        for (int i = 0; i < 3 * KM_FORMULA_TERMS; i++) {
            const char *const *terms[] = {formula->sum, formula->less, formula->over};
            const char *name = terms[i / KM_FORMULA_TERMS][i % KM_FORMULA_TERMS];
            size_t seen = 0;
            while (name && seen < count && strcmp(names[seen], name) != 0)
                seen++;
            /* Names with no unit before "__" are Nsight Compute's own, from its source view. */
            if (name && seen == count && strstr(name, "__"))
                *KM_APPEND(names, count) = name;
        }
    for (const struct km_stall *stall = km_stalls; stall->name; stall++)
        *KM_APPEND(names, count) = stall->metric;
    *KM_APPEND(names, count) = NULL;
    return names;
}

/* Listing */

struct list {
    struct km_detail *details;
    size_t count;
};

static void add(struct list *list, const char *section, const char *name, double value,
                enum km_unit unit, const char *meaning)
{
    const bool repeated = list->count && strcmp(list->details[list->count - 1].name, name) == 0;
    if (isnan(value) || repeated || list->count == KM_MOST_DETAILS)
        return;
    struct km_detail *detail = &list->details[list->count++];
    *detail =
        (struct km_detail){.section = section, .value = value, .unit = unit, .meaning = meaning};
    km_text_copy(detail->name, sizeof detail->name, name);
}

static int largest_first(const void *a, const void *b)
{
    const struct km_detail *ours = a;
    const struct km_detail *theirs = b;
    return ours->value != theirs->value
               ? (ours->value < theirs->value) - (ours->value > theirs->value)
               : strcmp(ours->name, theirs->name);
}

/* Adds to a run of details that starts at `first`, of which only the largest few are kept. */
static void rank(struct list *list, size_t first, const char *section, const char *name,
                 double share, const char *meaning)
{
    if (!(share >= 0.005))
        return;
    add(list, section, name, share, KM_UNIT_PERCENT, meaning);
    qsort(list->details + first, list->count - first, sizeof *list->details, largest_first);
    list->count -= list->count - first > LONGEST_LIST;
}

/* A report lists the counters behind a speed-of-light figure as text. */
static void add_breakdown(struct list *list, const struct km_sample *sample, const char *section,
                          const char *metric)
{
    const size_t first = list->count;
    for (size_t i = 0; i < sample->metric_count; i++) {
        if (!sample->metrics[i].text || strcmp(sample->metrics[i].name->text, metric) != 0)
            continue;
        char *names = km_format("%s", sample->metrics[i].text);
        for (char *rest = names; rest;) {
            char *name = strsep(&rest, ",");
            const double share = km_sample_value(sample, name) / 100;
            name[strcspn(name, ".")] = '\0';
            rank(list, first, section, name, share, "A part of that figure, against its own peak");
        }
        free(names);
    }
}

static void add_stalls(struct list *list, const struct km_sample *sample)
{
    const size_t first = list->count;
    const double total = all_stalls(sample);
    for (const struct km_stall *stall = km_stalls; stall->name; stall++)
        rank(list, first, "Stall reasons", stall->name,
             km_sample_value(sample, stall->metric) / total, stall->meaning);
}

static void add_opcodes(struct list *list, const struct km_sample *sample)
{
    static const char prefix[] = "sass__inst_executed_per_opcode[";
    const size_t first = list->count;
    const double total = km_sample_value(sample, "sass__inst_executed_per_opcode");
    for (size_t i = 0; i < sample->metric_count; i++) {
        char opcode[32];
        if (!km_text_starts(sample->metrics[i].name->text, prefix))
            continue;
        km_text_copy(opcode, sizeof opcode, sample->metrics[i].name->text + strlen(prefix));
        opcode[strcspn(opcode, "]")] = '\0';
        rank(list, first, KM_INSTRUCTION_MIX, opcode, sample->metrics[i].value / total,
             "Its share of the warp instructions");
    }
}

static void add_launch(struct list *list, const struct km_result *kernel,
                       const struct km_device *device)
{
    const struct km_launch *launch = &kernel->facts->launch;
    const struct {
        const char *name;
        double value;
        enum km_unit unit;
        const char *meaning;
    } rows[] = {
        {"Blocks", km_volume(launch->grid), KM_UNIT_COUNT, "The size of the grid"},
        {"Threads per block", km_volume(launch->block), KM_UNIT_COUNT, "The size of a block"},
        {"Registers", launch->registers < 0 ? NAN : (double)launch->registers, KM_UNIT_COUNT,
         "Per thread"},
        {"Shared memory", km_launch_shared(launch), KM_UNIT_CAPACITY,
         "Static plus dynamic per block, without the driver's share"},
        {"Waves", km_waves_of(kernel, device).waves, KM_UNIT_NUMBER,
         "The grid over the blocks that the GPU holds at once"},
        {"Theoretical occupancy", kernel->has_occupancy ? kernel->occupancy.theoretical : NAN,
         KM_UNIT_PERCENT, "The share of an SM's warps that the block's resources allow"},
        {"Expected occupancy", kernel->expected_occupancy, KM_UNIT_PERCENT,
         "The same, allowing for a small grid and its tail"},
        {"Achieved occupancy", km_kernel_achieved(kernel), KM_UNIT_PERCENT,
         "The share of warps resident while an SM was active"},
    };
    for (size_t i = 0; i < KM_COUNT(rows); i++)
        add(list, "Launch", rows[i].name, rows[i].value, rows[i].unit, rows[i].meaning);
}

size_t km_kernel_details(const struct km_result *kernel, const struct km_device *device,
                         struct km_detail details[KM_MOST_DETAILS])
{
    const struct km_sample *sample = &kernel->facts->typical;
    struct list list = {details, 0};
    for (const struct km_formula *formula = km_formulas; formula->section; formula++) {
        add(&list, formula->section, formula->name, evaluate(formula, sample), formula->unit,
            formula->meaning);
        if (km_text_equal(formula->section, formula[1].section))
            continue;
        if (km_text_equal(formula->section, KM_SPEED_OF_LIGHT)) {
            add_breakdown(&list, sample, "SM breakdown", "breakdown:sm__throughput" KM_OF_ELAPSED);
            add_breakdown(&list, sample, "Memory breakdown",
                          "breakdown:gpu__compute_memory_throughput" KM_OF_ELAPSED);
        }
        if (km_text_equal(formula->section, KM_SCHEDULER))
            add_stalls(&list, sample);
    }
    add_opcodes(&list, sample);
    add_launch(&list, kernel, device);
    return list.count;
}
