/* An operator's arguments as tensors and numbers. Whatever a trace does not say is NaN. */
#pragma once

#include "model/profile/operator.h"

enum { KM_MOST_AXES = 12 };

enum km_number_kind { KM_BOOLEAN, KM_INTEGER, KM_REAL, KM_COMPLEX };

struct km_element_type {
    const char *name;  /* as PyTorch's traces spell it */
    const char *brief; /* "bf16" */
    double bytes;
    enum km_number_kind kind;
    enum km_precision tensor; /* of its products on tensor cores; KM_FP32 if there are none */
};

struct km_tensor {
    int axes;
    double size[KM_MOST_AXES];
    double elements;
    double stored; /* fewer than `elements` where a broadcast repeats them */
};

struct km_argument {
    const struct km_element_type *type; /* NULL unless it holds tensors of a known type */
    bool is_list;
    bool rounded_up;         /* its size is not from the trace, and may be less */
    struct km_tensor tensor; /* of a list, the first, but with the `elements` and `stored` of all */
    int value_count;         /* of a scalar or a list of them; True is 1 */
    double values[KM_MOST_AXES];
};

struct km_argument_list {
    struct km_argument *items;
    size_t count;
};

/*
 * A trace gives no type for a list of tensors, so that is taken from the name of a `kernel` that
 * worked on it, which may be NULL. The caller frees `items`.
 */
struct km_argument_list km_arguments_parse(const struct km_arguments *arguments,
                                           const char *kernel);

/* Past the end of the list, one that holds nothing. */
const struct km_argument *km_argument_at(const struct km_argument_list *list, size_t index);

bool km_argument_has_tensors(const struct km_argument *argument);

/* The length of an axis; -1 is the last. */
double km_axis(const struct km_argument *argument, int axis);

/* What reading all of it moves: 0 if it holds no tensors, NaN if their size is unknown. */
double km_argument_bytes(const struct km_argument *argument);

/*
 * Such as "bf16[8944,1024] [1024,2816]", or NULL if no tensor has a shape. A type holds until the
 * next, and a list of tensors is its number of elements in braces. The `brief` form leaves out
 * repeats, and vectors such as a bias.
 */
const char *km_arguments_show(const struct km_argument_list *list, bool brief,
                              struct km_arena *arena);
