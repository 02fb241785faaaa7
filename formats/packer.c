#include "formats/packer.h"

#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "support/text.h"

enum { GZIP_WINDOW = 15 + 16 };

struct packer {
    FILE *stream;
    ZSTD_CCtx *zstd; /* NULL for gzip */
    z_stream gzip;
    unsigned char out[1 << 16];
};

const char *km_packed_ending(const char *path)
{
    if (km_text_ends(path, ".gz"))
        return ".gz";
    return km_text_ends(path, ".zst") ? ".zst" : "";
}

static void pack(struct packer *packer, const char *bytes, size_t size, bool last)
{
    ZSTD_inBuffer in = {bytes, size};
    packer->gzip.next_in = (const unsigned char *)bytes;
    packer->gzip.avail_in = (unsigned)size;
    for (bool more = true; more;) {
        ZSTD_outBuffer out = {packer->out, sizeof packer->out};
        if (packer->zstd) {
            const size_t left =
                ZSTD_compressStream2(packer->zstd, &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
            if (ZSTD_isError(left))
                km_checked(NULL); /* nothing else can fail here */
            more = last ? left > 0 : in.pos < in.size;
        } else {
            packer->gzip.next_out = packer->out;
            packer->gzip.avail_out = sizeof packer->out;
            deflate(&packer->gzip, last ? Z_FINISH : Z_NO_FLUSH);
            out.pos = sizeof packer->out - packer->gzip.avail_out;
            more = !packer->gzip.avail_out;
        }
        fwrite(packer->out, 1, out.pos, packer->stream);
    }
}

static ssize_t write_packed(void *packer, const char *bytes, size_t size)
{
    pack(packer, bytes, size, false);
    return (ssize_t)size;
}

static int close_packed(void *context)
{
    struct packer *packer = context;
    pack(packer, "", 0, true);
    ZSTD_freeCCtx(packer->zstd);
    deflateEnd(&packer->gzip);
    free(packer);
    return 0;
}

FILE *km_packer_open(FILE *stream, const char *ending)
{
    if (!*ending)
        return NULL;
    struct packer *packer = km_alloc(1, sizeof *packer);
    packer->stream = stream;
    const bool ready = strcmp(ending, ".zst") == 0
                           ? (packer->zstd = ZSTD_createCCtx()) != NULL
                           : deflateInit2(&packer->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                          GZIP_WINDOW, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
    return km_checked(
        ready ? fopencookie(packer, "w",
                            (cookie_io_functions_t){.write = write_packed, .close = close_packed})
              : NULL);
}
