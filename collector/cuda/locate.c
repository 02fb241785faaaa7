#include "collector/cuda/locate.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "collector/cuda/cupti_api.h"
#include "collector/run/cures.h"
#include "support/memory.h"

#define UNDER_A_PREFIX                                                                             \
    "{extras/CUPTI/lib64,lib64,lib,lib/*-linux-gnu,lib/python3*/{site,dist}-packages/nvidia/*/"    \
    "lib}"

static const char *const prefix_variables[] = {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "VIRTUAL_ENV",
                                               "CONDA_PREFIX"};
static const char *const usual_prefixes[] = {
    "/usr/local/cuda*", "/opt/cuda", "/usr",
    "/usr/local",       "~/.local",  "/opt/nvidia/hpc_sdk/*/*/cuda/*"};

struct candidates {
    struct candidate {
        char *path;
        void *library;
        uint32_t version;
    } * items;
    size_t count;
    struct km_error *error; /* why the last one was turned down */
    bool any, may_load;
};

/* Loading a CUPTI does not start it, so several can be asked for their versions. */
static void consider(struct candidates *found, const char *path)
{
    found->any = true;
    if (!found->may_load) {
        *KM_APPEND(found->items, found->count) = (struct candidate){km_format("%s", path)};
        return;
    }
    void *library = dlopen(path, RTLD_LAZY);
    if (!library) {
        km_lack(found->error, "%s", dlerror());
        return;
    }
    for (size_t i = 0; i < found->count; i++)
        if (found->items[i].library == library)
            return;
    if (!km_cupti_bind(library, found->error)) {
        km_fail_at(found->error, "%s", path);
        return;
    }
    *KM_APPEND(found->items, found->count) =
        (struct candidate){km_format("%s", path), library, km_cupti.version};
}

static void look_in(struct candidates *found, const char *place, const char *below)
{
    glob_t paths = {0};
    char *pattern = km_format("%s/%s/libcupti.so*", place, below);
    if (glob(pattern, GLOB_BRACE | GLOB_TILDE, NULL, &paths) == 0)
        for (size_t i = 0; i < paths.gl_pathc; i++)
            consider(found, paths.gl_pathv[i]);
    globfree(&paths);
    free(pattern);
}

static void look_along(struct candidates *found, const char *variable, const char *below)
{
    const char *value = getenv(variable);
    char *list = km_format("%s", value ? value : "");
    for (char *rest = list, *folder; (folder = strsep(&rest, ":"));)
        if (*folder)
            look_in(found, folder, below);
    free(list);
}

static void look_everywhere(struct candidates *found)
{
    look_along(found, "LD_LIBRARY_PATH", ".");
    for (size_t i = 0; i < KM_COUNT(prefix_variables); i++)
        look_along(found, prefix_variables[i], UNDER_A_PREFIX);
    look_along(found, "PATH", "../extras/CUPTI/lib64");
    for (size_t i = 0; i < KM_COUNT(usual_prefixes); i++)
        look_in(found, usual_prefixes[i], UNDER_A_PREFIX);
}

static void CUPTIAPI ignore(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data)
{
    (void)user, (void)domain, (void)id, (void)data;
}

static bool works(const struct candidate *candidate, const struct km_cupti_search *search,
                  struct km_error *error)
{
    const int major = km_cupti_release(candidate->version).major;
    CUpti_SubscriberHandle subscriber;
    if (search->driver_major == 0)
        return true;
    km_cupti_bind(candidate->library, error);
    if (major > search->driver_major)
        return km_lack(error,
                       "the driver is too old for it, since it supports only CUDA %d; update the "
                       "driver, or install CUPTI for CUDA %d and " KM_CURE_CUPTI,
                       search->driver_major, search->driver_major);
    if (major >= 13 && search->capability < 75)
        return km_lack(
            error, "GPUs older than Turing need CUPTI for CUDA 12; install it and " KM_CURE_CUPTI);
    return KM_CUPTI(error, cuptiSubscribe, &subscriber, ignore, NULL) &&
           KM_CUPTI(error, cuptiUnsubscribe, subscriber);
}

static char *pick(struct candidates *found, const struct km_cupti_search *search)
{
    for (size_t left = found->count; left > 0; left--) {
        struct candidate *newest = found->items;
        for (size_t i = 1; i < found->count; i++)
            if (found->items[i].version > newest->version)
                newest = &found->items[i];
        if (works(newest, search, found->error))
            return realpath(newest->path, NULL);
        km_fail_at(found->error, "%s", newest->path);
        newest->version = 0;
    }
    return NULL;
}

char *km_cupti_locate(const struct km_cupti_search *search, struct km_error *error)
{
    struct stat chosen;
    struct candidates found = {.error = error, .may_load = search->driver_major > 0};
    if (!search->path)
        look_everywhere(&found);
    else if (stat(search->path, &chosen) == 0 && S_ISDIR(chosen.st_mode))
        look_in(&found, search->path, "{.," UNDER_A_PREFIX "}");
    else
        consider(&found, search->path);
    if (!found.any)
        km_lack(error,
                "no CUPTI was found%s%s; install the CUDA toolkit or the Python package "
                "nvidia-cuda-cupti, or " KM_CURE_CUPTI,
                search->path ? " in " : "", search->path ? search->path : "");
    char *path = pick(&found, search);
    for (size_t i = 0; i < found.count; i++)
        free(found.items[i].path);
    free(found.items);
    return path;
}
