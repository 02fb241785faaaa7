/*
 * libdw is of no use here: it starts every function at address 0, and gives the wrong callers for
 * most inlined rows.
 */
#include "formats/binary/line_table.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/source_files.h"

enum { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE, CONST_ADD_PC = 8, FIXED_ADVANCE_PC };
enum { END_SEQUENCE = 1, SET_ADDRESS, INLINED_CALL = 0x90 };

struct cursor {
    const unsigned char *at, *end;
    bool damaged;
};

/* A file is added to the profile only when a row names it. */
struct entry {
    const char *folder, *name;
    uint64_t modified, size;
    const struct km_file *file;
};

struct unit {
    struct km_line_table *table;
    struct km_profile *profile;
    const unsigned char *section;
    unsigned step, line_range, first_special;
    int line_base;
    const unsigned char *operand_counts; /* of the standard opcodes, from 1 */
    struct entry *entries;
    size_t entry_count;

    /* The state of one sequence. */
    uint64_t address, line, file, caller;
    struct km_line_stretch open;
    struct km_place *rows; /* the user's line of each, for the rows that it calls */
    size_t row_count;
};

/* Reading */

static struct cursor take(struct cursor *cursor, uint64_t size)
{
    cursor->damaged |= size > (size_t)(cursor->end - cursor->at);
    const unsigned char *start = cursor->at;
    cursor->at = cursor->damaged ? cursor->end : start + size;
    return (struct cursor){start, cursor->damaged ? start : cursor->at, cursor->damaged};
}

static uint32_t fixed(struct cursor *cursor, size_t size)
{
    uint32_t value = 0;
    const struct cursor part = take(cursor, size);
    memcpy(&value, part.at, (size_t)(part.end - part.at));
    return value;
}

static uint64_t leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        const unsigned char byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7)
                                                          : value;
    }
    cursor->damaged = true;
    return 0;
}

/* NULL for the empty text that ends a list. */
static const char *listed_text(struct cursor *cursor)
{
    const char *text = (const char *)cursor->at;
    take(cursor, strnlen(text, (size_t)(cursor->end - cursor->at)) + 1);
    return cursor->damaged || !*text ? NULL : text;
}

/* Files */

static void read_entries(struct unit *unit, struct cursor *header)
{
    const char **folders = NULL;
    size_t folder_count = 0;
    for (const char *folder; (folder = listed_text(header));)
        *KM_APPEND(folders, folder_count) = folder;
    for (const char *name; (name = listed_text(header));) {
        const uint64_t folder = leb128(header, false) - 1;
        struct entry *entry = KM_APPEND(unit->entries, unit->entry_count);
        entry->name = name;
        entry->folder = folder < folder_count && *name != '/' ? folders[folder] : "";
        entry->modified = leb128(header, false);
        entry->size = leb128(header, false);
    }
    free(folders);
}

static const struct km_file *current_file(struct unit *unit)
{
    if (unit->file - 1 >= unit->entry_count)
        return NULL;
    struct entry *entry = &unit->entries[unit->file - 1];
    if (!entry->file) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.2000s%s%.2000s", entry->folder, *entry->folder ? "/" : "",
                 entry->name);
        entry->file = km_profile_file(unit->profile, path, entry->size, entry->modified);
    }
    return entry->file;
}

/* Rows */

/* Of several rows at one address, the last counts. */
static void close_stretch(struct unit *unit)
{
    if (unit->open.place.file && unit->address > unit->open.start && unit->address <= UINT32_MAX) {
        unit->open.end = (uint32_t)unit->address;
        *KM_APPEND(unit->table->stretches, unit->table->count) = unit->open;
    }
    unit->open = (struct km_line_stretch){unit->open.anchor, (uint32_t)unit->address};
}

/* Inlined code lands on its outermost call, unless that is a library's and this is the user's. */
static void add_row(struct unit *unit)
{
    const bool numbered = unit->line > 0 && unit->line <= INT_MAX;
    const struct km_place own = {numbered ? current_file(unit) : NULL, (int)(unit->line & INT_MAX)};
    struct km_place place = unit->caller - 1 < unit->row_count ? unit->rows[unit->caller - 1] : own;
    if (!place.file || (place.file->is_library && own.file && !own.file->is_library))
        place = own;
    close_stretch(unit);
    unit->open.place = *KM_APPEND(unit->rows, unit->row_count) = place;
    unit->open.origin = own.file ? own : place;
}

static void start_sequence(struct unit *unit)
{
    unit->address = unit->caller = unit->row_count = 0;
    unit->line = unit->file = 1;
    unit->open = (struct km_line_stretch){0};
}

static void run_extended(struct unit *unit, struct cursor operation)
{
    const uint32_t opcode = fixed(&operation, 1);
    if (opcode == END_SEQUENCE) {
        close_stretch(unit);
        start_sequence(unit);
    } else if (opcode == SET_ADDRESS) { /* its operand is 0, or else a load address of no use */
        unit->open = (struct km_line_stretch){(size_t)(operation.at - unit->section)};
        unit->address = 0;
    } else if (opcode == INLINED_CALL) {
        unit->caller = leb128(&operation, false);
    }
}

static void run_operation(struct unit *unit, struct cursor *program)
{
    const unsigned opcode = fixed(program, 1);
    if (opcode >= unit->first_special) {
        const unsigned special = opcode - unit->first_special;
        unit->address += (uint64_t)unit->step * (special / unit->line_range);
        unit->line += (uint64_t)(unit->line_base + (int)(special % unit->line_range));
        add_row(unit);
    } else if (opcode == EXTENDED) {
        run_extended(unit, take(program, leb128(program, false)));
    } else if (opcode == COPY) {
        add_row(unit);
    } else if (opcode == ADVANCE_PC) {
        unit->address += unit->step * leb128(program, false);
    } else if (opcode == ADVANCE_LINE) {
        unit->line += leb128(program, true);
    } else if (opcode == SET_FILE) {
        unit->file = leb128(program, false);
    } else if (opcode == CONST_ADD_PC) {
        unit->address += (uint64_t)unit->step * ((255 - unit->first_special) / unit->line_range);
    } else if (opcode == FIXED_ADVANCE_PC) {
        unit->address += fixed(program, 2);
    } else {
        for (int i = 0; i < unit->operand_counts[opcode - 1]; i++)
            leb128(program, false);
    }
}

/* The program starts where the header's length says, which can be past the list of files. */
static void read_unit(struct unit *unit, struct cursor program)
{
    const uint32_t version = fixed(&program, 2);
    struct cursor header = take(&program, fixed(&program, 4));
    unit->step = fixed(&header, 1);
    take(&header, version == 4 ? 2 : 1);
    unit->line_base = (int)(fixed(&header, 1) ^ 0x80) - 0x80;
    unit->line_range = fixed(&header, 1);
    unit->first_special = fixed(&header, 1);
    unit->operand_counts = take(&header, unit->first_special - 1).at;
    read_entries(unit, &header);
    if (header.damaged || version < 2 || version > 4 || !unit->line_range)
        return;
    for (start_sequence(unit); program.at < program.end && !program.damaged;)
        run_operation(unit, &program);
}

struct km_line_table km_decode_lines(const unsigned char *bytes, size_t size,
                                     struct km_profile *profile)
{
    struct km_line_table table = {0};
    for (struct cursor section = {bytes, bytes + size}; section.at < section.end;) {
        struct unit unit = {&table, profile, bytes};
        read_unit(&unit, take(&section, fixed(&section, 4)));
        free(unit.entries);
        free(unit.rows);
    }
    return table;
}
