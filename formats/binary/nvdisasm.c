/* It is given bare instructions, since it refuses a cubin that an old profiler has relocated. */
#include "formats/binary/nvdisasm.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "formats/binary/tools.h"
#include "support/text.h"

/* One function's instructions, each at its own offset so that branches show their true targets. */
struct code_layout {
    unsigned char (*code)[KM_INSTRUCTION_BYTES];
    const char ***texts; /* where the text of each belongs; NULL for a filler */
    size_t count;
};

static void lay_out(struct code_layout *layout, const struct km_instruction *instruction,
                    const char **text)
{
    static const unsigned char nop[KM_INSTRUCTION_BYTES] = {0x18, 0x79, [13] = 0xc0, 0x0f};
    const size_t slot = instruction->offset / KM_INSTRUCTION_BYTES;
    while (layout->count <= slot) {
        layout->texts = km_grow(layout->texts, layout->count, sizeof *layout->texts);
        memcpy(KM_APPEND(layout->code, layout->count), nop, sizeof nop);
    }
    memcpy(layout->code[slot], instruction->bytes, KM_INSTRUCTION_BYTES);
    layout->texts[slot] = text;
}

/* A line has an offset in a comment, then the instruction and a semicolon. */
static void read_texts(char *output, const struct code_layout *layout, struct km_arena *arena)
{
    for (char *line; (line = strsep(&output, "\n"));) {
        line = km_text_trim(line);
        char *end = line;
        const size_t offset = km_text_starts(line, "/*") ? strtoul(line + 2, &end, 16) : 0;
        const size_t slot = offset / KM_INSTRUCTION_BYTES;
        if (!km_text_starts(end, "*/") || slot >= layout->count || !layout->texts[slot])
            continue;
        end[strcspn(end, ";")] = '\0';
        *layout->texts[slot] = km_arena_format(arena, "%s", km_text_trim(end + 2));
    }
}

static bool run(const struct km_listing *listing, const struct code_layout *layout,
                struct km_arena *arena, struct km_error *error)
{
    char target[32];
    struct km_memory_file file;
    struct km_process process;
    snprintf(target, sizeof target, "SM%d%.1s", listing->architecture, &listing->suffix);
    if (!km_memory_file_open(&file, layout->code, layout->count * sizeof *layout->code, error))
        return false;
    const char *const arguments[] = {"nvdisasm", "-b", target, file.path, NULL};
    const bool ran = km_process_run(arguments, NULL, 0, &process, error);
    close(file.descriptor);
    if (!ran)
        return false;
    const bool done = !process.status || km_lack(error, "nvdisasm cannot read this code: %s",
                                                 km_tool_complaint(process.errors.bytes));
    read_texts(process.output.bytes, layout, arena);
    km_process_free(&process);
    return done;
}

bool km_disassemble(const struct km_listing *listing, struct km_arena *arena, const char ***texts,
                    struct km_error *error)
{
    static const unsigned char unknown[KM_INSTRUCTION_BYTES];
    struct km_index functions = {0};
    struct code_layout *layouts = NULL;
    size_t count = 0;
    *texts = km_arena_alloc(arena, listing->count, sizeof **texts);
    for (size_t i = 0; i < listing->count; i++) {
        const struct km_instruction *instruction = &listing->instructions[i];
        if (memcmp(instruction->bytes, unknown, sizeof unknown) == 0)
            continue;
        const size_t number = km_instruction_number(
            &functions,
            &(struct km_instruction){instruction->function, .build = instruction->build});
        while (count <= number)
            (void)KM_APPEND(layouts, count);
        lay_out(&layouts[number], instruction, &(*texts)[i]);
    }
    bool done = true;
    for (size_t i = 0; i < count; i++) {
        done = done && run(listing, &layouts[i], arena, error);
        free(layouts[i].code);
        free(layouts[i].texts);
    }
    free(layouts);
    km_index_free(&functions);
    return done;
}
