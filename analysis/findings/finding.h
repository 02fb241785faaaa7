/* Why a run is slow, and what to try. Every source of findings adds to one list. */
#pragma once

#include "model/result.h"
#include "support/memory.h"

enum { KM_MOST_EVIDENCE = 4 };

/* A finding that saves a smaller share of the time is dropped. */
#define KM_LEAST_SAVING 0.01

/* A cause that concerns the whole run is worth telling from this share of the time. */
#define KM_NOTABLE 0.05

struct km_finding {
    const char *code; /* "bank_conflicts" */
    const char *title;
    const struct km_result *kernel; /* NULL for a finding about the run or an operator */
    const char *subject;            /* what it is about, if that is no kernel; may be NULL */
    const char *evidence;           /* a clause, with no capital and no full stop */
    struct km_named figures[KM_MOST_EVIDENCE]; /* the numbers of that clause */
    const char *advice;                        /* whole sentences */
    struct km_figure gain;   /* the share of its kernel's time that the cure could save */
    struct km_figure saving; /* seconds, over the whole run */
    bool needs_counters;     /* the next step is to profile the kernel */
    bool needs_source;       /* the next step is to find the line, unless `place` names it */
    const char *place;       /* "gemm.cu:42", or NULL */
};

/* A zeroed list is empty. */
struct km_findings {
    struct km_finding *items;
    size_t count;
    double run_seconds; /* kernels, transfers and idle time, whatever the query selects */
    bool picked;        /* the query leaves some kernels out */
    struct km_arena arena;
};

/* Clean text that lives as long as the list. */
KM_PRINTF(2) const char *km_findings_text(struct km_findings *findings, const char *format, ...);

void km_findings_add(struct km_findings *findings, const struct km_finding *finding);

/* Puts the largest saving first, and drops those that are too small a part of `seconds`. */
void km_findings_rank(struct km_findings *findings, double seconds);

void km_findings_free(struct km_findings *findings);
