/*
 * The formulas behind the table of operators. Each finds its arguments by their roles: a row of the
 * table gives a letter to each argument in turn, with "-" for one that does not matter.
 */
#pragma once

#include "model/figure.h"
#include "model/operators/tensors.h"

/* The work of one call. Either count is NaN if it is unknown. */
struct km_call_work {
    double flops, bytes;
    const struct km_element_type *type; /* of the operands */
    enum km_side flops_side, bytes_side;
};

struct km_operands {
    const char *name, *roles;
    double factor; /* the row's: FLOPs for each element, or passes over a product */
    struct km_argument_list arguments;
    struct km_argument_list outer; /* those of the caller that it is a part of */
    const double *output_elements; /* of a convolution, if its backward operator gave them away */
};

typedef struct km_call_work km_work_formula(const struct km_operands *operands);

/* The first argument with this role. If there is none, one that holds nothing. */
const struct km_argument *km_operand(const struct km_operands *operands, char role);

/* A scalar, or an item of a list whose last item stands for the rest. Else `otherwise`. */
double km_operand_value(const struct km_operands *operands, char role, int index, double otherwise);

/* a and b are the factors (t: b, transposed), r is also read, and w is the output, if given. */
km_work_formula km_matrix_product;
/* x is the input and w all the weights. */
km_work_formula km_recurrence;
/*
 * q, k and v are batch, sequence, head, size; Q, K and V have the head before the sequence. c is
 * causal from the last key and C from the first, m is either (2 or 1), l is a window, n is the
 * starts of packed sequences, and r is also read. With g, the output's gradient, it goes backward.
 */
km_work_formula km_attention;
/* x input, w weight, s stride, p padding, d dilation, t transposed (T always), o output padding. */
km_work_formula km_convolution;
/* g is the output's gradient, x the input, w the weight, t as above and m the gradients wanted. */
km_work_formula km_convolution_backward;

/* r is read, w written, u both, and o is read and has an output of its size, or h of half. */
km_work_formula km_streaming;
/* The arguments with role r are broadcast together. With `?` among the roles, it gives booleans. */
km_work_formula km_elementwise;
/* x is reduced along the axes in d. */
km_work_formula km_reduction;
/* x is pooled by the kernel k, with s, p and d as in a convolution; i adds indices. */
km_work_formula km_pooling;
/* The last axes of x become those in s. */
km_work_formula km_resampling;
/* Slices of x along the axis d are picked by i; single elements are picked by e. */
km_work_formula km_picking;
/* A kernel of torch.compile. */
km_work_formula km_compiled;
