/*
 * What a CUDA binary holds. Reading one takes two passes. The first finds its images (cubins and
 * PTX) by their headers alone: containers.c and fatbin.c. The second unpacks and parses them:
 * images.c, with cubin.c and ptx.c.
 */
#pragma once

#include <stdint.h>

#include "model/profile/profile.h"

enum { KM_MOST_FUNCTIONS = 1 << 21 };

/* A range of a file. */
struct km_extent {
    uint64_t start, size;
};

enum km_packing { KM_PLAIN, KM_LZ4, KM_ZSTD };

/* The kernels of one image. */
struct km_functions {
    struct km_function *items;
    size_t count;
};

struct km_code_image {
    struct km_extent extent;
    enum km_packing packing;
    uint64_t unpacked_size;
    uint64_t entry;      /* where its header in a fat binary starts, or 0 */
    size_t fatbin;       /* the number of the fat binary that holds it */
    struct km_code code; /* as far as its entry there tells; a bare cubin has none */
    bool beside_cubin;   /* PTX whose kernels a cubin names, so that it need not be unpacked */
    bool for_relinking;  /* PTX of kernels that were linked, unless the linker dropped them */
    struct km_functions functions;
};

struct km_binary {
    int file;
    uint64_t size;
    struct km_code_image *images;
    size_t image_count, fatbin_count;
    const char *path;  /* the profile's copy; NULL if the file cannot be opened again */
    const char *fault; /* why some kernels may be missing: "is cut short" */
};

/* Faults that several parts find. */
#define KM_BINARY_CUT "is cut short; copy or build it again"
#define KM_BINARY_DAMAGED "has damaged CUDA code; copy or build it again"
