/* A kernel's machine instructions: the source line of each, and what a profiler counted at it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/index.h"

/* A source file, as a line table names it. */
struct km_file {
    const char *path;         /* equal paths are equal pointers */
    uint64_t size, modified;  /* when it was compiled, in bytes and Unix time; 0 if unknown */
    const char *const *lines; /* its text, not cleaned; NULL if it was not found */
    size_t line_count;
    bool changed;    /* the text is from a file of another size, so its lines may have moved */
    bool is_library; /* a header of the toolkit or of a template library */
};

/* The last part of its path, which may be one of Windows. */
const char *km_file_name(const struct km_file *file);

struct km_place {
    const struct km_file *file; /* NULL if no table gives a line */
    int line;
};

enum km_tally {
    KM_TALLY_INSTRUCTIONS, /* executed by warps */
    KM_TALLY_THREADS,      /* that took part in them */
    KM_TALLY_SECTORS,      /* of global memory */
    KM_TALLY_IDEAL_SECTORS,
    KM_TALLY_LOCAL_SECTORS,
    KM_TALLY_WAVEFRONTS, /* of shared memory */
    KM_TALLY_IDEAL_WAVEFRONTS,
    KM_TALLY_SAMPLES,
    KM_TALLIES
};

enum { KM_MOST_STALLS = 24, KM_INSTRUCTION_BYTES = 16 };

struct km_tallies {
    double of[KM_TALLIES];
    double stalls[KM_MOST_STALLS]; /* the samples, by the listing's reasons */
};

/* What the code itself says of an instruction. These are bits. */
enum km_instruction_mark { KM_IS_SPILL = 1, KM_IS_LOCAL = 2, KM_IS_FP64 = 4 };

struct km_instruction {
    const char *function;   /* its symbol; NULL for an address outside the kernel's module */
    const char *mnemonic;   /* NULL if unknown */
    const char *helper;     /* a routine that the compiler added, such as a division's; or NULL */
    struct km_place place;  /* the user's line: of inlined code, the outermost call of theirs */
    struct km_place origin; /* the line that was inlined there, or else the same */
    uint32_t offset;
    uint32_t build; /* a hash of its function's code: autotuners give several builds one name */
    unsigned marks;
    struct km_tallies *tallies;                /* NULL if nothing was counted */
    unsigned char bytes[KM_INSTRUCTION_BYTES]; /* all 0 if unknown */
};

/* The number of an instruction among those that an index has seen. */
size_t km_instruction_number(struct km_index *index, const struct km_instruction *instruction);

/* It lists only instructions that have a count or a mark, in no order. */
struct km_listing {
    struct km_instruction *instructions;
    size_t count;
    size_t launches;                    /* the counts are sums over this many; 0 for a binary */
    unsigned counted;                   /* a bit for each tally that the profiler collected */
    unsigned known_marks;               /* those that the code could tell */
    const char *stalls[KM_MOST_STALLS]; /* the reasons, such as "long_scoreboard" */
    int architecture;                   /* of the code; 0 if the input holds none */
    char suffix;
    bool has_lines;
};

/* The number of a reason for stalls, which is added if new. KM_UNKNOWN if there is no room. */
int km_listing_stall(struct km_listing *listing, const char *reason);

/* Moves a listing, whose array is on the heap, into an arena. */
const struct km_listing *km_listing_keep(struct km_listing *listing, struct km_arena *arena);

/* How far a reader goes into the code that a file holds. Each step includes those before it. */
enum km_depth {
    KM_DEPTH_NONE = -1,
    KM_DEPTH_WORK,    /* as far as FLOPs depend on it */
    KM_DEPTH_LINES,   /* listings of measured kernels that have line tables */
    KM_DEPTH_OFFSETS, /* of all measured kernels */
    KM_DEPTH_BINARIES /* and of compiled ones */
};
