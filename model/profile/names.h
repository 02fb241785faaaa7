/* Short forms of C++ kernel names, which reach many kilobytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct km_substring {
    const char *text;
    size_t length;
};

bool km_substring_equal(struct km_substring a, struct km_substring b);
bool km_substring_is(struct km_substring part, const char *text);

/* The function's own name: "gemm" of "void ns::gemm<float, 128>(float const*)". */
struct km_substring km_base_name(const char *name);

bool km_same_base_name(const char *a, const char *b);

enum { KM_SHORT_NAME_BYTES = 128 };

/* The base name with its template arguments, each cut to its own base name: "gemm<float, 128>". */
void km_short_name(const char *name, char short_name[KM_SHORT_NAME_BYTES]);
