#include "formats/input.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "support/memory.h"
#include "support/text.h"

enum { FURTHEST_PEEK = 64 << 20, PEEK_OVERLAP = 4096 };

struct km_unpacker {
    FILE *file;
    off_t file_size;
    size_t (*unpack)(struct km_input *input, char *bytes, size_t size);
    z_stream gzip;
    ZSTD_DStream *zstd;
    bool at_boundary; /* between two members or frames, where the file may end */
    unsigned long long total;
    size_t packed_at, packed_size;
    size_t head_at; /* how much of the head the stream has given out */
    off_t peeked_at;
    char *text; /* what UTF-16 was converted to */
    char packed[KM_HEAD_BYTES + 1];
    char head[KM_HEAD_BYTES + 1];
};

/* Each of these turns some of `packed` into bytes, and returns how many it made. */

static size_t copy(struct km_input *input, char *bytes, size_t size)
{
    struct km_unpacker *u = input->unpacker;
    const size_t count =
        u->packed_size - u->packed_at < size ? u->packed_size - u->packed_at : size;
    memcpy(bytes, u->packed + u->packed_at, count);
    u->packed_at += count;
    u->at_boundary = true;
    return count;
}

static size_t gunzip(struct km_input *input, char *bytes, size_t size)
{
    struct km_unpacker *u = input->unpacker;
    while (u->at_boundary && u->packed_at < u->packed_size && !u->packed[u->packed_at])
        u->packed_at++; /* tar and dd pad a file with zeros */
    if (u->at_boundary && u->packed_at == u->packed_size)
        return 0;
    u->gzip.next_in = (Bytef *)u->packed + u->packed_at;
    u->gzip.avail_in = (uInt)(u->packed_size - u->packed_at);
    u->gzip.next_out = (Bytef *)bytes;
    u->gzip.avail_out = size < 1 << 30 ? (uInt)size : 1 << 30;
    const int status = inflate(&u->gzip, Z_NO_FLUSH);
    u->packed_at = u->packed_size - u->gzip.avail_in;
    u->at_boundary = status == Z_STREAM_END;
    if (status == Z_STREAM_END)
        inflateReset(&u->gzip);
    input->corrupt = status != Z_STREAM_END && status != Z_OK && status != Z_BUF_ERROR;
    if (input->corrupt)
        input->damage = "its gzip data is damaged";
    return (size_t)((char *)u->gzip.next_out - bytes);
}

static size_t unzstd(struct km_input *input, char *bytes, size_t size)
{
    struct km_unpacker *u = input->unpacker;
    if (u->at_boundary && u->packed_at == u->packed_size)
        return 0;
    ZSTD_inBuffer in = {u->packed, u->packed_size, u->packed_at};
    ZSTD_outBuffer out = {.size = size};
    out.dst = bytes;
    const size_t status = ZSTD_decompressStream(u->zstd, &out, &in);
    u->packed_at = in.pos;
    u->at_boundary = status == 0;
    input->corrupt = ZSTD_isError(status);
    if (input->corrupt)
        input->damage = "its zstd data is damaged";
    return out.pos;
}

static size_t produce(struct km_input *input, char *bytes, size_t size)
{
    struct km_unpacker *u = input->unpacker;
    size_t count = 0;
    while (count < size && !input->damage) {
        const size_t made = u->unpack(input, bytes + count, size - count);
        count += made;
        u->total += made;
        if (u->total > KM_MOST_UNPACKED_BYTES)
            input->damage = "it unpacks to more than the limit of 64 GiB";
        if (made || u->packed_at < u->packed_size)
            continue;
        u->packed_at = 0;
        u->packed_size = fread(u->packed, 1, KM_HEAD_BYTES, u->file);
        if (!u->packed_size && ferror(u->file))
            input->damage = "it cannot be read to its end";
        else if (!u->packed_size && !u->at_boundary)
            input->damage = "its compressed data is cut short";
        if (!u->packed_size)
            break;
    }
    return count;
}

static ssize_t read_stream(void *cookie, char *bytes, size_t size)
{
    struct km_input *input = cookie;
    struct km_unpacker *u = input->unpacker;
    const size_t left = input->head_size - u->head_at;
    if (!left)
        return (ssize_t)produce(input, bytes, size);
    const size_t count = left < size ? left : size;
    memcpy(bytes, u->head + u->head_at, count);
    u->head_at += count;
    return (ssize_t)count;
}

static void start(struct km_input *input, const char *path)
{
    struct km_unpacker *u = input->unpacker;
    struct stat status;
    u->unpack = copy;
    if (memcmp(u->packed, "\x1f\x8b", 2) == 0) {
        inflateInit2(&u->gzip, MAX_WBITS + 16);
        u->unpack = gunzip;
    } else if (memcmp(u->packed, "\x28\xb5\x2f\xfd", 4) == 0) {
        u->zstd = ZSTD_createDStream();
        u->unpack = unzstd;
    } else if (u->file != stdin && fstat(fileno(u->file), &status) == 0 &&
               S_ISREG(status.st_mode)) {
        rewind(u->file);
        u->file_size = status.st_size;
        *input =
            (struct km_input){input->name, path, u->file, u->packed, u->packed_size, .unpacker = u};
        return;
    }
    input->head = u->head;
    input->head_size = produce(input, u->head, KM_HEAD_BYTES);
    input->stream = fopencookie(input, "r", (cookie_io_functions_t){.read = read_stream});
}

bool km_input_open(struct km_input *input, const char *path, struct km_error *error)
{
    const bool piped = strcmp(path, "-") == 0;
    *input = (struct km_input){.name = piped ? "standard input" : path};
    FILE *file = piped ? stdin : fopen(path, "re");
    if (!file)
        return km_fail(error, "%s; check the path", strerror(errno));
    input->unpacker = km_alloc(1, sizeof *input->unpacker);
    input->unpacker->file = file;
    input->unpacker->packed_size = fread(input->unpacker->packed, 1, KM_HEAD_BYTES, file);
    if (ferror(file)) {
        km_fail(error, "cannot be read: %s", strerror(errno));
        km_input_close(input);
        return false;
    }
    start(input, path);
    return true;
}

static size_t bytes_per_letter(const struct km_input *input)
{
    return km_text_is_utf16(input->head, input->head_size) ? 2 : 1;
}

bool km_input_mentions(const struct km_input *input, const char *text)
{
    const size_t step = bytes_per_letter(input);
    const size_t length = strnlen(text, 128);
    char spread[256] = "";
    for (size_t i = 0; i < length; i++)
        spread[step * i] = text[i];
    return memmem(input->head, input->head_size, spread, step * (length - 1) + 1) != NULL;
}

bool km_input_mentions_in_any_case(const struct km_input *input, const char *lower_case)
{
    const size_t step = bytes_per_letter(input);
    const size_t length = strlen(lower_case);
    if (step == 1)
        return strcasestr(input->head, lower_case) != NULL;
    for (size_t at = 0; at + step * (length - 1) < input->head_size; at++) {
        size_t i = 0;
        while (i < length && tolower((unsigned char)input->head[at + step * i]) == lower_case[i])
            i++;
        if (i == length)
            return true;
    }
    return false;
}

bool km_input_starts_object(const struct km_input *input)
{
    size_t at = 0;
    /* strchr() also finds NUL, which is half of each of these in UTF-16. */
    while (at < input->head_size && strchr(" \t\r\n\xef\xbb\xbf\xfe\xff", input->head[at]))
        at++;
    return input->head[at] == '{';
}

bool km_input_as_text(struct km_input *input, struct km_error *error)
{
    struct km_unpacker *u = input->unpacker;
    size_t size;
    if (km_text_starts(input->head, "\xef\xbb\xbf"))
        km_input_skip(input, 3);
    if (!km_text_is_utf16(input->head, input->head_size))
        return true;
    if (!km_text_read(input->stream, KM_MOST_UTF16_BYTES, &u->text, &size, error))
        return false;
    if (input->stream != u->file)
        fclose(input->stream);
    input->stream = fmemopen(u->text, size, "r");
    input->path = NULL;
    return true;
}

bool km_input_peek_further(struct km_input *input)
{
    struct km_unpacker *u = input->unpacker;
    if (!input->path || strlen(input->head) < KM_HEAD_BYTES || u->peeked_at > FURTHEST_PEEK)
        return false;
    u->peeked_at += KM_HEAD_BYTES - PEEK_OVERLAP;
    const ssize_t size = pread(fileno(u->file), u->head, KM_HEAD_BYTES, u->peeked_at);
    input->head = u->head;
    input->head_size = size > 0 ? (size_t)size : 0;
    u->head[input->head_size] = '\0';
    return true;
}

bool km_input_copy(struct km_input *input, int file, unsigned long long limit,
                   struct km_error *error)
{
    char chunk[KM_HEAD_BYTES];
    unsigned long long total = 0;
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, input->stream)) > 0;) {
        total += size;
        if (total > limit)
            return km_fail(error,
                           "is over the limit of %llu GiB for its kind when piped or compressed; "
                           "give it as a plain file",
                           limit >> 30);
        if (write(file, chunk, size) != (ssize_t)size)
            return km_lack(error, "there is no room to unpack it: %s", strerror(errno));
    }
    return true;
}

void km_input_finish(struct km_input *input)
{
    struct km_unpacker *u = input->unpacker;
    while (u->unpack != copy && produce(input, u->head, KM_HEAD_BYTES))
        continue;
}

bool km_input_skip(struct km_input *input, size_t size)
{
    if (input->path)
        return (off_t)size <= input->unpacker->file_size - ftello(input->stream) &&
               fseeko(input->stream, (off_t)size, SEEK_CUR) == 0;
    char scratch[16384];
    for (size_t got = 1; size && got; size -= got)
        got = fread(scratch, 1, size < sizeof scratch ? size : sizeof scratch, input->stream);
    return size == 0;
}

void km_input_close(struct km_input *input)
{
    struct km_unpacker *u = input->unpacker;
    if (input->stream && input->stream != u->file)
        fclose(input->stream);
    if (u->file != stdin)
        fclose(u->file);
    inflateEnd(&u->gzip);
    ZSTD_freeDStream(u->zstd);
    free(u->text);
    free(u);
    input->unpacker = NULL;
}
