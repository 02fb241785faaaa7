#include "views/predict/doubts.h"

#include <string.h>

#include "model/device.h"
#include "views/describe.h"
#include "views/predict/target.h"

static const struct {
    const char *code, *text;
} doubts[KM_DOUBTS] = {
    [KM_DOUBT_UNTIMED] = {"untimed", "there is no measured time to predict from."},
    [KM_DOUBT_COMMUNICATION] =
        {"communication",
         "transfers and communication are not scaled, and the totals of kernels leave them out."},
    [KM_DOUBT_UNKNOWN_GPU] = {"unknown_gpu", "nothing is predicted, because the SM count or a "
                                             "clock of the GPU that was measured is unknown."},
    [KM_DOUBT_BLOCK_SHAPE] =
        {"block_shape", "nothing is predicted, because a block of two or three dimensions touches "
                        "memory differently when its shape changes. Measure that launch."},
    [KM_DOUBT_UNKNOWN_LAUNCH] = {"unknown_launch",
                                 "nothing is predicted, because the input lacks the grid or the "
                                 "block that was measured, or the GPU's limits."},
    [KM_DOUBT_CANNOT_LAUNCH] = {"cannot_launch",
                                "cannot launch there, because one block needs more %s."},
    [KM_DOUBT_NO_CLUSTERS] = {"no_clusters",
                              "cannot launch there, because the GPU has no clusters of that size."},
    [KM_DOUBT_NO_UNIT] = {"no_unit",
                          "nothing is predicted, because the GPU has no known rate for %s."},
    [KM_DOUBT_TIME_ONLY] = {"time_only",
                            "only the time and the launch are known, so the prediction is rough."},
    [KM_DOUBT_ASSUMED_RESOURCES] = {"assumed_resources",
                                    "the input lacks registers or shared memory. They are taken "
                                    "not to limit occupancy, and the launch is taken to fit."},
    [KM_DOUBT_MIXED] = {"mixed",
                        "the launches did different work, and the prediction is for their mean."},
    [KM_DOUBT_PRODUCT] = {"library_product",
                          "a library runs another kernel on another GPU, so the time follows the "
                          "rates that matrix products reach on each, in the same precision."},
    [KM_DOUBT_PRODUCT_SHARE] =
        {"product_share",
         "no measurement says how much of its peak the target reaches in products, so 80% is "
         "assumed. A card that is short of power may reach under half."},
    [KM_DOUBT_FP64] =
        {"fp64_rate",
         "the two GPUs' FP64 rates are far apart, which about doubles the model's usual error."},
    [KM_DOUBT_L2_SIZE] = {"l2_size",
                          "the DRAM traffic is taken to stay the same, though the L2 caches differ "
                          "in size by four times or more. Data that is read again can make the GPU "
                          "with the larger one much faster than predicted."},
    [KM_DOUBT_TENSOR_CODE] =
        {"tensor_code", "tensor-core code is written for one architecture. It may not compile for "
                        "the target, or may need other instructions to reach its peak."},
    [KM_DOUBT_SPILLS] = {"may_spill",
                         "the prediction is for the same instructions. With fewer registers the "
                         "compiler may spill, which can cost more than the warps gain."},
    [KM_DOUBT_SHARED_KEPT] = {"shared_kept",
                              "a block is taken to keep its shared memory, whatever its size."},
    [KM_DOUBT_WHOLE_GPU] = {"whole_gpu", "the launch was given only some of its GPU's SMs, and the "
                                         "prediction is for all the SMs of the target."},
    [KM_DOUBT_UNTESTED] = {"untested_architecture",
                           "the model has not been held against measurements from Blackwell or "
                           "later, so the interval may be too narrow."},
};

const char *describe_doubts(struct document *document, unsigned bits)
{
    const char *codes = NULL;
    for (int doubt = 0; doubt < KM_DOUBTS; doubt++)
        if (bits & 1U << doubt)
            codes = document_join(document, codes, " ", doubts[doubt].code);
    return codes ? codes : "";
}

/* `marks` holds the addresses of the results that have the doubt. */
static bool is_marked(const struct km_result *kernel, const void *marks)
{
    return km_index_find(marks, &kernel, sizeof kernel) != KM_NOT_FOUND;
}

static const char *refusal_text(struct document *document, const struct km_prediction *row,
                                enum km_doubt doubt)
{
    const char *text = doubts[doubt].text;
    const char *hole = strstr(text, "%s");
    const char *alike =
        doubt == KM_DOUBT_UNKNOWN_GPU ? km_products_like(row->kernel->gpu, &document->arena) : NULL;
    if (alike)
        return document_text(document, "%s Its architecture, SMs and memory are those of: %s.",
                             text, alike);
    if (!hole)
        return text;
    const char *filling = doubt == KM_DOUBT_NO_UNIT
                              ? km_precision_title((enum km_precision)row->forecast.lacking)
                          : row->to.blocks_per_sm > 0 ? "threads than its __launch_bounds__ allow"
                          : row->limiters & 1U << KM_WARPS
                              ? "threads than a block may have"
                              : document_text(document, "%s than an SM has",
                                              describe_limiters(document, row->limiters, true));
    return document_text(document, "%.*s%s%s", (int)(hole - text), text, filling, hole + 2);
}

/* Rows with one doubt get one sentence, unless they fill its hole differently. */
static int reason_of(const struct km_prediction *row, enum km_doubt doubt)
{
    if (!(row->doubts & 1U << doubt))
        return KM_UNKNOWN;
    if (doubt == KM_DOUBT_CANNOT_LAUNCH)
        return row->to.blocks_per_sm > 0 ? 0 : (int)row->limiters;
    return doubt == KM_DOUBT_NO_UNIT ? (int)row->forecast.lacking : 0;
}

/* Refusals that depend on the target name the first few targets that have them. */
static void say_doubt(struct document *document, const struct km_projections *projections,
                      enum km_doubt doubt, int reason, struct km_index *marks)
{
    const struct km_view *view = projections->view;
    const struct km_prediction *first = NULL;
    const char *targets = NULL;
    size_t count = 0;
    for (const struct km_projection *it = projections->items;
         it < projections->items + projections->count; it++) {
        bool any = false;
        for (size_t i = 0; i < view->count; i++)
            if (reason_of(&it->rows[i], doubt) == reason) {
                any = true;
                km_index_add(marks, &it->rows[i].kernel, sizeof it->rows[i].kernel);
                first = first ? first : &it->rows[i];
            }
        if (any && count++ < 3)
            targets =
                document_join(document, targets, "; ", describe_target(document, projections, it));
    }
    if (!first)
        return;
    const char *text = refusal_text(document, first, doubt);
    if (count < projections->count)
        text = document_text(document, "%.*s (for %s%s).", (int)strlen(text) - 1, text, targets,
                             count > 3 ? " and others" : "");
    note_kernels(document, view, is_marked, marks, doubts[doubt].code, text);
}

void say_doubts(struct document *document, const struct km_projections *projections)
{
    const size_t rows = projections->view->count;
    for (enum km_doubt doubt = 0; doubt < KM_DOUBTS; doubt++) {
        struct km_index said = {0};
        for (size_t at = 0; rows && at < projections->count * rows; at++) {
            const int reason = reason_of(&projections->items[at / rows].rows[at % rows], doubt);
            const size_t count = said.count;
            if (reason == KM_UNKNOWN || km_index_add(&said, &reason, sizeof reason) < count)
                continue;
            struct km_index marks = {0};
            say_doubt(document, projections, doubt, reason, &marks);
            km_index_free(&marks);
        }
        km_index_free(&said);
    }
}
