#include "analysis/rules/apply.h"
#include "analysis/rules/rules.h"
#include "tests/fuzz/fuzz.h"

/* Reads the bytes as a file of rules, and puts them to a kernel of which nothing is known. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct km_kernel facts = {.name = "kernel"};
    static const struct km_device gpu;
    static const struct km_profile profile;
    const struct km_result kernel = {.facts = &facts, .gpu = &gpu, .label = "kernel"};
    struct km_rules rules = {0};
    struct km_findings findings = {0};
    struct km_error error;
    char path[32];
    const int file = memfd_create("rules", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (write(file, data, size) == (ssize_t)size && km_rules_read(&rules, path, &error))
        km_find_by_rules(&findings, &(struct km_analysis){&profile, {.rules = &rules}}, &kernel);
    km_findings_free(&findings);
    km_rules_free(&rules);
    close(file);
    return 0;
}
