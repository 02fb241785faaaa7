/* Holding the model, the device's file and the user's declared counts against the counters. */
#pragma once

#include "model/result.h"
#include "support/memory.h"
#include "support/units.h"

enum km_verdict {
    KM_NOT_CHECKED, /* a counter is missing */
    KM_NOTED,       /* worth knowing, but nothing was predicted */
    KM_AGREES,
    KM_EXPLAINED,   /* they differ, for a cause that is no fault */
    KM_UNEXPLAINED, /* they differ by more than any such cause would give */
    KM_CONTRADICTS,
    KM_VERDICTS
};

struct km_check {
    const struct km_result *kernel; /* NULL for a check of the device */
    int device;
    const char *name;
    enum km_unit unit;
    double predicted, measured;
    enum km_verdict verdict;
    const char *text;
    enum km_origin
        origins[2]; /* of the predicted and the measured figure, if they have a standing */
    enum km_side sides[2];
};

/* A check of a kernel, with all but its verdict and text. */
struct km_check km_check_of(const struct km_result *kernel, const char *name, enum km_unit unit,
                            struct km_figure predicted, struct km_figure measured);

/* A zeroed list is empty. */
struct km_checks {
    struct km_check *items;
    size_t count;
    struct km_arena arena;
};

/* Adds a check that has all but its verdict and text. */
KM_PRINTF(4)
void km_checks_add(struct km_checks *checks, struct km_check check, enum km_verdict verdict,
                   const char *format, ...);
void km_checks_free(struct km_checks *checks);

const char *km_verdict_name(enum km_verdict verdict);
