/*
 * Reading CUDA binaries takes two passes. The first finds the images (cubins and PTX) by their
 * headers alone: containers.c and fatbin.c. The second unpacks and parses them: images.c, with
 * cubin.c and ptx.c.
 */
#pragma once

#include <stdint.h>

#include "model/profile/profile.h"

#define KM_FATBIN_MAGIC "\x50\xed\x55\xba"

enum { KM_MOST_IMAGE_BYTES = 1 << 30, KM_MOST_FUNCTIONS = 1 << 21 };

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

struct km_image {
    struct km_extent extent;
    enum km_packing packing;
    uint64_t unpacked_size;
    size_t fatbin;       /* the number of the fat binary that holds it */
    struct km_code code; /* as far as its entry there tells; a bare cubin has none */
    bool beside_cubin;   /* PTX whose kernels a cubin names, so that it need not be unpacked */
    bool for_relinking;  /* PTX of kernels that were linked, unless the linker dropped them */
    struct km_functions functions;
};

struct km_binary {
    int file;
    uint64_t size;
    struct km_image *images;
    size_t image_count, fatbin_count;
    const char *fault; /* why some kernels may be missing: "is cut short" */
};

/* Faults that several parts find. */
#define KM_BINARY_CUT "is cut short; copy or build it again"
#define KM_BINARY_DAMAGED "has damaged CUDA code; copy or build it again"

/* Whether a file with these first bytes may hold CUDA code. */
bool km_is_binary(const char *head, size_t size);

/* Lists the images of an ELF file, an archive or a fat binary. */
void km_find_images(struct km_binary *binary);

enum km_fatbins {
    KM_FATBINS_ALONE,        /* with only padding between them */
    KM_FATBINS_AMONG_OTHERS, /* anywhere in other data */
    KM_FATBINS_LINKED        /* the inputs of a device link that is in the file too */
};

/* Lists the images of the fat binaries in a range that lies inside the file. */
void km_find_fatbins(struct km_binary *binary, struct km_extent range, enum km_fatbins setting);

/* Parses the images that were found, adds their kernels to the profile, and frees them. */
void km_read_images(struct km_binary *binary, struct km_profile *profile);

/* These append the kernels of an image, with names that point into its bytes. PTX ends in a NUL. */
bool km_parse_cubin(char *bytes, size_t size, struct km_functions *functions);
bool km_parse_ptx(char *text, struct km_functions *functions);

/* Gives the functions from `first` on the launch that Triton's metadata beside the file states. */
void km_apply_triton_metadata(const char *cubin_path, struct km_profile *profile, size_t first);

/* Adds the kernels of an open file; `path` may be NULL. Returns the binary's fault, or NULL. */
const char *km_read_binary(int file, const char *path, struct km_profile *profile);
