#include "model/profile/listing.h"

#include <stdlib.h>
#include <string.h>

#include "model/profile/kernel.h"

const char *km_file_name(const struct km_file *file)
{
    const char *name = file->path;
    for (const char *slash; (slash = strpbrk(name, "/\\"));)
        name = slash + 1;
    return name;
}

size_t km_instruction_number(struct km_index *index, const struct km_instruction *instruction)
{
    const uint64_t key[] = {(uintptr_t)instruction->function,
                            (uint64_t)instruction->build << 32 | instruction->offset};
    return km_index_add(index, key, sizeof key);
}

int km_listing_stall(struct km_listing *listing, const char *reason)
{
    for (int i = 0; i < KM_MOST_STALLS; i++) {
        if (!listing->stalls[i])
            listing->stalls[i] = reason;
        if (strcmp(listing->stalls[i], reason) == 0)
            return i;
    }
    return KM_UNKNOWN;
}

const struct km_listing *km_listing_keep(struct km_listing *listing, struct km_arena *arena)
{
    struct km_listing *kept = km_arena_copy(arena, listing, 1, sizeof *kept);
    kept->instructions =
        km_arena_copy(arena, listing->instructions, listing->count, sizeof *listing->instructions);
    free(listing->instructions);
    return kept;
}
