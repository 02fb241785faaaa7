/* Passing what is known between a trace's operators and the kernels that they launched. */
#pragma once

#include "analysis/predict/kernel.h"
#include "analysis/view.h"

/* The kernels of a view, found by their name, GPU and launch. */
struct km_kernel_rows {
    struct km_index keys;
    size_t *rows; /* by number in `keys` */
};

struct km_kernel_rows km_kernel_rows_of(const struct km_view *view);
void km_kernel_rows_free(struct km_kernel_rows *rows);

/* Gives the kernels that have no counts the mean work of the operators whose main kernel they are.
 */
void km_lend_shapes(const struct km_view *view, const struct km_kernel_rows *rows,
                    struct km_demand *demands);

/* An operator's prediction from those of its kernels, which are in the order of `rows`. */
struct km_prediction km_predict_by_kernels(const struct km_analysis *analysis,
                                           const struct km_result *op,
                                           const struct km_kernel_rows *rows,
                                           const struct km_prediction *kernels);
