/* Kinds of file that kmodel knows but does not read, each with the way to one that it does. */

#include "formats/format.h"
#include "support/text.h"

#define EXPORT_NCU "give it the report (`ncu -o NAME`) or its CSV (`ncu --csv --page raw`)"
#define PROFILE_AGAIN "profile with `nsys profile --export sqlite PROGRAM` or `ncu -o NAME PROGRAM`"
#define EDITED_TABLE "a list of metrics without Nsight Compute's own columns and titles"
#define BUILD_LOG "a build log with no figures of kernels"
#define VERBOSE_BUILD "compile them with `-Xptxas -v`, and pass on standard error with 2>&1"

/* The first that fits counts. */
static const struct kind {
    const char *name, *cure;
    const char *start;       /* its first bytes, or */
    const char *mentions[2]; /* texts that its head holds */
} kinds[] = {
    {"a spreadsheet or an office document", "save the sheet as CSV", "PK\3\4"},
    {"a Git LFS pointer", "fetch the file with `git lfs pull`", "version https://git-lfs"},
    {"the output of nvprof", PROFILE_AGAIN, NULL, {"GPU activities", "Time(%)"}},
    {"the output of nvprof", PROFILE_AGAIN, NULL, {"Invocations", "Metric Description"}},
    {"the output of nvprof", PROFILE_AGAIN, NULL, {"Registers Per Thread", "Static SMem"}},
    {"the output of nvprof", PROFILE_AGAIN, NULL, {"Invocations", "Event Name"}},
    {"the output of nvprof", PROFILE_AGAIN, NULL, {"Profiling result:"}},
    {"the output of nvprof", PROFILE_AGAIN, NULL, {"NVPROF is profiling"}},
    {"the table of PyTorch's profiler",
     "give it the file that export_chrome_trace() writes",
     NULL,
     {"Self CPU", "# of Calls"}},
    {"the session page of Nsight Compute",
     EXPORT_NCU,
     NULL,
     {"Launch Attribute", "Session Attribute"}},
    {"the source page of Nsight Compute", EXPORT_NCU, NULL, {"Source", "Warp Stall Sampling"}},
    {"CUDA source",
     "give it the built file, or the log of `nvcc -Xptxas -v -c FILE`",
     NULL,
     {"__global__"}},
    {"the log of a run in which ncu was denied the counters",
     "profile as root, or have an administrator allow the counters for all users",
     NULL,
     {"ERR_NVGPUCTRPERM"}},
    {"a log of Nsight Compute with no results", EXPORT_NCU, NULL, {"==PROF=="}},
    {BUILD_LOG, VERBOSE_BUILD, NULL, {"nvcc "}},
    {BUILD_LOG, VERBOSE_BUILD, NULL, {"Building CUDA object"}},
    {EDITED_TABLE, EXPORT_NCU, NULL, {"__", ".sum"}},
    {EDITED_TABLE, EXPORT_NCU, NULL, {"Registers Per Thread"}},
};

static const struct kind *kind_of(const struct km_input *input)
{
    for (const struct kind *kind = kinds; kind < kinds + KM_COUNT(kinds); kind++) {
        bool fits = !kind->start || km_text_starts(input->head, kind->start);
        for (size_t i = 0; i < KM_COUNT(kind->mentions) && kind->mentions[i]; i++)
            fits = fits && km_input_mentions(input, kind->mentions[i]);
        if (fits)
            return kind;
    }
    return NULL;
}

static bool recognises(const struct km_input *input)
{
    return kind_of(input) != NULL;
}

static bool refuse(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    const struct kind *kind = kind_of(input);
    (void)profile;
    return km_fail(error, "is %s, which kmodel does not read; %s", kind->name, kind->cure);
}

const struct km_format km_format_unread = {"unread kind", recognises, refuse};
