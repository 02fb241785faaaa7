#include "collector/run/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/run/cures.h"
#include "support/output.h"
#include "support/text.h"

char *km_folder_create(const char *parent, const char *stem, struct km_error *error)
{
    mkdir(parent, 0777);
    char *pattern = km_format("%s/%s-XXXXXX", parent, stem);
    char *folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!folder)
        km_lack(error, "cannot make a folder for the run in %s: %s; " KM_CURE_FOLDER, parent,
                strerror(errno));
    free(pattern);
    return folder;
}

bool km_folder_write_plan(const char *folder, const struct km_plan *plan, struct km_error *error)
{
    char *path = km_format("%s/" KM_PLAN_FILE, folder);
    char *text = km_plan_text(plan);
    const bool ok = km_output_write(path, text, strlen(text), false, error);
    free(text);
    free(path);
    return ok;
}

struct km_paths km_folder_list(const char *folder, const char *extension)
{
    struct km_paths paths = {0};
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (*name != '.' && km_text_ends(name, extension))
            *KM_APPEND(paths.items, paths.count) = km_format("%s/%s", folder, name);
        free(entries[i]);
    }
    free(entries);
    return paths;
}

void km_paths_free(struct km_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
    *paths = (struct km_paths){0};
}

void km_folder_remove(const char *folder)
{
    struct km_paths files = km_folder_list(folder, "");
    for (size_t i = 0; i < files.count; i++)
        unlink(files.items[i]);
    km_paths_free(&files);
    rmdir(folder);
}

char *km_helper_path(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL);
    for (int i = 0; i < 2 && self && strchr(self, '/'); i++) /* cuts "/bin/kmodel" */
        *strrchr(self, '/') = '\0';
    char *path = km_format("%s/lib/kmodel/%s", self ? self : "", name);
    free(self);
    return path;
}
