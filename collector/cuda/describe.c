#include "collector/cuda/describe.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "collector/cuda/driver.h"
#include "collector/cuda/locate.h"
#include "collector/cuda/schedule.h"
#include "collector/run/fields.h"

static bool start_driver(struct km_cupti_search *search, FILE *answer, struct km_error *error)
{
    int version = 0;
    int count;
    void *address;
    Dl_info library;
    if (!km_driver_load(error))
        return false;
    memcpy(&address, &km_driver.cuInit, sizeof address);
    if (km_driver.cuDriverGetVersion(&version) == CUDA_SUCCESS && dladdr(address, &library)) {
        fprintf(answer, "driver\t%d", version);
        km_put_line(answer, "", library.dli_fname);
    }
    if (!km_driver_start(&count, error))
        return false;
    km_driver_put_gpus(answer);
    search->driver_major = version / 1000;
    search->capability = km_driver_capability(km_driver_newest(count));
    return true;
}

void km_describe(const char *cupti, FILE *answer)
{
    struct km_cupti_search search = {cupti};
    struct km_error trouble;
    if (!start_driver(&search, answer, &trouble))
        km_put_line(answer, "failure", trouble.message);
    char *path = km_cupti_locate(&search, &trouble);
    if (path) {
        fprintf(answer, "cupti\t%u\t%s", km_cupti.version,
                km_cupti.version ? km_cupti_release(km_cupti.version).text : "");
        km_put_line(answer, "", path);
    } else {
        km_put_line(answer, "no_cupti", trouble.message);
    }
    free(path);
}

bool km_name_unknown_metrics(FILE *question, const char *chip, int capability, FILE *answer,
                             struct km_error *error)
{
    struct km_plan plan = {0};
    struct km_schedule schedule = {0};
    km_plan_read(question, &plan);
    void *library = dlopen(plan.cupti, RTLD_LAZY);
    const bool ok = (library || km_lack(error, "%s", dlerror())) && km_cupti_bind(library, error) &&
                    km_schedule_build(&plan, &(struct km_chip){chip, capability}, &schedule, error);
    for (size_t i = 0; i < plan.metric_count && ok; i++)
        if (plan.metrics[i].named && km_schedule_find(&schedule, plan.metrics[i].name) < 0)
            km_put_line(answer, "unknown", plan.metrics[i].name);
    km_schedule_free(&schedule);
    km_plan_free(&plan);
    return ok;
}
