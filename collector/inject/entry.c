/* libkmodel-inject.so starts here, when the driver finds it through CUDA_INJECTION64_PATH. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/cuda/cupti_api.h"
#include "collector/cuda/driver.h"
#include "collector/inject/graph.h"
#include "collector/inject/guard.h"
#include "collector/inject/hooks.h"
#include "collector/inject/launch.h"
#include "collector/inject/nvtx.h"
#include "collector/inject/safety.h"
#include "collector/inject/sample.h"
#include "collector/inject/trace.h"
#include "collector/run/cures.h"
#include "collector/run/fields.h"
#include "collector/run/rank.h"

static struct km_plan plan;
static char *folder;
static pid_t owner;

static bool read_plan(void)
{
    char *path = km_format("%s/" KM_PLAN_FILE, folder);
    FILE *stream = fopen(path, "re");
    free(path);
    if (!stream)
        return false;
    km_plan_read(stream, &plan);
    fclose(stream);
    return true;
}

static void log_process(struct km_rank place)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    FILE *log = km_log_begin();
    fprintf(log, "process\t%d\t%d\t%d", (int)owner, place.rank, place.ranks);
    km_put_text(log, host);
    km_put_line(log, "", program_invocation_short_name);
    km_log_end();
}

static int find_loaded(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    if (strncmp(basename(library->dlpi_name), "libcupti", strlen("libcupti")) != 0)
        return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* A second CUPTI would collide with the program's own. */
static bool load_cupti(bool *unchecked, struct km_error *error)
{
    const char *path = plan.cupti;
    dl_iterate_phdr(find_loaded, &path);
    if (!path)
        return km_lack(error, "the program has no CUPTI of its own; " KM_CURE_CUPTI);
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        return km_lack(error, "%s", dlerror());
    if (!km_cupti_bind(library, error))
        return km_fail_at(error, "%s", path);
    FILE *log = km_log_begin();
    fprintf(log, "cupti\t%s", km_cupti_release(km_cupti.version).text);
    km_put_line(log, "", path);
    *unchecked = plan.cupti && !is_same_file(path, plan.cupti);
    if (*unchecked)
        km_put_line(log, "own", path);
    km_log_end();
    return true;
}

/* CUPTI opens its counting libraries with RTLD_DEEPBIND, on which a sanitizer ends the process. */
static bool is_sanitized(void)
{
    const void *opener = dlsym(RTLD_DEFAULT, "dlopen");
    return opener == dlsym(RTLD_DEFAULT, "__interceptor_dlopen") ||
           opener == dlsym(RTLD_DEFAULT, "__interceptor_trampoline_dlopen");
}

static const char *against_counting(struct km_rank place, bool unchecked)
{
    if (is_sanitized())
        return "a program with a sanitizer was only timed; build it without -fsanitize to count";
    if (plan.counting == KM_COUNT_EVERYWHERE)
        return NULL;
    if (place.ranks > 0)
        return "the ranks of a job were only timed, since they wait for each other; to count "
               "them, " KM_CURE_COUNT;
    return unchecked ? "the program was only timed, since it loads a CUPTI of its own that the "
                       "self-check has not tried; the next run will try that one, and count"
                     : NULL;
}

static void settle_plan(struct km_rank place, bool unchecked)
{
    const char *reason = plan.counting ? against_counting(place, unchecked) : NULL;
    if (reason)
        km_log_note("%s", reason);
    if (reason || !plan.counting)
        plan.way = (struct km_way_settings){KM_TRACING_ALWAYS};
    if (reason)
        plan.counting = KM_COUNT_NOTHING;
    km_functions_start(&plan);
    km_safety_start(&plan);
    km_quotas_start(&plan);
    km_graphs_start(&plan);
    km_samples_start(&plan);
    km_launches_start(&plan);
}

static void finish_log(void)
{
    km_trace_finish();
    km_quotas_explain();
    km_launches_finish();
}

static void finish(void)
{
    if (getpid() != owner || km_guard_is_inside() || km_nvtx_is_interrupted())
        return;
    km_hooks_stop();
    KM_GUARDED(finish_log());
    if (km_guard_is_off())
        km_log_last_words("failure\tmemory ran out, so kmodel stopped measuring\n");
}

static void start(void)
{
    const char *variable = getenv(KM_RUN_VARIABLE);
    folder = variable ? km_format("%s", variable) : NULL;
    if (!folder || !read_plan() || !km_log_create(folder))
        return;
    struct km_error error;
    const struct km_rank place = km_own_rank();
    bool unchecked = false;
    owner = getpid();
    log_process(place);
    bool ok = km_driver_load(&error) && load_cupti(&unchecked, &error);
    if (ok) {
        settle_plan(place, unchecked);
        ok = km_hooks_start(&plan, &error);
    }
    if (!ok) {
        km_hooks_stop();
        km_log_say("failure", "%s", error.message);
        return;
    }
    /* A child made by fork() cannot use its parent's CUDA, and must not log its parent's records.
     */
    pthread_atfork(NULL, NULL, km_hooks_stop);
    atexit(finish);
}

static void start_guarded(void)
{
    KM_GUARDED(start());
}

/* It reports success whatever happens, so that the program runs as it would have. */
KM_API int InitializeInjection(void);

int InitializeInjection(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_guarded);
    return 1;
}
