/* The roofline itself: attainable FLOP/s = min(peak FLOP/s, intensity x peak bandwidth). */
#include <math.h>

#include "model/device.h"
#include "model/unknown.h"

struct km_roofs km_nominal_roofs(const struct km_device *device)
{
    struct km_roofs roofs;
    for (int precision = 0; precision < KM_PRECISIONS; precision++) {
        const bool slower = precision > KM_TENSOR_FP64 && device->tensor_hz > 0;
        const double hz = slower ? fmin(device->tensor_hz, device->sm_hz) : device->sm_hz;
        roofs.flops[precision] =
            km_positive(device->sm_count * device->flops_per_cycle[precision] * hz);
    }
    roofs.bandwidth[KM_DRAM] = km_positive(
        device->dram_bandwidth > 0 ? device->dram_bandwidth : km_device_bus_bandwidth(device));
    roofs.bandwidth[KM_L2] = km_positive(km_device_l2_bytes(device) * device->sm_hz);
    roofs.bandwidth[KM_L1] =
        km_positive(device->sm_count * device->l1_bytes_per_cycle * device->sm_hz);
    return roofs;
}

double km_attainable_flops(const struct km_roofs *roofs, enum km_precision precision,
                           enum km_level level, double flops_per_byte)
{
    const double by_memory = flops_per_byte * roofs->bandwidth[level];
    const double by_compute = roofs->flops[precision];
    return km_only_if(km_known(by_memory + by_compute), fmin(by_memory, by_compute));
}

double km_ridge(const struct km_roofs *roofs, enum km_precision precision, enum km_level level)
{
    return roofs->flops[precision] / roofs->bandwidth[level];
}
