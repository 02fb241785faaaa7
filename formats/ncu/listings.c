#include "formats/ncu/listings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "formats/binary/sass.h"
#include "formats/ncu/metric.h"
#include "model/metrics/tallies.h"
#include "support/sort.h"

/* Without its code, a function is taken to end here at the latest. */
enum { LONGEST_FUNCTION = 1 << 22 };

/* Where a function lay during a launch. */
struct km_span {
    uint64_t start, size;
    const struct km_routine *routine; /* NULL without its code */
    const char *function;
    uint32_t build;
};

/* A listing that is still growing. */
struct km_draft {
    struct km_listing listing;
    struct km_index spots; /* numbers its instructions, by function and offset */
    struct km_index functions;
};

bool km_listings_want(const char *metric)
{
    const char *stall;
    return km_tally_of(metric, &stall) != KM_TALLIES || strcmp(metric, KM_FUNCTION_ADDRESSES) == 0;
}

void km_listings_begin(struct km_listings *listings)
{
    listings->tallied_count = listings->span_count = 0;
    listings->function_addresses = (struct pb_message){0};
}

/* A metric may come twice, and the last counts. One with a total but no addresses is of no use. */
void km_listings_offer(struct km_listings *listings, const char *name, struct pb_message metric)
{
    struct km_tallied offered = {.metric = metric};
    offered.tally = km_tally_of(name, &offered.stall);
    if (offered.tally == KM_TALLIES) {
        listings->function_addresses = metric;
        return;
    }
    size_t at = 0;
    while (at < listings->tallied_count && (listings->tallied[at].tally != offered.tally ||
                                            listings->tallied[at].stall != offered.stall))
        at++;
    if (at == KM_COUNT(listings->tallied) ||
        (!pb_find(metric, METRIC_INSTANCE).number &&
         metric_number(metric_field(metric, METRIC_VALUE)) != 0))
        return;
    listings->tallied[at] = offered;
    listings->tallied_count += at == listings->tallied_count;
}

/* Moves to the next instance that is above 0. */
static bool next_count(struct pb_message *metric, uint64_t *address, double *count)
{
    for (struct pb_field instance; pb_next(metric, &instance);) {
        *count = metric_number(metric_field(instance.inner, INSTANCE_VALUE));
        if (instance.number == METRIC_INSTANCE && *count > 0 && *count < 0x1p64) {
            *address = metric_field(instance.inner, INSTANCE_ID).value;
            return true;
        }
    }
    return false;
}

/* Functions */

static int by_start(const void *a, const void *b)
{
    const struct km_span *ours = a;
    const struct km_span *theirs = b;
    return KM_ORDER(ours->start, theirs->start);
}

static void add_span(struct km_listings *listings, uint64_t start)
{
    struct km_span *span = KM_APPEND(listings->spans, listings->span_count);
    span->start = start;
    span->routine = listings->module ? km_module_routine_at(listings->module, start) : NULL;
}

/* If the report has not said where the kernel lies, it is the only function that has no name. */
static struct km_span *kernel_span(struct km_listings *listings, const struct km_routine *kernel)
{
    struct km_span *found = NULL;
    size_t unnamed = 0;
    for (struct km_span *span = listings->spans; span < listings->spans + listings->span_count;
         span++) {
        if (kernel && span->routine == kernel)
            return span;
        found = span->routine ? found : span;
        unnamed += !span->routine;
    }
    return unnamed == 1 ? found : NULL;
}

static void name_spans(struct km_listings *listings, const char *mangled)
{
    struct km_profile *profile = listings->modules.profile;
    const struct km_routine *code =
        listings->module ? km_routine_named(&listings->module->routines, mangled, strlen(mangled))
                         : NULL;
    struct km_span *kernel = kernel_span(listings, code);
    if (kernel)
        kernel->routine = code;
    for (struct km_span *span = listings->spans; span < listings->spans + listings->span_count;
         span++) {
        char unnamed[48];
        snprintf(unnamed, sizeof unnamed, "(function at %#" PRIx64 ")", span->start);
        const char *name = span->routine ? span->routine->name : unnamed;
        span->function = km_profile_text(profile, span == kernel ? mangled : name);
        if (span->routine && profile->depth >= KM_DEPTH_LINES)
            span->build = (uint32_t)XXH3_64bits(span->routine->bytes, span->routine->size);
        span->size = span->routine ? span->routine->size : LONGEST_FUNCTION;
    }
}

void km_listings_locate(struct km_listings *listings, uint64_t process, uint64_t reference,
                        const char *mangled)
{
    if (!listings->tallied_count && listings->modules.profile->depth < KM_DEPTH_BINARIES)
        return;
    listings->module = km_modules_open(&listings->modules, process, reference);
    for (struct pb_field instance; pb_next(&listings->function_addresses, &instance);)
        if (instance.number == METRIC_INSTANCE)
            add_span(listings, metric_field(instance.inner, INSTANCE_VALUE).value);
    if (!listings->span_count)
        return;
    qsort(listings->spans, listings->span_count, sizeof *listings->spans, by_start);
    name_spans(listings, mangled);
}

/* NULL for an address outside the launch's functions. */
static const struct km_span *span_at(const struct km_listings *listings, uint64_t address)
{
    const struct km_span *span = listings->spans;
    for (size_t count = listings->span_count; count > 1; count -= count / 2)
        span += span[count / 2].start <= address ? count / 2 : 0;
    return address - span->start < span->size ? span : NULL;
}

/* FP16 */

bool km_listings_split_hfma2(const struct km_listings *listings, double *work, double *constants)
{
    if (!listings->span_count || !listings->module)
        return false;
    struct pb_message metric = {0};
    for (size_t i = 0; i < listings->tallied_count; i++)
        if (listings->tallied[i].tally == KM_TALLY_THREADS)
            metric = listings->tallied[i].metric;
    double sums[3] = {0};
    double threads;
    for (uint64_t address; next_count(&metric, &address, &threads);) {
        const struct km_routines *routines = &listings->module->routines;
        const struct km_span *span = span_at(listings, address);
        const unsigned char *bytes =
            span && span->routine ? km_routine_bytes(routines, span->routine, address - span->start)
                                  : NULL;
        if (!bytes)
            return false;
        sums[km_sass_hfma2(bytes, routines->code.architecture)] += threads;
    }
    *work = sums[KM_HFMA2_OF_DATA];
    *constants = sums[KM_HFMA2_OF_ZERO];
    return *work + *constants > 0;
}

/* Listings */

/* An instruction with a mark is listed even if it never ran. */
static void add_function(const struct km_listings *listings, struct km_draft *draft,
                         const struct km_span *span)
{
    struct km_listing *listing = &draft->listing;
    const size_t known = draft->functions.count;
    const struct km_instruction start = {span->function, .build = span->build};
    if (km_instruction_number(&draft->functions, &start) < known || !span->routine)
        return;
    const size_t first = listing->count;
    km_routine_list(&listings->module->routines, span->routine, span->function, listing);
    for (size_t i = first; i < listing->count; i++) {
        listing->instructions[i].build = span->build;
        km_instruction_number(&draft->spots, &listing->instructions[i]);
    }
}

static struct km_tallies *tallies_at(const struct km_listings *listings, struct km_draft *draft,
                                     uint64_t address)
{
    struct km_listing *listing = &draft->listing;
    const struct km_span *span = span_at(listings, address);
    struct km_instruction spot = {0};
    if (span)
        spot = (struct km_instruction){span->function, .offset = (uint32_t)(address - span->start),
                                       .build = span->build};
    const size_t number = km_instruction_number(&draft->spots, &spot);
    if (number == listing->count) {
        struct km_instruction *added = KM_APPEND(listing->instructions, listing->count);
        *added = spot;
        if (span && span->routine)
            km_routine_describe(&listings->module->routines, span->routine, added);
    }
    struct km_tallies **tallies = &listing->instructions[number].tallies;
    if (!*tallies)
        *tallies = km_arena_alloc(&listings->modules.profile->arena, 1, sizeof **tallies);
    return *tallies;
}

static void add_counts(const struct km_listings *listings, struct km_draft *draft,
                       struct km_tallied tallied)
{
    const int stall = tallied.stall ? km_listing_stall(&draft->listing, tallied.stall) : KM_UNKNOWN;
    double count;
    draft->listing.counted |= 1U << tallied.tally;
    for (uint64_t address; next_count(&tallied.metric, &address, &count);) {
        struct km_tallies *tallies = tallies_at(listings, draft, address);
        tallies->of[tallied.tally] += count;
        if (stall != KM_UNKNOWN)
            tallies->stalls[stall] += count;
    }
}

void km_listings_add(struct km_listings *listings, size_t kernel)
{
    const enum km_depth depth = listings->modules.profile->depth;
    bool wanted = listings->span_count && depth >= KM_DEPTH_OFFSETS;
    for (size_t i = 0; i < listings->span_count; i++)
        wanted |= listings->spans[i].routine && listings->spans[i].routine->stretch_count;
    if (!wanted)
        return;
    while (listings->draft_count <= kernel)
        (void)KM_APPEND(listings->drafts, listings->draft_count);
    struct km_draft *draft = &listings->drafts[kernel];
    draft->listing.launches += listings->tallied_count > 0;
    for (size_t i = 0; i < listings->span_count; i++)
        add_function(listings, draft, &listings->spans[i]);
    for (size_t i = 0; i < listings->tallied_count; i++)
        add_counts(listings, draft, listings->tallied[i]);
}

void km_listings_finish(struct km_listings *listings)
{
    struct km_profile *profile = listings->modules.profile;
    for (size_t i = 0; i < listings->draft_count; i++) {
        struct km_draft *draft = &listings->drafts[i];
        if (draft->listing.launches || draft->listing.architecture)
            profile->kernels[i].listing = km_listing_keep(&draft->listing, &profile->arena);
        km_index_free(&draft->spots);
        km_index_free(&draft->functions);
    }
    free(listings->drafts);
    free(listings->spans);
    km_modules_close(&listings->modules);
}
