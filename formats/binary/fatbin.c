/* A fat binary: a header, then an entry for each cubin or PTX text of one compilation. */
#include <string.h>
#include <unistd.h>

#include "formats/binary/fatbin.h"

/* The magic number, version 1, and the size of the header. */
static const char signature[8] = KM_FATBIN_MAGIC "\x01\x00\x10\x00";

struct header {
    char signature[8];
    uint64_t size; /* of the entries */
};

struct entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t packed_size, options_at; /* of their offset and size, from the start of the entry */
    uint16_t minor, major;
    uint32_t architecture, name_offset, name_size;
    uint64_t flags, unused_too, unpacked_size;
};

enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO = 8 };
enum {
    FLAG_DEBUG = 0x2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_SUFFIX_A = 0x100000,
    FLAG_SUFFIX_F = 0x200000
};

enum { MOST_IMAGES = 1 << 20 };

static bool read_at(const struct km_binary *binary, void *bytes, size_t size, uint64_t at)
{
    return pread(binary->file, bytes, size, (off_t)at) == (ssize_t)size;
}

static struct km_code_image image_of(const struct entry *entry, uint64_t start)
{
    struct km_code_image image = {{start, entry->padded_size}, KM_PLAIN, entry->padded_size};
    if (entry->flags & (FLAG_LZ4 | FLAG_ZSTD)) {
        image.packing = entry->flags & FLAG_ZSTD ? KM_ZSTD : KM_LZ4;
        image.extent.size = entry->packed_size;
        image.unpacked_size = entry->unpacked_size;
    }
    image.code = (struct km_code){.architecture = (int)entry->architecture,
                                  .ptx_only = entry->kind == KIND_PTX,
                                  .debug = entry->flags & FLAG_DEBUG,
                                  .stack_bytes = KM_UNKNOWN,
                                  .spill_bytes = KM_UNKNOWN};
    if (entry->flags & (FLAG_SUFFIX_A | FLAG_SUFFIX_F))
        image.code.suffix = entry->flags & FLAG_SUFFIX_A ? 'a' : 'f';
    return image;
}

static void add_image(struct km_binary *binary, const struct entry *entry, uint64_t start)
{
    struct km_code_image image = image_of(entry, start);
    image.entry = start - entry->header_size;
    image.fatbin = binary->fatbin_count;
    if (!entry->architecture || entry->architecture >= KM_ARCHITECTURES ||
        image.extent.size > entry->padded_size || binary->image_count == MOST_IMAGES)
        binary->fault = KM_BINARY_DAMAGED;
    else
        *KM_APPEND(binary->images, binary->image_count) = image;
}

static void add_entries(struct km_binary *binary, uint64_t at, uint64_t end, bool linked)
{
    const size_t first = binary->image_count;
    bool has_cubin = false;
    bool has_lto = false;
    for (struct entry entry; at < end; at += entry.header_size + entry.padded_size) {
        if (!read_at(binary, &entry, sizeof entry, at) || entry.header_size < sizeof entry ||
            entry.header_size > end - at || entry.padded_size > end - at - entry.header_size) {
            binary->fault = KM_BINARY_DAMAGED;
            break;
        }
        has_lto |= entry.kind == KIND_LTO;
        has_cubin |= entry.kind == KIND_CUBIN;
        if (entry.kind == KIND_PTX || (entry.kind == KIND_CUBIN && !linked))
            add_image(binary, &entry, at + entry.header_size);
    }
    for (size_t i = first; i < binary->image_count; i++) {
        binary->images[i].beside_cubin = binary->images[i].code.ptx_only && has_cubin && !linked;
        binary->images[i].for_relinking = linked;
    }
    if (has_lto && !linked && binary->image_count == first)
        binary->fault = "has code that is compiled only when it is linked (-dlto); give the "
                        "linked file";
    binary->fatbin_count++;
}

/* Where the next fat binary starts, or `end`. Sets `*passed_data` if more than padding is before.
 */
static uint64_t next_fatbin(const struct km_binary *binary, uint64_t at, uint64_t end,
                            bool *passed_data)
{
    static const char padding[8192];
    char chunk[sizeof padding];
    while (at < end) {
        const size_t size = end - at < sizeof chunk ? end - at : sizeof chunk;
        if (!read_at(binary, chunk, size, at))
            break;
        const char *found = memmem(chunk, size, signature, sizeof signature);
        size_t passed = size == sizeof chunk ? size - sizeof signature : size;
        if (found)
            passed = (size_t)(found - chunk);
        *passed_data |= memcmp(chunk, padding, passed) != 0;
        at += passed;
        if (found)
            return at;
    }
    return end;
}

void km_find_fatbins(struct km_binary *binary, struct km_extent range, enum km_fatbins setting)
{
    const uint64_t end = range.start + range.size;
    bool passed_data = false;
    bool cut = false;
    for (uint64_t at = range.start; (at = next_fatbin(binary, at, end, &passed_data)) < end;) {
        struct header header;
        cut = end - at < sizeof header || !read_at(binary, &header, sizeof header, at);
        if (cut)
            break;
        at += sizeof header;
        cut = header.size > end - at;
        const uint64_t next = cut ? end : at + header.size;
        add_entries(binary, at, next, setting == KM_FATBINS_LINKED);
        at = next;
    }
    if (cut)
        binary->fault = KM_BINARY_CUT;
    else if (passed_data && setting != KM_FATBINS_AMONG_OTHERS)
        binary->fault = KM_BINARY_DAMAGED;
}

void km_read_ptxas_options(int file, uint64_t entry_start, char *options, size_t capacity)
{
    const struct km_binary binary = {file};
    struct entry entry;
    uint32_t place[2];
    const bool read =
        entry_start && read_at(&binary, &entry, sizeof entry, entry_start) && entry.options_at &&
        read_at(&binary, place, sizeof place, entry_start + entry.options_at) &&
        place[1] < capacity && read_at(&binary, options, place[1], entry_start + place[0]);
    options[read ? place[1] : 0] = '\0';
}
