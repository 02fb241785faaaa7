#include "collector/run/rounds.h"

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

bool km_rounds_join(struct km_rounds *rounds, long long number, bool steady,
                    struct km_record *record)
{
    struct km_round_parts *round = find(rounds, number);
    if (!round)
        return true;
    const bool complete = round->all_flags & KM_PIECE_LAST;
    unsigned dropped = steady ? 0 : KM_PIECE_UNLIKE;
    const bool whole = !(round->all_flags & dropped);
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
