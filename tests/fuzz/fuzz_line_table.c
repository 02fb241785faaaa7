#include <stdlib.h>

#include "formats/binary/line_table.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct km_profile profile = {0};
    const struct km_line_table table = km_decode_lines(data, size, &profile);
    for (const struct km_line_stretch *at = table.stretches;
         at && at < table.stretches + table.count; at++)
        if (at->start >= at->end || at->place.line < 1 || !at->place.file || !at->origin.file)
            abort();
    free(table.stretches);
    km_profile_free(&profile);
    return 0;
}
