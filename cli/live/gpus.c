#include "cli/live/gpus.h"

#include <stdlib.h>

#include "collector/run/machine.h"
#include "devices/match.h"
#include "views/ceilings.h"

bool present_gpus(struct km_device **gpus, size_t *count, struct km_error *error)
{
    struct km_machine machine = {0};
    km_machine_query(&machine);
    bool ok = !machine.failure || km_lack(error, "%s", machine.failure);
    for (size_t i = 0; i < machine.gpu_count && ok; i++)
        ok = km_device_identify(&machine.gpus[i], error);
    if (ok) {
        *gpus = machine.gpus;
        *count = machine.gpu_count;
        machine.gpus = NULL;
    }
    km_machine_free(&machine);
    return ok;
}

bool calibrate_gpu(int index, struct km_device *gpu, struct document *document,
                   struct km_error *error)
{
    struct km_device *gpus;
    size_t count;
    if (!present_gpus(&gpus, &count, error))
        return false;
    if ((size_t)index < count)
        *gpu = gpus[index];
    free(gpus);
    if ((size_t)index >= count)
        return km_fail(error, "--gpu %d: the last GPU of this machine is %zu", index, count - 1);
    struct km_machine machine = {0};
    km_machine_calibrate(index, &machine);
    const bool ok = !machine.failure || km_lack(error, "cannot calibrate: %s", machine.failure);
    if (ok)
        show_ceilings(document, &machine.benchmarks, gpu);
    km_machine_free(&machine);
    return ok;
}
