#include "views/occupancy/occupancy.h"

#include "analysis/launches/gate.h"
#include "analysis/launches/traits.h"
#include "model/occupancy/kernel.h"
#include "support/text.h"
#include "views/describe.h"
#include "views/occupancy/advice.h"
#include "views/occupancy/failure.h"
#include "views/occupancy/notes.h"
#include "views/occupancy/summary.h"

/* Further launches of a table are counted, not explained one by one. */
enum { MOST_EXPLAINED = 8 };

/* Past so many launches, people get a summary and only so many rows. */
enum { MOST_UNSUMMED = 40, USUAL_ROWS = 20 };

static const char *subject_of(struct document *document, const struct km_result *kernel)
{
    const char *device = describe_device(document, kernel->gpu);
    const bool typed =
        !kernel->facts->mangled && km_text_equal(kernel->facts->name, KM_TYPED_LAUNCH);
    return typed ? device : document_text(document, "%s on %s", kernel->label, device);
}

/* One launch that the formula can explain is told in sentences. */
static bool is_single(const struct km_view *view)
{
    const struct km_result *first = view->groups[0].kernel;
    return view->count == 1 && first->has_occupancy && !km_occupancy_is_stated(first);
}

/* Of a long table's, people are told the first failure of each kind on each GPU. */
static bool is_news(struct km_index *kinds, const struct km_result *kernel)
{
    const int key[] = {kernel->facts->device,
                       (int)km_kernel_refusal(kernel->facts, &kernel->gpu->limits),
                       (int)kernel->occupancy.limiters};
    const size_t known = kinds->count;
    return km_index_add(kinds, key, sizeof key) == known;
}

/* People are told why up to `most` of them fail. Returns how many do. */
static size_t say_failures(struct document *document, const struct km_view *view, size_t most)
{
    struct km_index kinds = {0};
    size_t count = 0;
    size_t told = 0;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        if (!km_cannot_launch(kernel))
            continue;
        count++;
        if (document->audience.people &&
            (told == most || (view->count > MOST_UNSUMMED && !is_news(&kinds, kernel))))
            continue;
        told++;
        say_failure(document, subject_of(document, kernel), kernel);
    }
    km_index_free(&kinds);
    if (count > told && most)
        document_say(document, BLOCK_LINE, "%zu more cannot launch%s", count - told,
                     document_hint(document, "pick_one"));
    return count;
}

static void say_each(struct document *document, const struct km_view *view,
                     const struct launch_wishes *wishes)
{
    for (size_t i = 0; i < view->count && i < MOST_EXPLAINED; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        if (kernel->occupancy.blocks_per_sm)
            say_launch(document, subject_of(document, kernel), kernel, wishes->blocks_per_sm,
                       wishes->recompiles);
        else if (km_cannot_launch(kernel) && document->audience.people)
            say_failure(document, subject_of(document, kernel), kernel);
        if (wishes->explain)
            say_arithmetic(document, kernel);
    }
    if (view->count > MOST_EXPLAINED)
        document_say(document, BLOCK_NOTE, "Only the first %d are explained%s", MOST_EXPLAINED,
                     document_hint(document, "pick_one"));
}

static bool say_gate(struct document *document, const struct km_view *view,
                     const struct launch_wishes *wishes)
{
    static const struct km_caveat verdicts[KM_GATES] = {
        [KM_GATE_BELOW] = {"gate_missed", "too low"},
        [KM_GATE_UNKNOWN] = {"gate_unknown", "unknown"},
        [KM_GATE_UNLINKED] = {"gate_unlinked",
                              "not final until the code is linked; check the linked file"},
        [KM_GATE_NEEDS_REGISTERS] = {"gate_needs_registers",
                                     "high enough only with the assumed registers"},
        [KM_GATE_NEEDS_DYNAMIC] =
            {"gate_needs_dynamic",
             "high enough only without the dynamic shared memory that the code declares"},
        [KM_GATE_NEEDS_TMEM] = {"gate_needs_tmem", "high enough only without tensor memory, which "
                                                   "the input does not show"},
        [KM_GATE_NEEDS_BLOCK] = {"gate_needs_block", "high enough at some block sizes only"}};
    const double least = wishes->least;
    const struct km_shown mark = km_show(least, KM_UNIT_PERCENT);
    size_t counts[KM_GATES] = {0};
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        const enum km_gate gate = km_gate_of(kernel, least);
        if (counts[gate]++ < MOST_EXPLAINED && gate == KM_GATE_BELOW && view->count > 1 &&
            view->count <= MOST_UNSUMMED)
            document_say(document, BLOCK_ASIDE, "%s has %s", subject_of(document, kernel),
                         KM_PERCENT(kernel->occupancy.theoretical));
    }
    for (enum km_gate gate = KM_GATE_BELOW; gate < KM_GATES; gate++) {
        if (!counts[gate])
            continue;
        size_t *indexes = km_arena_alloc(&document->arena, counts[gate], sizeof *indexes);
        struct block *block = document_record(
            document, LIST_VERDICTS, verdicts[gate].code, NULL,
            "%zu of %zu launches miss%s the gate of %s: the occupancy is %s", counts[gate],
            view->count, counts[gate] == 1 ? "es" : "", mark.text, verdicts[gate].text);
        for (size_t i = 0; i < view->count; i++)
            if (km_gate_of(view->groups[i].kernel, least) == gate)
                indexes[block->kernel_count++] = view->groups[i].kernel->index;
        block->kernels = indexes;
        block->kind = BLOCK_ASIDE;
        if (wishes->gate_in_text)
            document_say(document, BLOCK_NOTE, "%s.", block->text);
    }
    const bool incomplete = view->analysis->profile->incomplete;
    if (incomplete)
        document_record(document, LIST_VERDICTS, "gate_incomplete", NULL,
                        "the gate of %s is not met while a part of the input cannot be read",
                        mark.text)
            ->kind = BLOCK_ASIDE;
    else if (counts[KM_GATE_PASSES] == view->count)
        document_record(document, LIST_VERDICTS, "gate_met", NULL,
                        "every launch meets the gate of %s", mark.text)
            ->kind = BLOCK_HIDDEN;
    return !incomplete && counts[KM_GATE_PASSES] == view->count;
}

/* Returns the launches in the order of the table. */
static struct km_view list_launches(struct document *document, const struct km_view *view,
                                    const struct launch_wishes *wishes, bool swept)
{
    const struct km_result *first = view->groups[0].kernel;
    const bool people = document->audience.people;
    const bool many = people && !swept && view->count > MOST_UNSUMMED;
    const bool worst = wishes->order == KM_USUAL_ORDER && !swept && !first->roofline &&
                       (many || document->audience.top);
    const struct km_view listed = km_order_launches(view, worst ? KM_WORST_FIRST : wishes->order,
                                                    wishes->only_failures, wishes->least);
    bool one_device = true;
    for (size_t i = 0; i < view->count; i++)
        one_device &= view->groups[i].kernel->gpu == first->gpu;
    if (many || !people)
        add_launch_summary(document, view, wishes->least);
    else if (one_device && !is_single(view))
        document_say(document, BLOCK_LINE, "%s", describe_device(document, first->gpu));
    if (wishes->no_table)
        return listed;

    size_t rows = document->audience.top ? document->audience.top : SIZE_MAX;
    rows = many && !document->audience.top ? USUAL_ROWS : rows;
    rows = rows < listed.count ? rows : listed.count;
    if (many && worst && rows)
        document_say(document, BLOCK_HEADING, "The worst kernels");
    document->data = add_launch_table(document, &listed, rows, wishes);
    document->data->data_only = is_single(view) && !wishes->table_always;
    if (rows < listed.count)
        document_record(document, LIST_NONE, "more_launches", NULL, "%zu more left out.",
                        listed.count - rows);
    if (!listed.count)
        document_say(document, BLOCK_LINE, "None of the %zu launches fails.", view->count);
    return listed;
}

bool describe_launches(struct document *document, const struct km_view *view,
                       const struct launch_wishes *wishes)
{
    const struct km_query *query = &view->analysis->parts->query;
    const bool swept = km_query_launches(query) > 1;
    const bool each = is_single(view) || wishes->explain;
    const struct km_view listed = list_launches(document, view, wishes, swept);
    if (each)
        say_each(document, is_single(view) ? view : &listed, wishes);
    const size_t failures = say_failures(document, &listed, each || swept ? 0 : MOST_EXPLAINED);
    say_assumptions(document, view);

    /* A sweep, or a look over devices that nobody named, fails only if nothing in it can launch. */
    const bool launches = swept || query->default_devices ? failures < view->count : !failures;
    return (!(wishes->least > 0) || say_gate(document, view, wishes)) && launches;
}
