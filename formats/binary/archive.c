/*
 * A wheel, zip or tar file, read as a folder is. Nothing is written to disk: each binary is held in
 * memory while it is read, and so are the small files that Triton keeps beside its cubins.
 */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "formats/binary/binary.h"
#include "formats/binary/containers.h"
#include "formats/binary/folder.h"
#include "formats/binary/triton.h"
#include "formats/format.h"
#include "support/text.h"

enum { MOST_MEMBERS = 1 << 20, MOST_KEPT_BYTES = 256 << 20, TAR_MAGIC_AT = 257 };

struct reader {
    struct archive *archive;
    const char *name;
    struct km_profile *profile;
    struct km_index paths; /* numbers the `texts` */
    const char **texts;
    size_t kept_bytes;
    struct km_arena arena;
    char chunk[KM_MOST_TRITON_BYTES + 1];
};

static bool damaged(const struct reader *reader, struct km_error *error)
{
    const char *cause = archive_error_string(reader->archive);
    return km_fail(error, "cannot be unpacked (%.200s); copy it again, or unpack it yourself",
                   cause ? cause : "it is cut or damaged");
}

/* Fills the chunk as far as the member goes. Negative on failure. */
static ssize_t fill(struct reader *reader, size_t from, size_t size)
{
    const ssize_t got = archive_read_data(reader->archive, reader->chunk + from, size - from);
    return got < 0 ? got : got + (ssize_t)from;
}

static bool read_binary(struct reader *reader, const char *path, ssize_t size,
                        struct km_error *error)
{
    const int file = memfd_create("member", MFD_CLOEXEC);
    unsigned long long total = 0;
    bool ok = true;
    for (; ok && size > 0; size = fill(reader, 0, KM_HEAD_BYTES)) {
        total += (size_t)size;
        if (total > KM_MOST_HELD_BINARY_BYTES)
            ok = km_fail(error,
                         "has a binary over the limit of 4 GiB; unpack it, and give the folder");
        else if (write(file, reader->chunk, (size_t)size) != size)
            ok = km_lack(error, "there is no room to unpack it: %s", strerror(errno));
    }
    ok = ok && (size == 0 || damaged(reader, error));
    if (ok)
        km_read_in_folder(file, path, false, reader->name, reader->profile);
    close(file);
    return ok;
}

static bool keep_text(struct reader *reader, const char *path, size_t size, struct km_error *error)
{
    const ssize_t filled = fill(reader, size, KM_MOST_TRITON_BYTES);
    if (filled < 0)
        return damaged(reader, error);
    reader->chunk[filled] = '\0';
    if (km_text_ends(path, ".json") && !strstr(reader->chunk, "\"num_warps\""))
        return true;
    reader->kept_bytes += (size_t)filled + strlen(path);
    if (reader->kept_bytes > MOST_KEPT_BYTES)
        return km_fail(
            error,
            "has over the limit of 256 MiB of Triton's metadata; unpack it, and give the folder");
    size_t count = reader->paths.count;
    if (km_index_add(&reader->paths, path, strlen(path)) == count)
        *KM_APPEND(reader->texts, count) = km_arena_format(&reader->arena, "%s", reader->chunk);
    return true;
}

static bool read_member(struct reader *reader, struct archive_entry *entry, struct km_error *error)
{
    if (archive_entry_filetype(entry) != AE_IFREG)
        return true;
    const char *inner = archive_entry_pathname(entry);
    inner = inner ? inner + (km_text_starts(inner, "./") ? 2 : 0) : "(a name that is not ASCII)";
    const ssize_t size = fill(reader, 0, sizeof(uint64_t));
    char *path = km_format("%s/%s", reader->name, inner);
    bool ok = size >= 0 || damaged(reader, error);
    if (ok && km_is_binary(reader->chunk, (size_t)size))
        ok = read_binary(reader, path, size, error);
    else if (ok && km_is_triton_file(path))
        ok = keep_text(reader, path, (size_t)size, error);
    free(path);
    return ok;
}

static bool read_members(struct reader *reader, struct km_error *error)
{
    struct archive_entry *entry;
    unsigned long long bytes = 0;
    for (size_t count = 1;; count++) {
        const int status = archive_read_next_header(reader->archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return damaged(reader, error);
        const unsigned long long size = (unsigned long long)archive_entry_size(entry);
        if (count > MOST_MEMBERS || size > KM_MOST_UNPACKED_BYTES ||
            (bytes += size) > KM_MOST_UNPACKED_BYTES)
            return km_fail(
                error,
                "is over the limit of a million files or 64 GiB; unpack the binaries that matter");
        if (!read_member(reader, entry, error))
            return false;
    }
}

static FILE *open_kept(const char *path, void *context)
{
    const struct reader *reader = context;
    const size_t number = km_index_find(&reader->paths, path, strlen(path));
    errno = ENOENT;
    return number == KM_NOT_FOUND
               ? NULL
               : fmemopen((char *)reader->texts[number], strlen(reader->texts[number]), "r");
}

/* A zip file is best read from its index, at its end, which a stream cannot reach. */
static bool open_archive(struct reader *reader, const struct km_input *input,
                         struct km_error *error)
{
    struct archive *archive = reader->archive = km_checked(archive_read_new());
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    const int status = input->path ? archive_read_open_filename(archive, input->path, KM_HEAD_BYTES)
                                   : archive_read_open_FILE(archive, input->stream);
    if (status != ARCHIVE_OK && strchr("\375B", *input->head))
        return km_fail(error, "is packed with xz or bzip2, but is not a whole tar file; copy it "
                              "again, or give the file inside, plain or under gzip or zstd");
    return status == ARCHIVE_OK || damaged(reader, error);
}

static bool read_archive(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    const size_t first = profile->function_count;
    struct reader *reader = km_alloc(1, sizeof *reader);
    reader->name = input->name;
    reader->profile = profile;
    /* libarchive gives only the names that the locale can spell. */
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(unicode);
    const bool ok = open_archive(reader, input, error) && read_members(reader, error);
    uselocale(before);
    if (unicode)
        freelocale(unicode);
    km_apply_triton_metadata(profile, first, open_kept, reader);
    archive_read_free(reader->archive);
    km_index_free(&reader->paths);
    km_arena_free(&reader->arena);
    free(reader->texts);
    free(reader);
    input->holds_nothing = ok && profile->function_count == first;
    return ok && (!input->holds_nothing ||
                  km_fail(error, "is an archive with no CUDA binaries in it; unpack any profiles "
                                 "or logs, and name them one by one"));
}

/* Spreadsheets are zip files too. */
static bool recognises(const struct km_input *input)
{
    const char *head = input->head;
    if (km_text_starts(head, "PK\3\4"))
        return !km_input_mentions(input, "xl/workbook.xml") &&
               !km_input_mentions(input, "[Content_Types].xml") &&
               !km_input_mentions(input, "vnd.oasis.opendocument");
    return km_text_starts(head, "\3757zXZ") || km_text_starts(head, "BZh") ||
           (input->head_size > TAR_MAGIC_AT && km_text_starts(head + TAR_MAGIC_AT, "ustar"));
}

const struct km_format km_format_archive = {"archive of CUDA binaries", recognises, read_archive};
