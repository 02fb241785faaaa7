#include "formats/source_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/text.h"

enum { LARGEST_FILE = 64 << 20 };

struct km_file_path km_tidy_path(const char *path, size_t size)
{
    struct km_file_path tidy;
    size_t length = 0;
    for (size_t at = 0, end = 0; at < size; at = ++end) {
        while (end < size && path[end] != '/' && path[end] != '\\')
            end++;
        const size_t part = end - at;
        if (part == 2 && memcmp(path + at, "..", 2) == 0) {
            const char *last = memrchr(tidy.text, '/', length);
            length = last ? (size_t)(last - tidy.text) : 0;
        } else if (part > (path[at] == '.') && length + part + 1 < sizeof tidy.text) {
            tidy.text[length] = '/';
            memcpy(tidy.text + length + 1, path + at, part);
            length += part + 1;
        }
    }
    tidy.text[length] = '\0';
    return tidy;
}

static bool is_library(const char *path)
{
    static const char *const marks[] = {
        "-linux/include/", "/cuda/include/",    "/usr/include/",  "/include/thrust/",
        "/include/cub/",   "/include/cutlass/", "/include/cute/", "/libcudacxx/",
        "/cccl/",          "/Kokkos_",          "/include/RAJA/", "/NVIDIA GPU Computing Toolkit/"};
    return km_text_holds_any(km_tidy_path(path, strlen(path)).text, marks, KM_COUNT(marks));
}

const struct km_file *km_profile_file(struct km_profile *profile, const char *path, uint64_t size,
                                      uint64_t modified)
{
    const char *clean = km_profile_text(profile, path);
    const uint64_t key[] = {(uintptr_t)clean, size, modified, profile->source_count};
    size_t count = profile->file_keys.count;
    const size_t number = km_index_add(&profile->file_keys, key, sizeof key);
    if (number == count) {
        const struct km_file file = {clean, size, modified, .is_library = is_library(clean)};
        *KM_APPEND(profile->files, count) = km_arena_copy(&profile->arena, &file, 1, sizeof file);
    }
    return profile->files[number];
}

void km_file_set_text(struct km_file *file, const char *text, size_t size, struct km_arena *arena)
{
    char *rest = memcpy(km_arena_alloc(arena, size + 1, 1), text, size);
    size_t count = 1;
    for (const char *at = rest; (at = strchr(at, '\n')); at++)
        count++;
    const char **lines = km_arena_alloc(arena, count, sizeof *lines);
    rest += km_text_starts(rest, "\xef\xbb\xbf") ? 3 : 0;
    for (size_t i = 0; i < count; i++)
        lines[i] = strsep(&rest, "\n");
    file->lines = lines;
    file->line_count = count;
}

static bool read_text(struct km_file *file, const char *path, bool must_match,
                      struct km_arena *arena)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE)
        return false;
    const bool same_size = (uint64_t)status.st_size == file->size;
    if (must_match && !(same_size && file->modified && (uint64_t)status.st_mtime == file->modified))
        return false;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return false;
    char *text = km_alloc((size_t)status.st_size, 1);
    km_file_set_text(file, text, fread(text, 1, (size_t)status.st_size, stream), arena);
    file->changed = file->size && !same_size;
    free(text);
    fclose(stream);
    return true;
}

/* A library's header is not the user's file of the same name. */
static void search(struct km_file *file, const char *const *folders, size_t count,
                   struct km_arena *arena)
{
    const struct km_file_path tidy = km_tidy_path(file->path, strlen(file->path));
    for (const char *end = strchr(tidy.text, '/'); end; end = strchr(end + 1, '/'))
        for (size_t i = 0; i < count && (!file->is_library || strchr(end + 1, '/')); i++) {
            char *path = km_format("%s%s", folders[i], end);
            const bool read = read_text(file, path, false, arena);
            free(path);
            if (read)
                return;
        }
}

void km_read_source_files(struct km_profile *profile, const char *const *folders, size_t count)
{
    for (size_t i = 0; i < profile->file_keys.count; i++) {
        struct km_file *file = profile->files[i];
        if (!file->lines && !read_text(file, file->path, true, &profile->arena))
            search(file, folders, count, &profile->arena);
    }
}
