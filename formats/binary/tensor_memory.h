/* How much tensor memory a kernel allocates. Only its instructions say. */
#pragma once

#include <stddef.h>

/* Each gives the columns: 0 for none, and KM_UNKNOWN if the kernel decides them as it runs. */
int km_sass_tmem_columns(const unsigned char *code, size_t size);
int km_ptx_tmem_columns(const char *body);
