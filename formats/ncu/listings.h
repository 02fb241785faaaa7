/* A report's counters by address, joined with its modules into a listing for each kernel. */
#pragma once

#include "formats/ncu/modules.h"

/* A metric whose instances are by address. */
struct km_tallied {
    enum km_tally tally;
    const char *stall; /* for samples */
    struct pb_message metric;
};

/* It starts with empty modules, and the rest zeroed. */
struct km_listings {
    struct km_modules modules;
    struct km_draft *drafts; /* by kernel */
    size_t draft_count;

    /* Of the launch that is being read. */
    struct km_tallied tallied[KM_TALLIES + 2 * KM_MOST_STALLS];
    size_t tallied_count;
    struct pb_message function_addresses;
    struct km_module *module;
    struct km_span *spans;
    size_t span_count;
};

/* Whether km_listings_offer() has a use for a metric. */
bool km_listings_want(const char *metric);

/*
 * For each launch: begin, offer its metrics, which must last until the next launch begins, and
 * locate its code. Then the last two may be called.
 */
void km_listings_begin(struct km_listings *listings);
void km_listings_offer(struct km_listings *listings, const char *name, struct pb_message metric);
void km_listings_locate(struct km_listings *listings, uint64_t process, uint64_t reference,
                        const char *mangled);

/* Thread instructions of HFMA2. False if the launch has none, or lacks its code or its counts. */
bool km_listings_split_hfma2(const struct km_listings *listings, double *work, double *constants);

/* Adds the launch's counts to those of a kernel of the profile. */
void km_listings_add(struct km_listings *listings, size_t kernel);

/* Gives the kernels their listings, and frees the rest. */
void km_listings_finish(struct km_listings *listings);
