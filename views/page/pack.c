/* A pack is an element that names its parts and holds them, split by NULs, as zlib in base64. */
#include "views/page/pack.h"

#include <stdint.h>
#include <stdlib.h>
#include <zlib.h>

#include "support/memory.h"

/* A browser unpacks this much in a few milliseconds. Higher levels take far longer for little. */
enum { PACK_BYTES = 1 << 19, LEVEL = 4 };

static void write_base64(FILE *stream, const unsigned char *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    unsigned count = 0;
    for (size_t i = 0; i < size; i++) {
        bits = (bits & 63) << 8 | bytes[i];
        for (count += 8; count >= 6; count -= 6)
            putc_unlocked(digits[bits >> (count - 6) & 63], stream);
    }
    if (count)
        putc_unlocked(digits[bits << (6 - count) & 63], stream);
}

static void write_pack(struct pack *pack)
{
    fflush(pack->stream);
    uLongf size = compressBound(pack->size);
    unsigned char *bytes = km_alloc(size, 1);
    /* With that much room, only memory can run out. */
    if (compress2(bytes, &size, (const unsigned char *)pack->text, pack->size, LEVEL) != Z_OK)
        abort();
    fprintf(pack->page, "<script type=text/plain data-parts='%s'>", pack->names);
    write_base64(pack->page, bytes, size);
    fputs("</script>\n", pack->page);
    free(bytes);
    free(pack->names);
    pack->names = NULL;
    rewind(pack->stream);
}

void pack_open(struct pack *pack, FILE *page)
{
    *pack = (struct pack){page};
    pack->stream = open_memstream(&pack->text, &pack->size);
}

void pack_start(struct pack *pack, char kind, size_t number)
{
    if (ftell(pack->stream) >= PACK_BYTES)
        write_pack(pack);
    char *names = pack->names;
    if (names)
        putc('\0', pack->stream);
    pack->names = km_format("%s%s%c%zu", names ? names : "", names ? " " : "", kind, number);
    free(names);
}

void pack_close(struct pack *pack)
{
    if (pack->names)
        write_pack(pack);
    fclose(pack->stream);
    free(pack->text);
}
