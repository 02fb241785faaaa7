#include "cli/rules.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include "devices/catalogue.h"
#include "support/text.h"

static int is_rules_file(const struct dirent *entry)
{
    return *entry->d_name != '.' && km_text_ends(entry->d_name, ".ini");
}

/* It is "rules", beside the folder of devices. */
static bool read_folder(const char *devices, struct km_rules *rules, struct km_error *error)
{
    char *folder = km_format("%.*s/rules", (int)(strrchr(devices, '/') - devices), devices);
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_rules_file, alphasort);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *path = km_format("%s/%s", folder, entries[i]->d_name);
        ok = ok && km_rules_read(rules, path, error);
        free(path);
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return ok;
}

bool read_rules(const struct texts *paths, struct km_rules *rules, struct km_error *error)
{
    char *devices = km_catalogue_user_folder();
    bool ok = !devices || read_folder(devices, rules, error);
    free(devices);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = km_rules_read(rules, paths->items[i], error);
    return ok;
}
