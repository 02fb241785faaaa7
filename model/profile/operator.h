/* The calls of a framework's operator that had the same arguments, and what they launched. */
#pragma once

#include "model/profile/kernel.h"
#include "support/index.h"

/*
 * What a trace says of a call's arguments. Each text has a ";" between arguments, and is empty if
 * the trace lacks it.
 */
struct km_arguments {
    const char *dims;    /* "[8,64];[];[[2,3],[4]]": a tensor, a scalar and a list of tensors */
    const char *types;   /* "float;Scalar;TensorList" */
    const char *strides; /* as `dims` */
    const char *values;  /* ";[1,1];True": scalars and lists, less fractions */
    const char *outer;   /* the dims of a caller that was split into this and its like */
};

struct km_operator_kernel {
    size_t kernel; /* an index into the profile's kernels */
    size_t launches;
    double ns;
};

struct km_operator {
    /*
     * The operator as if it were a kernel whose launches are its calls. A call's duration is that
     * of all its kernels, copies and memsets. The name is NULL for what no operator launched.
     */
    struct km_kernel calls;
    struct km_arguments arguments;
    bool crosses_bus; /* it copied to or from the host or another GPU */
    struct km_operator_kernel *kernels;
    size_t kernel_count;
};

/* A zeroed list is empty. */
struct km_operators {
    struct km_operator *items;
    size_t count;
    struct km_index keys, pairs;
    size_t *places; /* by number in `pairs`, a kernel's place among its operator's */
};

/*
 * The operator with the name, process, range, rank, source, device, arguments and `crosses_bus` of
 * `like`, whose texts must be the profile's. The pointer lasts until the next is added.
 */
struct km_operator *km_operators_add(struct km_operators *operators,
                                     const struct km_operator *like);

void km_operator_add_call(struct km_operator *op, double ns);

/* Adds launches of a kernel to those of an operator in the list. */
void km_operator_add_kernel(struct km_operators *operators, struct km_operator *op,
                            struct km_operator_kernel launched);

void km_operators_free(struct km_operators *operators);
