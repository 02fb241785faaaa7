/* What a command has to say, in no particular format. A zeroed document is empty. */
#pragma once

#include "model/result.h"
#include "support/memory.h"
#include "support/units.h"

enum column_flag {
    COLUMN_ELASTIC = 1,   /* long names, which are cut to fit the terminal */
    COLUMN_PROSE = 2,     /* sentences, which are wrapped; only as the last column */
    COLUMN_IF_KNOWN = 4,  /* hidden from people when every cell is empty */
    COLUMN_IF_VARIED = 8, /* hidden from people when every cell is the same */
    COLUMN_NOT_CSV = 16,
    COLUMN_LONG = 1024,  /* elastic names that say little when cut, so spare columns go first */
    COLUMN_FLAG = 32,    /* true or false in JSON, 1 or 0 in CSV */
    COLUMN_MEMBERS = 64, /* an object of numbers, which only JSON can hold */
    COLUMN_WORDS = 128,  /* text that JSON splits at its spaces into an array */
};

struct column {
    const char *title; /* NULL for a column that only CSV and JSON have */
    const char *key;   /* its name there, where numbers are in base units; NULL to leave it out */
    enum km_unit unit;
    unsigned flags;
    int spare; /* a narrow terminal drops the highest first, and never one that is 0 */
};

enum cell_mark { MARK_NONE, MARK_CYCLES, MARK_GOOD, MARK_BAD };

/* Text is borrowed, and must be clean: see km_text_clean() and document_text(). */
struct cell {
    union {
        const char *text;               /* NULL for a number */
        const struct km_named *members; /* in a column of COLUMN_MEMBERS */
    };
    double value; /* NaN when unknown */
    unsigned char mark;
    unsigned char unit; /* overrides the column's unless 0 */
    bool is_figure;
    unsigned char origin, side;
};

enum { MOST_COLUMNS = 64 };

struct table {
    const char *key; /* the member that JSON gives it, or NULL if the document has it all already */
    const struct column *columns;
    size_t column_count;
    struct cell *cells;
    size_t row_count;
    bool data_only;   /* people are told the same in sentences */
    bool has_figures; /* so CSV and JSON give each row a "standing" */
};

enum block_kind {
    BLOCK_HEADING,
    BLOCK_LINE,
    BLOCK_DETAIL, /* indented, under the line before */
    BLOCK_NOTE,   /* under a table */
    BLOCK_TABLE,
    BLOCK_ASIDE, /* for standard error */
    BLOCK_HIDDEN /* for JSON alone */
};

/* The lists in which JSON gives the sentences that are records. */
enum record_list { LIST_NONE, LIST_CAVEATS, LIST_REFUSALS, LIST_ADVICE, LIST_VERDICTS, LISTS };

struct block {
    enum block_kind kind;
    const char *text;
    struct table *table;
    enum record_list list;
    const char *code;
    const size_t *kernels; /* the indexes of the results that it concerns */
    size_t kernel_count;
    bool unbroken; /* a command, which must stay on one line to be copied */
};

/* Whom a document is for. */
struct audience {
    bool people; /* false for CSV and JSON */
    size_t top;  /* the most rows of kernels that a table should have, or 0 */
    /* What to type about the record of this code, or NULL. Views do not know the options. */
    const char *(*hint)(const char *code);
    int width; /* the characters that a line of a typeset table holds, or 0 for a usual page */
};

/* A loose name that was taken for a product. People are told where the product is first named. */
struct taken_name {
    const char *typed, *id;
    bool told;
};

struct document {
    struct audience audience;
    struct block *blocks;
    size_t block_count;
    struct table *data; /* the one table that CSV prints; by default the first */
    struct km_arena arena;
    struct taken_name *taken;
    size_t taken_count;
};

KM_PRINTF(3)
void document_say(struct document *document, enum block_kind kind, const char *format, ...);

/*
 * Adds a sentence that JSON has too, followed by the hint for its code. `kernel` may be NULL. A
 * caveat or verdict is a note, a refusal a line and advice a detail, unless the caller changes the
 * block, which lasts until the next is added.
 */
KM_PRINTF(5)
struct block *document_record(struct document *document, enum record_list list, const char *code,
                              const struct km_result *kernel, const char *format, ...);

/* Adds a detail that is a command to copy. */
void document_command(struct document *document, const char *command);

/* The audience's hint for that code, or "". */
const char *document_hint(const struct document *document, const char *code);

/* The text, followed by that hint. */
const char *document_hinted(struct document *document, const char *text, const char *code);

/* Clean text that lives as long as the document. */
KM_PRINTF(2) const char *document_text(struct document *document, const char *format, ...);

/* `text`, `between` and `more`; only `more` if `text` is NULL. */
const char *document_join(struct document *document, const char *text, const char *between,
                          const char *more);

struct table *document_table(struct document *document, const char *key,
                             const struct column *columns, size_t column_count);

/*
 * The table for the next part of a listing. People get a heading and a new table for each part;
 * programs get `table` again, so pass NULL only for the first.
 */
struct table *document_part(struct document *document, struct table *table, const char *heading,
                            const char *key, const struct column *columns, size_t column_count);

/* Copies one cell for each column. */
void table_add(struct table *table, const struct cell *cells);

void document_free(struct document *document);

struct cell text_cell(const char *text); /* empty for NULL */
struct cell number_cell(double value);
struct cell count_cell(int value); /* empty when negative */
struct cell unit_cell(double value, enum km_unit unit);
struct cell members_cell(struct document *document, const struct km_named *members, size_t most);

/* Every format shows its standing: people get a sign and a legend, programs a "standing". */
struct cell figure_cell(struct km_figure figure);
struct cell unit_figure_cell(struct km_figure figure, enum km_unit unit);

/* Whether a figure is anything less than an exact count or statement. */
bool needs_standing(enum km_origin origin, enum km_side side);

struct cell marked(struct cell cell, enum cell_mark mark);
