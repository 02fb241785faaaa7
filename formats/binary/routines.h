/* The machine code in a cubin: its kernels and callees, their instructions and their lines. */
#pragma once

#include <libelf.h>

#include "formats/binary/contents.h"
#include "formats/binary/line_table.h"

/* Code that the compiler appended to a function, such as the slow path of a division. */
struct km_helper {
    const char *name; /* the profile's */
    uint64_t start, size;
};

/* A ".text" section. It includes the subroutines that the compiler gave its function. */
struct km_routine {
    const char *name; /* in the cubin, not cleaned */
    const unsigned char *bytes;
    size_t size;
    uint64_t address;      /* where it was loaded, in a cubin that an old profiler relocated */
    const Elf_Data *notes; /* the compiler's, or NULL */
    const struct km_line_stretch *stretches;
    size_t stretch_count;
    struct km_helper *helpers;
    size_t helper_count;
    size_t *callees; /* the numbers of the routines that it calls directly */
    size_t callee_count;
};

/* It borrows the cubin's bytes. */
struct km_routines {
    struct km_routine *items;
    size_t count;
    struct km_index names; /* numbers the items */
    struct km_code code;
    unsigned known_marks;
    struct km_line_table lines; /* by routine, then by offset */
    Elf *elf;
};

/* A damaged cubin gives few routines or none. Lines are decoded if the profile's depth asks. */
void km_routines_open(struct km_routines *routines, char *bytes, size_t size,
                      struct km_profile *profile);
void km_routines_close(struct km_routines *routines);

struct km_routine *km_routine_named(const struct km_routines *routines, const char *name,
                                    size_t length);

/* The instruction at an offset, or NULL if there is none or its encoding is an old one. */
const unsigned char *km_routine_bytes(const struct km_routines *routines,
                                      const struct km_routine *routine, uint64_t offset);

/* Fills in what the code says of the instruction at `instruction->offset`, but for spills. */
void km_routine_describe(const struct km_routines *routines, const struct km_routine *routine,
                         struct km_instruction *instruction);

/* Appends to a listing, whose array is on the heap, the routine's instructions that have marks. */
void km_routine_list(const struct km_routines *routines, const struct km_routine *routine,
                     const char *function, struct km_listing *listing);

/* Gives the kernels of a cubin their listings, which include the functions that they call. */
void km_list_kernels(char *bytes, size_t size, struct km_functions *kernels,
                     struct km_profile *profile);
