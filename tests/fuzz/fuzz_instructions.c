/* Decodes every instruction of a cubin, and sums them into lines. */
#include <stdlib.h>
#include <string.h>

#include "analysis/source.h"
#include "formats/binary/routines.h"
#include "formats/binary/sass.h"
#include "tests/fuzz/fuzz.h"

static void decode(const struct km_routines *routines, const struct km_routine *routine)
{
    struct km_listing listing = {0};
    km_routine_list(routines, routine, "function", &listing);
    for (uint32_t offset = 0; offset < routine->size; offset += KM_INSTRUCTION_BYTES / 2) {
        struct km_instruction instruction = {.offset = offset};
        km_routine_describe(routines, routine, &instruction);
        km_sass_hfma2(instruction.bytes, routines->code.architecture);
    }
    struct km_lines lines = km_lines_of(&listing, routine->size % 256);
    size_t count = 0;
    for (size_t i = 0; i < lines.count; i++) {
        km_line_origin(&lines, &lines.items[i]);
        count += lines.items[i].count;
    }
    if (count != listing.count)
        abort();
    km_lines_free(&lines);
    free(listing.instructions);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct km_profile profile = {.depth = KM_DEPTH_BINARIES};
    struct km_routines routines;
    char *bytes = memcpy(km_alloc(size, 1), data, size);
    km_routines_open(&routines, bytes, size, &profile);
    for (size_t i = 0; i < routines.count; i++)
        decode(&routines, &routines.items[i]);
    km_routines_close(&routines);
    km_profile_free(&profile);
    free(bytes);
    return 0;
}
