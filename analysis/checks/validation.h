/* Holding the model, the device's file and the user's paper counts against the counters. */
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
};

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

void km_check_occupancy(struct km_checks *checks, const struct km_result *kernel,
                        const struct km_device *gpu);
void km_check_roof(struct km_checks *checks, const struct km_result *kernel,
                   const struct km_device *gpu);
void km_check_paper(struct km_checks *checks, const struct km_result *kernel,
                    const struct km_device *gpu);

/* Notes the ceiling of the launch itself, and whether more occupancy would help. */
void km_check_launch(struct km_checks *checks, const struct km_result *kernel);

/*
 * Holds `spec`, a device file as it was written, against what the GPU at that index and its
 * counters say. `named` is whether the user chose the file.
 */
void km_check_device(struct km_checks *checks, int index, const struct km_device *gpu,
                     const struct km_device *spec, bool named, const struct km_work *work);
