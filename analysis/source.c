#include "analysis/source.h"

#include <stdlib.h>
#include <string.h>

#include "model/profile/kernel.h"
#include "support/index.h"
#include "support/text.h"

#define BIT(tally) (1U << KM_TALLY_##tally)

/* What a listing must have for a cost to be known. */
static const struct {
    unsigned tallies, marks;
} needs[KM_COSTS] = {
    [KM_COST_SAMPLES] = {BIT(SAMPLES)},
    [KM_COST_INSTRUCTIONS] = {BIT(INSTRUCTIONS)},
    [KM_COST_EXCESS_SECTORS] = {BIT(SECTORS) | BIT(IDEAL_SECTORS)},
    [KM_COST_EXCESS_WAVEFRONTS] = {BIT(WAVEFRONTS) | BIT(IDEAL_WAVEFRONTS)},
    [KM_COST_LOCAL_SECTORS] = {BIT(LOCAL_SECTORS)},
    [KM_COST_IDLE_THREADS] = {BIT(INSTRUCTIONS) | BIT(THREADS)},
    [KM_COST_FP64] = {BIT(INSTRUCTIONS), KM_IS_FP64},
    [KM_COST_UNFUSED] = {BIT(INSTRUCTIONS), KM_IS_FP64},
    [KM_COST_SPILL_CODE] = {0, KM_IS_SPILL},
    [KM_COST_LOCAL_CODE] = {0, KM_IS_LOCAL},
    [KM_COST_FP64_CODE] = {0, KM_IS_FP64},
};

static const struct km_tallies *tallies_of(const struct km_instruction *instruction)
{
    static const struct km_tallies none;
    return instruction->tallies ? instruction->tallies : &none;
}

static void add_instruction(struct km_line *line, const struct km_instruction *instruction)
{
    const struct km_tallies *tallies = tallies_of(instruction);
    const double *of = tallies->of;
    const double executed = of[KM_TALLY_INSTRUCTIONS];
    const bool is_fp64 = instruction->marks & KM_IS_FP64;
    const bool is_unfused = km_text_equal(instruction->mnemonic, "FADD") ||
                            km_text_equal(instruction->mnemonic, "FMUL");
    const double costs[KM_COSTS] = {
        [KM_COST_SAMPLES] = of[KM_TALLY_SAMPLES],
        [KM_COST_INSTRUCTIONS] = executed,
        [KM_COST_EXCESS_SECTORS] = fmax(0, of[KM_TALLY_SECTORS] - of[KM_TALLY_IDEAL_SECTORS]),
        [KM_COST_EXCESS_WAVEFRONTS] =
            fmax(0, of[KM_TALLY_WAVEFRONTS] - of[KM_TALLY_IDEAL_WAVEFRONTS]),
        [KM_COST_LOCAL_SECTORS] = of[KM_TALLY_LOCAL_SECTORS],
        [KM_COST_IDLE_THREADS] = fmax(0, KM_WARP_THREADS * executed - of[KM_TALLY_THREADS]),
        [KM_COST_FP64] = is_fp64 ? executed : 0,
        [KM_COST_UNFUSED] = is_unfused ? executed : 0,
        [KM_COST_SPILL_CODE] = !!(instruction->marks & KM_IS_SPILL),
        [KM_COST_LOCAL_CODE] = !!(instruction->marks & KM_IS_LOCAL),
        [KM_COST_FP64_CODE] = is_fp64,
    };
    for (int i = 0; i < KM_COSTS; i++)
        line->costs[i] += costs[i];
    for (int i = 0; i < KM_TALLIES; i++)
        line->tallies.of[i] += of[i];
    for (int i = 0; i < KM_MOST_STALLS; i++)
        line->tallies.stalls[i] += tallies->stalls[i];
    line->count++;
}

/* Code that does not mark its spills has none where it has no local accesses. */
static void mark_unknown(struct km_line *line, const struct km_listing *listing)
{
    unsigned marks = listing->known_marks;
    if (marks & KM_IS_LOCAL && line->costs[KM_COST_LOCAL_CODE] == 0)
        marks |= KM_IS_SPILL;
    for (int i = 0; i < KM_COSTS; i++)
        if (needs[i].tallies & ~listing->counted || needs[i].marks & ~marks)
            line->costs[i] = NAN;
    for (int i = 0; i < KM_TALLIES; i++)
        if (!(listing->counted >> i & 1))
            line->tallies.of[i] = NAN;
}

/* Ordering */

static int by_address(const void *a, const void *b)
{
    const struct km_instruction *ours = *(const struct km_instruction *const *)a;
    const struct km_instruction *theirs = *(const struct km_instruction *const *)b;
    if (ours->function != theirs->function)
        return strcmp(ours->function ? ours->function : "",
                      theirs->function ? theirs->function : "");
    return (ours->offset > theirs->offset) - (ours->offset < theirs->offset);
}

static int hottest_first(const void *a, const void *b)
{
    static const enum km_cost order[] = {KM_COST_SAMPLES, KM_COST_INSTRUCTIONS, KM_COST_SPILL_CODE,
                                         KM_COST_FP64_CODE, KM_COST_LOCAL_CODE};
    const struct km_line *ours = a;
    const struct km_line *theirs = b;
    for (size_t i = 0; i < KM_COUNT(order); i++) {
        const double lead = fmax(ours->costs[order[i]], 0) - fmax(theirs->costs[order[i]], 0);
        if (lead != 0)
            return lead > 0 ? -1 : 1;
    }
    return by_address(ours->instructions, theirs->instructions);
}

/* Lines */

static size_t number_line(struct km_index *index, struct km_place place, const char *function,
                          uint32_t offset)
{
    const uint64_t key[] = {(uintptr_t)(place.file ? place.file->path : function),
                            place.file ? (uint64_t)place.line << 32 : offset};
    return km_index_add(index, key, sizeof key);
}

/* Gives each line its part of one array, which the total holds whole. */
static void share_out(struct km_lines *lines, const size_t *numbers)
{
    const struct km_listing *listing = lines->listing;
    const struct km_instruction **next = lines->total.instructions;
    for (struct km_line *line = lines->items; line < lines->items + lines->count; line++) {
        line->instructions = next;
        next += line->count;
        line->count = 0;
    }
    for (size_t i = 0; i < listing->count; i++) {
        struct km_line *line = &lines->items[numbers[i]];
        line->instructions[line->count++] = &listing->instructions[i];
    }
    for (struct km_line *line = lines->items; line < lines->items + lines->count; line++) {
        qsort(line->instructions, line->count, sizeof *line->instructions, by_address);
        mark_unknown(line, listing);
    }
}

struct km_lines km_lines_of(const struct km_listing *listing, bool innermost)
{
    struct km_lines lines = {listing};
    struct km_index index = {0};
    size_t *numbers = km_alloc(listing->count, sizeof *numbers);
    for (size_t i = 0; i < listing->count; i++) {
        const struct km_instruction *instruction = &listing->instructions[i];
        const struct km_place place = innermost ? instruction->origin : instruction->place;
        numbers[i] = number_line(&index, place, instruction->function,
                                 listing->launches ? instruction->offset : 0);
        if (numbers[i] == lines.count)
            KM_APPEND(lines.items, lines.count)->place = place;
        add_instruction(&lines.items[numbers[i]], instruction);
        add_instruction(&lines.total, instruction);
    }
    lines.total.instructions = km_alloc(listing->count, sizeof *lines.total.instructions);
    mark_unknown(&lines.total, listing);
    if (lines.items) {
        share_out(&lines, numbers);
        qsort(lines.items, lines.count, sizeof *lines.items, hottest_first);
    }
    free(numbers);
    km_index_free(&index);
    return lines;
}

void km_lines_free(struct km_lines *lines)
{
    free(lines->items);
    free(lines->total.instructions);
}

const char *km_line_top_stall(const struct km_lines *lines, const struct km_line *line,
                              double *samples)
{
    int top = 0;
    for (int i = 1; i < KM_MOST_STALLS; i++)
        top = line->tallies.stalls[i] > line->tallies.stalls[top] ? i : top;
    *samples = line->tallies.stalls[top];
    return *samples > 0 ? lines->listing->stalls[top] : NULL;
}

/* Culprits */

struct ballot {
    struct km_index places;
    double *sums;
    double total, most;
    struct km_place leader;
};

static void vote(struct ballot *ballot, struct km_place place, double weight)
{
    size_t count = ballot->places.count;
    const size_t number = number_line(&ballot->places, place, NULL, 0);
    if (number == count)
        (void)KM_APPEND(ballot->sums, count);
    ballot->total += weight;
    if ((ballot->sums[number] += weight) > ballot->most) {
        ballot->most = ballot->sums[number];
        ballot->leader = place;
    }
}

static struct km_culprit count_votes(struct ballot *ballot)
{
    free(ballot->sums);
    km_index_free(&ballot->places);
    return (struct km_culprit){ballot->leader, ballot->most / ballot->total};
}

struct km_culprit km_line_origin(const struct km_line *line)
{
    const enum km_tally tally =
        line->costs[KM_COST_SAMPLES] > 0 ? KM_TALLY_SAMPLES : KM_TALLY_INSTRUCTIONS;
    struct ballot ballot = {0};
    for (size_t i = 0; i < line->count; i++)
        vote(&ballot, line->instructions[i]->origin,
             isnan(line->tallies.of[tally]) ? 1 : tallies_of(line->instructions[i])->of[tally]);
    return count_votes(&ballot);
}

struct km_culprit km_find_culprit(const struct km_listing *listing, enum km_cost cost,
                                  const char *stall)
{
    struct ballot ballot = {0};
    int reason = KM_UNKNOWN;
    if (!listing || !listing->has_lines || needs[cost].tallies & ~listing->counted)
        return count_votes(&ballot);
    for (int i = 0; stall && i < KM_MOST_STALLS; i++)
        reason = km_text_equal(listing->stalls[i], stall) ? i : reason;
    for (size_t i = 0; i < listing->count && (!stall || reason != KM_UNKNOWN); i++) {
        struct km_line one = {0};
        add_instruction(&one, &listing->instructions[i]);
        vote(&ballot, listing->instructions[i].place,
             stall ? one.tallies.stalls[reason] : one.costs[cost]);
    }
    return count_votes(&ballot);
}
