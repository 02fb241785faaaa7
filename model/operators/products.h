/* Matrix products, attention and convolution. A multiply-add is two FLOPs, and a bias is none. */
#pragma once

#include "model/operators/formulas.h"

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
