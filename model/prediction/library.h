/* What the name of a kernel tells a prediction. */
#pragma once

#include <kmodel.h>

/* Whether it is a library's matrix product, convolution or attention, and if so in what type. */
bool km_is_library_product(const char *name, enum km_precision *precision);

/* Whether it is one of PyTorch's kernels that do little but stream through their tensors. */
bool km_is_library_stream(const char *name);
