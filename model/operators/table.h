/* The operators whose work follows from their shapes. */
#pragma once

#include "model/operators/formulas.h"

enum km_operator_kind {
    KM_OP_UNKNOWN,
    KM_OP_PRODUCT,
    KM_OP_ATTENTION,
    KM_OP_CONVOLUTION,
    KM_OP_NORMALISATION,
    KM_OP_SOFTMAX,
    KM_OP_ELEMENTWISE,
    KM_OP_REDUCTION,
    KM_OP_COPY,
    KM_OP_COMPILED,
    KM_OP_IRREGULAR, /* gathers, scatters and sorts, which cannot stream at the roof's rate */
    KM_OP_DECLARED,
    KM_OP_TRANSFER,
    KM_OP_COMMUNICATION,
    KM_OP_KINDS
};

/* "product", "attention"..., or NULL for KM_OP_UNKNOWN. */
const char *km_operator_kind_name(enum km_operator_kind kind);

/* Whether it is a product, attention or a convolution: the work that counts as the model's. */
bool km_operator_kind_multiplies(enum km_operator_kind kind);

struct km_operator_row {
    enum km_operator_kind kind;
    km_work_formula *formula;
    const char *roles;
    double factor;
    const char *names;     /* with a space between them, and without "aten::" */
    size_t most_arguments; /* if not 0, the row is for an old version that had no more */
};

/* NULL for an operator that the table lacks. */
const struct km_operator_row *km_operator_row(const char *name, size_t arguments);
