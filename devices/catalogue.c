#include "devices/catalogue.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "devices/ini.h"
#include "devices/merge.h"
#include "devices/typed.h"
#include "model/device.h"
#include "support/ini.h"
#include "support/text.h"

/* One file */

static bool apply_base(struct km_device *device, const char *name, struct km_error *error)
{
    struct km_device base;
    if (!km_builtin_find(name, &base, error))
        return km_fail_at(error, "base must be a built-in device");
    if (device->compute_capability && device->compute_capability != base.compute_capability)
        return km_fail(error, "compute_capability differs from that of its base; keep one of them");
    *base.aliases = '\0';
    km_device_adopt(device, &base);
    return true;
}

static bool load_path(const char *path, struct km_device *device, struct km_error *error)
{
    char base[sizeof device->id];
    if (!km_device_read(path, device, base, error))
        return false;
    if (*base && !apply_base(device, base, error))
        return km_fail_at(error, "%s", path);
    km_device_take_architecture(device);
    if (!device->compute_capability && !device->calibration.ceiling_count && !device->sm_count)
        return km_fail(error,
                       "%s: describes no device; under [device], give compute_capability or base",
                       path);
    return km_device_check(device, error) || km_fail_at(error, "%s", path);
}

/* The user's folder */

static bool user_folder(char folder[PATH_MAX])
{
    const char *config = getenv("XDG_CONFIG_HOME");
    const char *home = getenv("HOME");
    if (config && *config)
        return snprintf(folder, PATH_MAX, "%s/kmodel/devices", config) < PATH_MAX;
    return home && snprintf(folder, PATH_MAX, "%s/.config/kmodel/devices", home) < PATH_MAX;
}

char *km_catalogue_user_folder(void)
{
    char folder[PATH_MAX];
    return user_folder(folder) ? km_format("%s", folder) : NULL;
}

/* A word of the name that any file for it must hold: the first with a digit, else the last. */
static void key_word(const char *name, char word[KM_NAME_BYTES])
{
    *word = '\0';
    while (*name && !strpbrk(word, "0123456789")) {
        const size_t length = strcspn(name, " -_");
        if (length)
            snprintf(word, KM_NAME_BYTES, "%.*s", (int)length, name);
        name += length + (name[length] != '\0');
    }
}

/* A faulty file matters only to those who ask for it. */
static bool is_asked_for(const char *path, const char *word)
{
    char *text = NULL;
    struct km_error error;
    const bool asked =
        strcasestr(basename(path), word) ||
        (km_text_load(path, KM_INI_LARGEST_FILE, &text, &error) ? strcasestr(text, word) != NULL
                                                                : error.fault == KM_UNAVAILABLE);
    free(text);
    return asked;
}

/* Calls `visit` with each of the user's devices that may have this name. */
static bool visit_own(const char *name, void (*visit)(const struct km_device *, void *),
                      void *context, struct km_error *error)
{
    char folder[PATH_MAX];
    char word[KM_NAME_BYTES];
    struct dirent **entries = NULL;
    const int count = user_folder(folder) ? km_ini_list(folder, &entries) : 0;
    bool ok = count >= 0 || errno != ENOMEM || km_lack_memory(error);
    key_word(name, word);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX + NAME_MAX + 2];
        struct km_device device;
        snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
        if (ok && is_asked_for(path, word)) {
            ok = load_path(path, &device, error);
            if (ok)
                visit(&device, context);
        }
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static void collect(const struct km_device *device, void *context)
{
    struct km_devices *found = context;
    *KM_APPEND(found->items, found->count) = *device;
}

bool km_catalogue_search(const char *name, struct km_devices *found, struct km_error *error)
{
    struct km_device device;
    if (!visit_own(name, collect, found, error))
        return false;
    for (size_t at = 0; km_builtin_next(name, &at, &device);) {
        if (*name && !km_device_answers_to(&device, name))
            continue;
        km_device_take_architecture(&device);
        collect(&device, found);
    }
    return true;
}

/* Loading by name */

struct own {
    const char *name;
    enum { NOT_FOUND, BY_NAME, BY_ID } found;
    struct km_device device;
};

static void choose(const struct km_device *device, void *context)
{
    struct own *own = context;
    const bool by_id = km_same_name(device->id, own->name);
    if (by_id ? own->found != BY_ID : !own->found && km_device_answers_to(device, own->name)) {
        own->found = by_id ? BY_ID : BY_NAME;
        own->device = *device;
    }
}

/* The user's id comes first, then the catalogue, then the name in a user's file, then a path. */
static bool load_named(const char *name, struct km_device *device, struct km_error *error)
{
    struct own own = {name};
    if (!visit_own(name, choose, &own, error))
        return false;
    const bool builtin = own.found != BY_ID && km_builtin_find(name, device, error);
    /* A name that only resembles a product's does not hide the user's own. */
    if (own.found &&
        !(builtin && (km_same_name(device->id, name) || km_device_answers_to(device, name))))
        *device = own.device;
    return builtin || own.found || (access(name, F_OK) == 0 && load_path(name, device, error));
}

bool km_device_load(const char *name, struct km_device *device, struct km_error *error)
{
    struct km_device loaded;
    const bool is_path = strchr(name, '/') || km_text_ends(name, ".ini");
    if (!(is_path ? load_path(name, &loaded, error) : load_named(name, &loaded, error)))
        return false;
    *device = loaded;
    return true;
}

static int by_architecture(const void *a, const void *b)
{
    const struct km_device *ours = a;
    const struct km_device *theirs = b;
    const int order = ours->compute_capability - theirs->compute_capability;
    return order ? order : strverscmp(ours->id, theirs->id);
}

bool km_catalogue_list(struct km_devices *all, struct km_error *error)
{
    if (!km_catalogue_search("", all, error))
        return false;
    qsort(all->items, all->count, sizeof *all->items, by_architecture);
    return true;
}
