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
