/* The binaries in a folder and below it, in the order of their names. Links are not followed. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>

#include "formats/binary/binary.h"
#include "formats/binary/containers.h"
#include "formats/binary/folder.h"
#include "formats/format.h"

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

void km_read_in_folder(int file, const char *path, bool on_disk, const char *folder,
                       struct km_profile *profile)
{
    const size_t before = profile->function_count;
    km_profile_add_source(profile, path, km_format_binary.name);
    const char *fault = km_read_binary(file, on_disk ? path : NULL, profile);
    if (fault)
        km_profile_add_gap(profile, "%s: %s. Kernels may be missing", path, fault);
    if (profile->function_count > before)
        km_profile_add_setting(profile, KM_FOLDER_SETTING, folder);
    else
        profile->source_count--;
}

/* Returns an errno, or 0. */
static int read_entry(const FTSENT *entry, const char *folder, struct km_profile *profile)
{
    if (entry->fts_info != FTS_F)
        return entry->fts_errno;
    const int file = open(entry->fts_path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    char head[8];
    if (read(file, head, sizeof head) == sizeof head && km_is_binary(head, sizeof head))
        km_read_in_folder(file, entry->fts_path, true, folder, profile);
    close(file);
    return 0;
}

bool km_read_folder(const char *path, struct km_profile *profile, struct km_error *error)
{
    const size_t before = profile->function_count;
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                         by_name);
    if (!walk)
        return km_fail(error, "cannot be read: %s", strerror(errno));
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        const int fault = read_entry(entry, path, profile);
        if (fault)
            km_profile_add_gap(profile, "%s: %s. Kernels may be missing", entry->fts_path,
                               strerror(fault));
    }
    fts_close(walk);
    return profile->function_count > before ||
           km_fail(error, "is a folder with no CUDA kernels in it or below it; profiles and logs "
                          "must be named one by one");
}
