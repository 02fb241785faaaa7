/* The PTX of a module, and what comes of compiling a kernel of it. */
#pragma once

#include <stdint.h>

#include "model/profile/kernel.h"

/* Only its place is kept, since few commands need it and a library can hold gigabytes. */
struct km_ptx {
    int architecture;
    char suffix;
    const char *text; /* of a bare PTX file; else NULL, and the rest says where it is */
    const char *path;
    uint64_t start, size, unpacked_size;
    int packing;
    uint64_t entry;            /* where its header in a fat binary starts, or 0 */
    const struct km_ptx *next; /* the same module's, for another architecture */
};

/* The PTX of a kernel that suits a compute capability best, or NULL. `code` may be NULL. */
const struct km_ptx *km_code_ptx(const struct km_code *code, int compute_capability);

struct km_build {
    const struct km_ptx *ptx;
    const char *mangled;
    int architecture;
    int cap; /* on registers; 0 leaves the kernel's options and directives as they are */

    bool done;             /* already, so that it need not run */
    const char *complaint; /* why it did not compile; or NULL, and then: */
    struct km_launch launch;
    struct km_code code; /* its spills include those of callees */
};
