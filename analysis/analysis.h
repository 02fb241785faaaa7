/* The answer to a query. It points into its profile, which must outlive it. */
#pragma once

#include "model/profile/profile.h"
#include "model/result.h"

/* A device of a query. */
struct km_asked {
    const struct km_device *device;
    int own;                   /* the index of the input's GPU that it is, or KM_UNKNOWN */
    const char *contradiction; /* why it is not the input's GPU, if the input has one */
    int index;                 /* among the analysis's devices, or KM_UNKNOWN if it has no place */
};

/* Sources that get one query. There are several only if files bring queries of their own. */
struct km_part {
    struct km_query query;
    int first_source, end_source;
    struct km_asked *asked; /* for each of the query's devices */
};

/* Something that a reader of the results should know. */
struct km_caveat {
    const char *code, *text;
};

struct km_analysis {
    const struct km_profile *profile;
    struct km_query query;
    struct km_part *parts; /* at least one */
    size_t part_count;
    /* The profile's GPUs, completed from the catalogue, and after them those that a query adds. */
    struct km_device *devices;
    size_t device_count;
    struct km_result *results; /* ranked by total time */
    size_t count;
    bool names_recur; /* some kernel ran in several files or processes */
    const struct km_operator_work *operator_work; /* by operator of the profile */
    const bool *selected_operators;
    struct km_result *operators; /* made when km_operator_results() is first called */
    size_t operator_count;
    bool operators_named; /* the query names operators, and no kernel */
    struct km_caveat *caveats;
    size_t caveat_count;
    const char *refusal;           /* the code of the reason why the query has no answer, or NULL */
    const struct km_work **clocks; /* the most reliable ones, by source and the profile's device */
    struct km_arena arena;
};

bool km_part_has(const struct km_part *part, int source);

/* The part that a source belongs to. */
const struct km_part *km_analysis_part(const struct km_analysis *analysis, int source);

/* The index of a device, which is added unless an equal one is there. */
int km_analysis_add_device(struct km_analysis *analysis, const struct km_device *device);

void km_analysis_add_kernel(struct km_analysis *analysis, const struct km_kernel *facts);

KM_PRINTF(3)
void km_analysis_add_caveat(struct km_analysis *analysis, const char *code, const char *format,
                            ...);

/* As km_fail(), with a code by which the caller can add how to mend it. */
#define km_refuse(analysis, code, error, ...)                                                      \
    ((analysis)->refusal = (code), km_fail(error, __VA_ARGS__))

void km_analysis_free(struct km_analysis *analysis);
