#include "collector/run/memo.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "collector/run/folder.h"
#include "support/output.h"

void km_put_stamp(FILE *stream, const char *path)
{
    struct stat file;
    if (path && stat(path, &file) == 0)
        fprintf(stream, "stamp\t%lld\t%lld.%ld\n", (long long)file.st_size,
                (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

void km_put_file(FILE *stream, const char *path)
{
    char bytes[4096];
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, file), stream);
    fclose(file);
}

static uint64_t hash_of(const char *key)
{
    char *text;
    size_t size;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    char *library = km_helper_path(KM_INJECTED_LIBRARY);
    FILE *stream = open_memstream(&text, &size);
    fprintf(stream, "%s\n%s %s %u %d\n", key, KM_VERSION, host, geteuid(),
            prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN));
    km_put_stamp(stream, library);
    km_put_file(stream, "/proc/driver/nvidia/version");
    km_put_file(stream, "/proc/driver/nvidia/params");
    fclose(stream);
    const uint64_t hash = XXH3_64bits(text, size);
    free(text);
    free(library);
    return hash;
}

static char *path_of(const char *kind, const char *key)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    const bool named = cache && *cache == '/';
    const char *base = named ? cache : getenv("HOME");
    return base && *base ? km_format("%s%s/kmodel/%s-%016" PRIx64, base, named ? "" : "/.cache",
                                     kind, hash_of(key))
                         : NULL;
}

FILE *km_memo_open(const char *kind, const char *key)
{
    char *path = path_of(kind, key);
    FILE *stream = path ? fopen(path, "re") : NULL;
    free(path);
    return stream;
}

void km_memo_write(const char *kind, const char *key, const char *text)
{
    struct km_error ignored;
    char *path = path_of(kind, key);
    if (!path)
        return;
    for (char *slash = path; text && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    if (text)
        km_output_write(path, text, strlen(text), true, &ignored);
    else
        unlink(path);
    free(path);
}
