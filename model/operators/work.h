/* The work of one call of an operator, from its shapes. */
#pragma once

#include "model/operators/table.h"
#include "model/profile/profile.h"

struct km_operator_work {
    const char *name; /* NULL for the kernels that no operator launched */
    enum km_operator_kind kind;
    const char *shapes, *brief_shapes; /* as km_arguments_show() gives them */
    struct km_figure flops, bytes;
    const struct km_element_type *type; /* of its operands, or NULL */
    enum km_precision precision;
    bool unit_assumed; /* its kernels do not say whether they used tensor cores */
    bool misaligned;
    /* Of its largest tensor with three axes or more, a batched product's output included. */
    double batch_elements;
    double kernel_seconds; /* of all its calls, without copies and memsets */
    size_t main_kernel;    /* the profile's index of its longest kernel, or KM_NOT_FOUND */
};

/*
 * Old traces lack a convolution's stride and padding, but its backward operator shows the size of
 * its output. This holds those sizes, by the shapes of the input and the weight.
 */
struct km_output_sizes {
    struct km_index keys;
    double *elements;
};

struct km_output_sizes km_output_sizes_find(const struct km_operators *operators);
void km_output_sizes_free(struct km_output_sizes *sizes);

/* The arguments of one of the profile's operators. The caller frees `items`. */
struct km_argument_list km_operator_arguments(const struct km_profile *profile,
                                              const struct km_operator *op);

/* Sets the precision from the work's kind and type, and from the names of its kernels. */
void km_operator_choose_precision(const struct km_profile *profile, const struct km_operator *op,
                                  const struct km_device *gpu, struct km_operator_work *work);

/* `gpu` is the one that it ran on. The text of the shapes goes in the arena. */
struct km_operator_work km_operator_work(const struct km_profile *profile,
                                         const struct km_operator *op, const struct km_device *gpu,
                                         const struct km_output_sizes *sizes,
                                         struct km_arena *arena);
