#include "analysis/source.h"

#include <stdlib.h>
#include <string.h>

#include "model/metrics/tallies.h"
#include "model/unknown.h"
#include "support/index.h"
#include "support/sort.h"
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
    [KM_COST_LOCAL] = {BIT(INSTRUCTIONS), KM_IS_LOCAL},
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

static void add_instruction(struct km_source_line *line, const struct km_instruction *instruction)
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
        [KM_COST_LOCAL] = instruction->marks & KM_IS_LOCAL ? executed : 0,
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
static void mark_unknown(struct km_source_line *line, const struct km_listing *listing)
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

/* Listings */

const struct km_listing *km_listing_of(const struct km_kernel *kernel)
{
    return kernel->listing || !kernel->code ? kernel->listing : kernel->code->listing;
}

static void add_listing(struct km_listing *sum, const struct km_listing *more,
                        struct km_index *spots, struct km_arena *arena)
{
    int stalls[KM_MOST_STALLS];
    for (int i = 0; i < KM_MOST_STALLS; i++)
        stalls[i] = more->stalls[i] ? km_listing_stall(sum, more->stalls[i]) : KM_UNKNOWN;
    for (const struct km_instruction *added = more->instructions;
         added < more->instructions + more->count; added++) {
        const size_t number = km_instruction_number(spots, added);
        if (number == sum->count) {
            *KM_APPEND(sum->instructions, sum->count) = *added;
            sum->instructions[number].tallies = km_arena_alloc(arena, 1, sizeof *added->tallies);
        }
        struct km_tallies *tallies = sum->instructions[number].tallies;
        for (int i = 0; i < KM_TALLIES; i++)
            tallies->of[i] += tallies_of(added)->of[i];
        for (int i = 0; i < KM_MOST_STALLS; i++)
            if (stalls[i] != KM_UNKNOWN)
                tallies->stalls[stalls[i]] += tallies_of(added)->stalls[i];
    }
    sum->launches += more->launches;
    sum->counted |= more->counted;
    sum->has_lines |= more->has_lines;
}

const struct km_listing *km_listings_merge(const struct km_result *const *kernels, size_t count,
                                           struct km_arena *arena)
{
    struct km_listing sum = {0};
    struct km_index spots = {0};
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const struct km_listing *listing = kernels[i]->facts->listing;
        if (listing && !any)
            sum = (struct km_listing){.known_marks = listing->known_marks,
                                      .architecture = listing->architecture,
                                      .suffix = listing->suffix};
        if (listing)
            add_listing(&sum, listing, &spots, arena);
        any |= listing != NULL;
    }
    km_index_free(&spots);
    return any ? km_listing_keep(&sum, arena) : NULL;
}

/* Ordering */

static int by_address(const void *a, const void *b)
{
    const struct km_instruction *ours = *(const struct km_instruction *const *)a;
    const struct km_instruction *theirs = *(const struct km_instruction *const *)b;
    if (ours->function != theirs->function)
        return strcmp(ours->function ? ours->function : "",
                      theirs->function ? theirs->function : "");
    if (ours->build != theirs->build)
        return ours->build < theirs->build ? -1 : 1;
    return KM_ORDER(ours->offset, theirs->offset);
}

static int hottest_first(const void *a, const void *b)
{
    static const enum km_cost order[] = {KM_COST_SAMPLES, KM_COST_INSTRUCTIONS, KM_COST_SPILL_CODE,
                                         KM_COST_FP64_CODE, KM_COST_LOCAL_CODE};
    const struct km_source_line *ours = a;
    const struct km_source_line *theirs = b;
    for (size_t i = 0; i < KM_COUNT(order); i++) {
        const double lead = fmax(ours->costs[order[i]], 0) - fmax(theirs->costs[order[i]], 0);
        if (lead != 0)
            return lead > 0 ? -1 : 1;
    }
    return by_address(ours->instructions, theirs->instructions);
}

/* Lines */

static size_t number_place(struct km_index *index, struct km_place place)
{
    const uint64_t key[] = {(uintptr_t)(place.file ? place.file->path : NULL), (uint64_t)place.line,
                            0};
    return km_index_add(index, key, sizeof key); /* longer than an instruction's, so never equal */
}

/* Gives each line its part of one array, which the total holds whole. */
static void share_out(struct km_lines *lines, const size_t *numbers)
{
    const struct km_listing *listing = lines->listing;
    const struct km_instruction **next = lines->total.instructions;
    for (struct km_source_line *line = lines->items; line < lines->items + lines->count; line++) {
        line->instructions = next;
        next += line->count;
        line->count = 0;
    }
    for (size_t i = 0; i < listing->count; i++) {
        struct km_source_line *line = &lines->items[numbers[i]];
        line->instructions[line->count++] = &listing->instructions[i];
    }
    for (struct km_source_line *line = lines->items; line < lines->items + lines->count; line++) {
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
        const struct km_instruction whole = {instruction->function};
        numbers[i] = place.file
                         ? number_place(&index, place)
                         : km_instruction_number(&index, listing->launches ? instruction : &whole);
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

struct km_source_line km_line_part(const struct km_lines *lines, const struct km_source_line *line,
                                   size_t index)
{
    struct km_source_line part = {line->place, .instructions = &line->instructions[index]};
    add_instruction(&part, line->instructions[index]);
    mark_unknown(&part, lines->listing);
    return part;
}

const char *km_line_top_stall(const struct km_lines *lines, const struct km_source_line *line,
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
    struct km_culprit *sums; /* by number in `places` */
    size_t count;
    double total;
};

static void vote(struct ballot *ballot, struct km_place place, double weight)
{
    const size_t number = number_place(&ballot->places, place);
    while (ballot->count <= number)
        KM_APPEND(ballot->sums, ballot->count)->place = place;
    ballot->sums[number].share += weight;
    ballot->total += weight;
}

static void count_votes(struct ballot *ballot, struct km_culprit leaders[2])
{
    leaders[0] = leaders[1] = (struct km_culprit){0};
    for (size_t i = 0; i < ballot->count; i++) {
        const struct km_culprit one = {ballot->sums[i].place,
                                       ballot->sums[i].share / ballot->total};
        if (one.place.file && one.share > leaders[1].share)
            leaders[1] = one;
        if (leaders[1].share > leaders[0].share) {
            leaders[1] = leaders[0];
            leaders[0] = one;
        }
    }
    free(ballot->sums);
    km_index_free(&ballot->places);
}

/* A helper has no lines, and stands in the ballot as a file of its own. */
static struct km_place origin_of(const struct km_instruction *instruction)
{
    static const struct km_file helpers = {"helper"};
    return instruction->helper ? (struct km_place){&helpers} : instruction->origin;
}

static bool is_same(struct km_place a, struct km_place b)
{
    return a.file && b.file && a.file->path == b.file->path && a.line == b.line;
}

struct km_source_line km_line_origin(const struct km_lines *lines,
                                     const struct km_source_line *line)
{
    const enum km_tally tally =
        line->costs[KM_COST_SAMPLES] > 0 ? KM_TALLY_SAMPLES : KM_TALLY_INSTRUCTIONS;
    struct ballot ballot = {0};
    for (size_t i = 0; i < line->count; i++)
        vote(&ballot, origin_of(line->instructions[i]),
             !km_known(line->tallies.of[tally]) ? 1 : tallies_of(line->instructions[i])->of[tally]);
    struct km_culprit leaders[2];
    count_votes(&ballot, leaders);
    const struct km_culprit most = leaders[0];
    struct km_source_line inner = {0};
    for (size_t i = 0; most.share > 0.5 && !is_same(most.place, line->place) && i < line->count;
         i++) {
        const struct km_instruction *instruction = line->instructions[i];
        if (!is_same(origin_of(instruction), most.place))
            continue;
        add_instruction(&inner, instruction);
        inner.place = instruction->origin;
        inner.helper = instruction->helper;
    }
    mark_unknown(&inner, lines->listing);
    return inner;
}

/* The compiler's helpers are given the line of whatever code precedes them, so they have no say. */
void km_find_culprits(const struct km_listing *listing, enum km_cost cost,
                      const struct km_stall *stall, struct km_culprit culprits[2])
{
    struct ballot ballot = {0};
    const bool known = listing && listing->has_lines && !(needs[cost].tallies & ~listing->counted);
    int reason = KM_UNKNOWN;
    for (int i = 0; known && stall && i < KM_MOST_STALLS && listing->stalls[i]; i++)
        reason = km_sampled_stall(listing->stalls[i]) == stall ? i : reason;
    for (size_t i = 0; known && (!stall || reason != KM_UNKNOWN) && i < listing->count; i++) {
        struct km_source_line one = {0};
        add_instruction(&one, &listing->instructions[i]);
        if (!listing->instructions[i].helper)
            vote(&ballot, listing->instructions[i].place,
                 stall ? one.tallies.stalls[reason] : one.costs[cost]);
    }
    count_votes(&ballot, culprits);
}
