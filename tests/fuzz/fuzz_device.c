#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct km_device device;
    struct km_error error;
    char path[32];
    const int file = memfd_create("device", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (write(file, data, size) == (ssize_t)size)
        km_device_load(path, &device, &error);
    close(file);
    return 0;
}
