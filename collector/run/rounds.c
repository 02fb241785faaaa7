#include "collector/run/rounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collector/run/fields.h"
#include "collector/run/plan.h"
#include "model/metrics/registry.h"

struct km_round_parts {
    struct km_metric *metrics;
    unsigned *flags; /* of each metric's part */
    size_t count, flag_count;
    unsigned all_flags, tensor_flags;
    bool more_tensor;
    long long ns;
};

static struct km_round_parts *find(const struct km_rounds *rounds, long long number)
{
    const size_t at = km_index_find(&rounds->numbers, &number, sizeof number);
    return at == KM_NOT_FOUND ? NULL : &rounds->items[at];
}

static void add_metric(struct km_round_parts *round, unsigned flags, const char *name, double value,
                       struct km_profile *profile)
{
    *KM_APPEND(round->metrics, round->count) =
        (struct km_metric){km_profile_metric(profile, name, strlen(name)), value};
    *KM_APPEND(round->flags, round->flag_count) = flags;
}

void km_rounds_add(struct km_rounds *rounds, long long number, unsigned flags, long long ns,
                   char *fields, struct km_profile *profile)
{
    if (km_index_add(&rounds->numbers, &number, sizeof number) == rounds->count)
        KM_APPEND(rounds->items, rounds->count)->ns = ns;
    struct km_round_parts *round = find(rounds, number);
    round->all_flags |= flags;
    round->more_tensor = flags & KM_PIECE_MORE_TENSOR;
    round->tensor_flags |= flags & KM_PIECE_TENSOR ? flags : 0;
    static const enum km_quantity from_driver[] = {KM_Q_DRIVER_BLOCKS, KM_Q_DRIVER_CLUSTERS};
    for (size_t i = 0; i < KM_COUNT(from_driver); i++) {
        const int answer = km_field_int(&fields);
        if (answer >= 0)
            add_metric(round, flags, km_metric_spell(from_driver[i], KM_FORM_PLAIN, 0).text, answer,
                       profile);
    }
    double value;
    for (const char *name; (name = km_field_pair(&fields, &value));)
        add_metric(round, flags, name, value, profile);
}

long long km_rounds_time(const struct km_rounds *rounds, long long number)
{
    const struct km_round_parts *round = find(rounds, number);
    return round ? round->ns : -1;
}

void km_history_add(struct km_history *history, double ns)
{
    *KM_APPEND(history->ns, history->count) = ns;
    history->sum += ns;
}

/* Launches of 10 us or more that vary by 5% at most do the same work, whatever their arguments. */
static bool is_steady(const struct km_history *history)
{
    const double mean = history->sum / (double)history->count;
    double squares = 0;
    for (size_t i = 0; i < history->count; i++)
        squares += pow(history->ns[i] - mean, 2);
    return mean >= 1e4 && sqrt(squares / (double)history->count) <= 0.05 * mean;
}

static bool differ_slightly(double a, double b)
{
    return fmax(a, b) > 1.15 * fmin(a, b) && fabs(a - b) > 3e3;
}

/* Whether four launches in five take about this long. One is excused, as a first launch is slow. */
static bool is_usual(const struct km_history *history, double ns, bool (*differ)(double, double))
{
    size_t others = 0;
    for (size_t i = 0; i < history->count; i++)
        others += differ(history->ns[i], ns);
    return others <= 1 + history->count / 5;
}

/* Where the arguments never change and the times do, the work depends on the data. */
static unsigned doubts_left(const struct km_round_parts *round, const struct km_history *history)
{
    const double ns = (double)round->ns;
    unsigned doubts = 0;
    if (round->all_flags & KM_PIECE_UNLIKE && !is_steady(history))
        doubts |= KM_PIECE_UNLIKE;
    if (round->all_flags & KM_PIECE_OTHER_STRUCT && !is_usual(history, ns, differ_slightly))
        doubts |= KM_PIECE_OTHER_STRUCT;
    if (round->all_flags & KM_PIECE_UNTIMED && !history->varied && ns >= 0 &&
        !is_usual(history, ns, km_times_differ))
        doubts |= KM_PIECE_UNTIMED;
    return doubts;
}

bool km_rounds_join(struct km_rounds *rounds, long long number, const struct km_history *history,
                    struct km_record *record)
{
    struct km_round_parts *round = find(rounds, number);
    if (!round)
        return true;
    const bool complete = round->all_flags & KM_PIECE_LAST;
    unsigned dropped = doubts_left(round, history);
    const bool whole = !dropped;
    if (round->all_flags & KM_PIECE_REPEAT && !(complete && whole)) /* an earlier one says more */
        return true;
    /* Some kinds of tensor work without the others would pass for all of it. */
    if (round->more_tensor || round->tensor_flags & dropped)
        dropped |= KM_PIECE_TENSOR;
    record->metrics = round->metrics;
    record->metric_count = 0;
    for (size_t i = 0; i < round->count; i++)
        if (!(round->flags[i] & dropped))
            round->metrics[record->metric_count++] = round->metrics[i];
    return whole;
}

void km_rounds_free(struct km_rounds *rounds)
{
    for (size_t i = 0; i < rounds->count; i++) {
        free(rounds->items[i].metrics);
        free(rounds->items[i].flags);
    }
    free(rounds->items);
    km_index_free(&rounds->numbers);
}
