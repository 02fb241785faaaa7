/* Operators that pass over their tensors, and so are judged by their bytes. */
#pragma once

#include "model/operators/formulas.h"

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
