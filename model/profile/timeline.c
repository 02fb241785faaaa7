#include "model/profile/timeline.h"

#include "support/memory.h"
#include "support/text.h"

const char *km_activity_name(enum km_activity activity)
{
    static const char *const names[KM_ACTIVITIES] = {"kernels", "communication", "pageable_copies",
                                                     "host_copies", "device_copies"};
    return names[activity];
}

enum km_activity km_kernel_activity(const char *name)
{
    static const char *const marks[] = {
        "ncclKernel",       "ncclDevKernel",    "ncclSymk",         "ncclAll",
        "ncclReduce",       "ncclBroadcast",    "ncclSendRecv",     "rcclGenericKernel",
        "mscclKernel",      "nvshmemi_",        "deep_ep::",        "cross_device_reduce",
        "multimem_all_",    "shot_all_reduce",  "allreduce_fusion", "ShotAllReduceKernel",
        "userbuffers_fp16", "all_reduce_1shot", "all_reduce_2shot"};
    return km_text_holds_any(name, marks, KM_COUNT(marks)) ? KM_COMMUNICATION : KM_KERNELS;
}
