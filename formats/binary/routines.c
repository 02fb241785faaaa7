#include "formats/binary/routines.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "formats/binary/cubin.h"
#include "formats/binary/sass.h"
#include "support/sort.h"
#include "support/text.h"

enum { FORMAT_PAYLOAD = 4, INFO_ANNOTATIONS = 0x55, ANNOTATION_SPILL = 1 };

/* An old cubin's e_version is its toolkit's. Those before 12.6 do not mark spills. */
enum { FIRST_MARKING_TOOLKIT = 126, NEW_LAYOUT = 8 };

enum { MOST_HELPERS = 64, CALLEE_BYTES_PER_BYTE = 64 };

/* What is needed only while a cubin is opened. */
struct sections {
    size_t *routine_numbers; /* by section, plus one */
    size_t count;
    Elf_Data *symbols, *lines, *calls, *relocations[2]; /* those without addends, and those with */
    size_t symbol_names;
    size_t budget; /* of bytes in names and code; only parts that overlap can use it up */
};

struct km_routine *km_routine_named(const struct km_routines *routines, const char *name,
                                    size_t length)
{
    const size_t number = km_index_find(&routines->names, name, length);
    return number == KM_NOT_FOUND ? NULL : &routines->items[number];
}

static bool afford(struct sections *sections, size_t bytes)
{
    sections->budget -= bytes < sections->budget ? bytes : sections->budget;
    return sections->budget > 0;
}

/* A routine's notes come before its code, so either may make it. */
static struct km_routine *routine_of(struct km_routines *routines, const char *name)
{
    if (km_index_add(&routines->names, name, strlen(name)) == routines->count)
        KM_APPEND(routines->items, routines->count)->name = name;
    return km_routine_named(routines, name, strlen(name));
}

static void read_section(struct km_routines *routines, struct sections *sections, Elf_Scn *section,
                         const GElf_Shdr *header, const char *name)
{
    if (header->sh_type == SHT_SYMTAB) { /* the relocations' own link to it is often wrong */
        sections->symbols = elf_getdata(section, NULL);
        sections->symbol_names = header->sh_link;
    } else if (strcmp(name, ".rel.debug_line") == 0 || strcmp(name, ".rela.debug_line") == 0) {
        sections->relocations[header->sh_type == SHT_RELA] = elf_getdata(section, NULL);
    } else if (strcmp(name, ".nv.callgraph") == 0) {
        sections->calls = elf_rawdata(section, NULL);
    }
    const bool is_code = km_text_starts(name, ".text.");
    const bool is_notes = km_text_starts(name, ".nv.info.");
    Elf_Data *data =
        is_code || is_notes || strcmp(name, ".debug_line") == 0 ? elf_rawdata(section, NULL) : NULL;
    if (!data || !data->d_buf || !afford(sections, data->d_size))
        return;
    if (is_code) {
        struct km_routine *routine = routine_of(routines, name + strlen(".text."));
        routine->bytes = data->d_buf;
        routine->size = data->d_size;
        sections->routine_numbers[elf_ndxscn(section)] = (size_t)(routine - routines->items) + 1;
    } else if (is_notes) {
        routine_of(routines, name + strlen(".nv.info."))->notes = data;
    } else {
        sections->lines = data;
    }
}

static void read_sections(struct km_routines *routines, struct sections *sections)
{
    size_t names = 0;
    elf_getshdrstrndx(routines->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(routines->elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header)
                               ? elf_strptr(routines->elf, names, header.sh_name)
                               : NULL;
        if (name && sections->budget && afford(sections, strlen(name)))
            read_section(routines, sections, section, &header, name);
    }
}

/* The routine in which a symbol lies, or NULL. */
static struct km_routine *holder(const struct km_routines *routines,
                                 const struct sections *sections, size_t number, GElf_Sym *symbol)
{
    if (!gelf_getsym(sections->symbols, (int)(number & INT32_MAX), symbol) ||
        symbol->st_shndx >= sections->count || !sections->routine_numbers[symbol->st_shndx])
        return NULL;
    return &routines->items[sections->routine_numbers[symbol->st_shndx] - 1];
}

/* A helper's symbol is "$kernel$__cuda_sm20_div_rn_f64_full", or starts with "$__internal". */
static void read_symbols(struct km_routines *routines, struct sections *sections,
                         struct km_profile *profile)
{
    const size_t count = sections->symbols ? sections->symbols->d_size / sizeof(GElf_Sym) : 0;
    for (size_t i = 0; i < count; i++) {
        GElf_Sym symbol;
        struct km_routine *routine = holder(routines, sections, i, &symbol);
        const char *name = routine && symbol.st_value
                               ? elf_strptr(routines->elf, sections->symbol_names, symbol.st_name)
                               : NULL;
        if (!name || !sections->budget || !afford(sections, strlen(name)))
            continue;
        const char *helper = strstr(name, "$__cuda_");
        if (strcmp(name, routine->name) == 0)
            routine->address = symbol.st_value;
        else if (helper && routine->helper_count < MOST_HELPERS)
            *KM_APPEND(routine->helpers, routine->helper_count) = (struct km_helper){
                km_profile_text(profile, helper + 1), symbol.st_value, symbol.st_size};
    }
}

/* Pairs of symbols. Those of direct calls come after the pair (0, -1) and before (0, -2). */
static void read_calls(struct km_routines *routines, const struct sections *sections)
{
    const char *pairs = sections->calls ? sections->calls->d_buf : NULL;
    int32_t pair[2] = {0};
    for (size_t at = 0; pairs && at + sizeof pair <= sections->calls->d_size && pair[1] != -2;
         at += sizeof pair) {
        GElf_Sym symbol;
        memcpy(pair, pairs + at, sizeof pair);
        struct km_routine *caller = holder(routines, sections, (size_t)pair[0], &symbol);
        const struct km_routine *callee = holder(routines, sections, (size_t)pair[1], &symbol);
        if (caller && callee)
            *KM_APPEND(caller->callees, caller->callee_count) = (size_t)(callee - routines->items);
    }
}

/* Lines */

/* What a place in the line table points to. */
struct target {
    size_t anchor, routine;
    uint32_t offset;
};

static int by_anchor(const void *a, const void *b)
{
    const size_t ours = *(const size_t *)a;
    const size_t theirs = *(const size_t *)b;
    return KM_ORDER(ours, theirs);
}

static int by_anchor_and_start(const void *a, const void *b)
{
    const struct km_line_stretch *ours = a;
    const struct km_line_stretch *theirs = b;
    const int order = by_anchor(a, b);
    return order ? order : KM_ORDER(ours->start, theirs->start);
}

static size_t read_targets(const struct km_routines *routines, const struct sections *sections,
                           struct target **targets)
{
    size_t count = 0;
    GElf_Rel plain;
    GElf_Rela entry;
    for (int with_addends = 0; with_addends < 2; with_addends++)
        for (int i = 0; with_addends ? !!gelf_getrela(sections->relocations[1], i, &entry)
                                     : !!gelf_getrel(sections->relocations[0], i, &plain);
             i++) {
            GElf_Sym symbol;
            entry = with_addends ? entry : (GElf_Rela){plain.r_offset, plain.r_info, 0};
            const struct km_routine *routine =
                holder(routines, sections, GELF_R_SYM(entry.r_info), &symbol);
            if (!routine)
                continue;
            const uint64_t offset = symbol.st_value - routine->address + (uint64_t)entry.r_addend;
            *KM_APPEND(*targets, count) =
                (struct target){entry.r_offset, (size_t)(routine - routines->items),
                                offset < routine->size ? (uint32_t)offset : 0};
        }
    return count;
}

/* Afterwards a stretch's anchor is the number of its routine. */
static void place_lines(struct km_routines *routines, const struct target *targets, size_t count)
{
    struct km_line_table *lines = &routines->lines;
    for (size_t i = 0; i < lines->count; i++) {
        struct km_line_stretch *stretch = &lines->stretches[i];
        const struct target *target = bsearch(stretch, targets, count, sizeof *targets, by_anchor);
        stretch->anchor = target ? target->routine : SIZE_MAX;
        stretch->start += target ? target->offset : 0;
        stretch->end += target ? target->offset : 0;
    }
    if (lines->count)
        qsort(lines->stretches, lines->count, sizeof *lines->stretches, by_anchor_and_start);
    for (size_t i = 0; i < lines->count && lines->stretches[i].anchor != SIZE_MAX; i++) {
        struct km_routine *routine = &routines->items[lines->stretches[i].anchor];
        if (!routine->stretch_count++)
            routine->stretches = &lines->stretches[i];
    }
}

static void read_lines(struct km_routines *routines, const struct sections *sections,
                       struct km_profile *profile)
{
    struct target *targets = NULL;
    const size_t count = read_targets(routines, sections, &targets);
    if (targets) {
        qsort(targets, count, sizeof *targets, by_anchor);
        routines->lines = km_decode_lines(sections->lines->d_buf, sections->lines->d_size, profile);
        place_lines(routines, targets, count);
    }
    free(targets);
}

void km_routines_open(struct km_routines *routines, char *bytes, size_t size,
                      struct km_profile *profile)
{
    elf_version(EV_CURRENT);
    *routines = (struct km_routines){.elf = elf_memory(bytes, size)};
    struct sections sections = {.budget = 4 * size};
    GElf_Ehdr header;
    if (!gelf_getehdr(routines->elf, &header) || !km_cubin_code(&header, &routines->code) ||
        elf_getshdrnum(routines->elf, &sections.count) != 0 || sections.count > size)
        return;
    const bool marks_spills =
        header.e_ident[EI_ABIVERSION] >= NEW_LAYOUT || header.e_version >= FIRST_MARKING_TOOLKIT;
    if (routines->code.architecture >= KM_FIRST_DECODED_ARCHITECTURE)
        routines->known_marks = KM_IS_FP64 | KM_IS_LOCAL | (marks_spills ? KM_IS_SPILL : 0);
    sections.routine_numbers = km_alloc(sections.count, sizeof(size_t));
    read_sections(routines, &sections);
    read_symbols(routines, &sections, profile);
    read_calls(routines, &sections);
    if (sections.lines && profile->depth >= KM_DEPTH_LINES)
        read_lines(routines, &sections, profile);
    free(sections.routine_numbers);
}

void km_routines_close(struct km_routines *routines)
{
    for (size_t i = 0; routines->items && i < routines->count; i++) {
        free(routines->items[i].helpers);
        free(routines->items[i].callees);
    }
    free(routines->items);
    free(routines->lines.stretches);
    km_index_free(&routines->names);
    elf_end(routines->elf);
}

/* Instructions */

const unsigned char *km_routine_bytes(const struct km_routines *routines,
                                      const struct km_routine *routine, uint64_t offset)
{
    const bool whole = offset % KM_INSTRUCTION_BYTES == 0 && offset < routine->size &&
                       routine->size - offset >= KM_INSTRUCTION_BYTES;
    return whole && routines->known_marks ? routine->bytes + offset : NULL;
}

static int by_offset(const void *key, const void *item)
{
    const uint32_t offset = *(const uint32_t *)key;
    const struct km_line_stretch *stretch = item;
    return offset < stretch->start ? -1 : offset >= stretch->end;
}

void km_routine_describe(const struct km_routines *routines, const struct km_routine *routine,
                         struct km_instruction *instruction)
{
    const unsigned char *bytes = km_routine_bytes(routines, routine, instruction->offset);
    const struct km_line_stretch *stretch =
        routine->stretches ? bsearch(&instruction->offset, routine->stretches,
                                     routine->stretch_count, sizeof *stretch, by_offset)
                           : NULL;
    if (stretch) {
        instruction->place = stretch->place;
        instruction->origin = stretch->origin;
    }
    for (size_t i = 0; i < routine->helper_count; i++) {
        const struct km_helper *helper = &routine->helpers[i];
        const uint64_t base = helper->start >= routine->address ? routine->address : 0;
        if (base + instruction->offset - helper->start < helper->size)
            instruction->helper = helper->name;
    }
    if (bytes) {
        memcpy(instruction->bytes, bytes, KM_INSTRUCTION_BYTES);
        instruction->mnemonic = km_sass_mnemonic(bytes, routines->code.architecture);
        instruction->marks = km_sass_marks(bytes);
    }
}

/* A flag for each instruction. The notes pair a kind with an offset. */
static bool *find_spills(const struct km_routine *routine)
{
    bool *spills = km_alloc(routine->size / KM_INSTRUCTION_BYTES + 1, sizeof *spills);
    const unsigned char *notes = routine->notes ? routine->notes->d_buf : NULL;
    const size_t size = notes ? routine->notes->d_size : 0;
    for (size_t at = 0, end; at + 4 <= size; at = end) {
        end = at + 4 + (notes[at] == FORMAT_PAYLOAD ? notes[at + 2] + 256U * notes[at + 3] : 0);
        const bool annotates = notes[at + 1] == INFO_ANNOTATIONS && end <= size;
        uint32_t pair[2];
        for (at += 4; annotates && at + sizeof pair <= end; at += sizeof pair) {
            memcpy(pair, notes + at, sizeof pair);
            if (pair[0] == ANNOTATION_SPILL && pair[1] < routine->size)
                spills[pair[1] / KM_INSTRUCTION_BYTES] = true;
        }
    }
    return spills;
}

void km_routine_list(const struct km_routines *routines, const struct km_routine *routine,
                     const char *function, struct km_listing *listing)
{
    bool *spills = find_spills(routine);
    const unsigned char *bytes;
    for (uint32_t offset = 0; (bytes = km_routine_bytes(routines, routine, offset));
         offset += KM_INSTRUCTION_BYTES) {
        const bool is_spill = spills[offset / KM_INSTRUCTION_BYTES];
        if (!is_spill && !km_sass_marks(bytes))
            continue;
        struct km_instruction *instruction = KM_APPEND(listing->instructions, listing->count);
        *instruction = (struct km_instruction){function, .offset = offset};
        km_routine_describe(routines, routine, instruction);
        instruction->marks |= is_spill ? KM_IS_SPILL : 0;
    }
    free(spills);
    listing->known_marks = routines->known_marks;
    listing->architecture = routines->code.architecture;
    listing->suffix = routines->code.suffix;
    listing->has_lines |= routine->stretch_count > 0;
}

/* Many kernels may call one function, so `budget` bounds the bytes of code that are gone through.
 */
static void list_with_callees(const struct km_routines *routines, size_t kernel, size_t *budget,
                              struct km_listing *listing, struct km_profile *profile)
{
    struct km_index queue = {0};
    km_index_add(&queue, &kernel, sizeof kernel);
    for (size_t i = 0; i < queue.count; i++) {
        size_t number;
        memcpy(&number, km_index_key(&queue, i), sizeof number);
        const struct km_routine *routine = &routines->items[number];
        const size_t cost = routine->size + routine->callee_count + 1;
        if (i && cost > *budget) {
            km_profile_add_gap(profile, "%s: too many kernels share their callees to list them all",
                               km_profile_source(profile)->name);
            break;
        }
        *budget -= i ? cost : 0;
        km_routine_list(routines, routine, km_profile_text(profile, routine->name), listing);
        for (size_t j = 0; j < routine->callee_count; j++)
            km_index_add(&queue, &routine->callees[j], sizeof *routine->callees);
    }
    km_index_free(&queue);
}

void km_list_kernels(char *bytes, size_t size, struct km_functions *kernels,
                     struct km_profile *profile)
{
    struct km_routines routines;
    size_t budget = CALLEE_BYTES_PER_BYTE * size;
    km_routines_open(&routines, bytes, size, profile);
    for (struct km_function *kernel = kernels->items; kernel < kernels->items + kernels->count;
         kernel++) {
        const size_t number =
            km_index_find(&routines.names, kernel->mangled, strlen(kernel->mangled));
        struct km_listing listing = {0};
        if (number == KM_NOT_FOUND || !routines.items)
            continue;
        list_with_callees(&routines, number, &budget, &listing, profile);
        kernel->code.listing = km_listing_keep(&listing, &profile->arena);
    }
    km_routines_close(&routines);
}
