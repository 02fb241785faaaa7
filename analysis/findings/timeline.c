#include "analysis/findings/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "support/sort.h"
#include "support/units.h"

#define SAY(...) km_findings_text(run->findings, __VA_ARGS__)

struct run {
    struct km_findings *findings;
    const struct km_analysis *analysis;
    const struct km_timeline *timelines;
    size_t timeline_count;
    struct km_timeline sum; /* of their times and counts */
    double busy;
    const char *on_gpus; /* "" for one GPU, else " over 8 GPUs" */
};

/* Each rule fills in the evidence, and the advice if that varies. It returns the saving, or 0. */

static const char *advice_for_host(const char *host)
{
    static const struct {
        const char *marks, *advice;
    } cures[] = {
        {"DataLoader dataloader",
         "Load the next batch while the GPU works: give the DataLoader more num_workers, with "
         "pin_memory=True and persistent_workers=True."},
        {"cudaMalloc cudaFree cudaHostAlloc cudaHostRegister cuMemAlloc cuMemFree cuMemCreate "
         "cuMemMap cuMemSetAccess hipMalloc hipFree",
         "If this is the program's start, where CUDA and its libraries set themselves up, record "
         "after a warm-up. Otherwise allocate once and reuse the memory."},
        {"cuModuleLoad cuLibraryLoad cudaFuncSetAttribute cudaFuncGetAttributes cudaStreamCreate "
         "cudaDeviceGetStreamPriorityRange cudaGetDevice dynamo_timed compile_inner",
         "This is set-up, which happens once for each kernel or library. Record after a warm-up."},
        {"Synchronize aten::item _local_scalar_dense aten::nonzero",
         "The host waits for a result before it launches more. Read results less often, or keep "
         "the decision on the GPU."},
        {"Memcpy aten::copy_ aten::to",
         "The host prepares data or waits for a copy. Keep data on the GPU, or copy it ahead of "
         "time from pinned memory."},
        {"Optimizer.", "Use the optimiser's fused=True or foreach=True, which launch far less."},
    };
    for (size_t i = 0; host && i < KM_COUNT(cures); i++)
        for (const char *mark = cures[i].marks; *mark; mark += strspn(mark, " ")) {
            const size_t length = strcspn(mark, " ");
            if (memmem(host, strlen(host), mark, length))
                return cures[i].advice;
            mark += length;
        }
    return host
               ? "Shorten that work on the host, or do it while the GPU runs the previous launches."
               : "Launch the next work before the host does anything slow. To see what it does, "
                 "mark its phases with NVTX ranges or record_function, or record with_stack=True.";
}

static struct km_idle_cause largest_cause(const struct run *run)
{
    struct km_index names = {0};
    double *sums = km_alloc(run->timeline_count * KM_IDLE_CAUSES, sizeof *sums);
    struct km_idle_cause largest = {0};
    for (const struct km_timeline *t = run->timelines; t < run->timelines + run->timeline_count;
         t++)
        for (const struct km_idle_cause *cause = t->causes; cause < t->causes + t->cause_count;
             cause++) {
            double *sum = &sums[km_index_add(&names, &cause->host, sizeof cause->host)];
            *sum += cause->seconds;
            largest = *sum > largest.seconds ? (struct km_idle_cause){cause->host, *sum} : largest;
        }
    free(sums);
    km_index_free(&names);
    return largest;
}

static double idle_gpu(const struct run *run, struct km_finding *finding)
{
    const double waits = run->sum.idle - run->sum.short_gap_seconds;
    const struct km_idle_cause cause = largest_cause(run);
    const bool explains = cause.seconds >= waits / 4;
    finding->evidence = SAY("the GPU is idle for %s of the run%s. Gaps of %s or more take %s%s",
                            KM_PERCENT(run->sum.idle / run->sum.span), run->on_gpus,
                            KM_SECONDS(KM_SHORT_GAP_NS / 1e9), KM_SECONDS(waits),
                            explains ? SAY(", and for %s of that the host is in %s",
                                           KM_SECONDS(cause.seconds), cause.host)
                                     : "");
    finding->figures[0] = (struct km_named){"idle_share", run->sum.idle / run->sum.span};
    finding->figures[1] = (struct km_named){"long_gap_seconds", waits};
    finding->advice = advice_for_host(explains ? cause.host : NULL);
    /* A host that is slow at every launch is slower at some, which is no cause of its own. */
    const bool own_cause = waits > run->sum.short_gap_seconds || cause.seconds >= waits / 2;
    return own_cause && waits >= KM_NOTABLE * run->sum.span ? waits : 0;
}

static double launch_bound(const struct run *run, struct km_finding *finding)
{
    const struct km_timeline *sum = &run->sum;
    finding->evidence =
        SAY("%zu short gaps between launches add up to %s%s; they average %s, and the kernels %s",
            sum->short_gaps, KM_SECONDS(sum->short_gap_seconds), run->on_gpus,
            KM_SECONDS(sum->short_gap_seconds / (double)sum->short_gaps),
            KM_SECONDS(sum->total[KM_KERNELS] / (double)sum->launches));
    finding->advice =
        run->analysis->profile->operators.count
            ? "Launch less: use a larger batch, or torch.compile(mode=\"reduce-overhead\"), which "
              "replays CUDA graphs. Profiling slows the host, so the gaps are shorter without it."
            : "Launch less: fuse small kernels or replay them as a CUDA graph, and do not wait for "
              "results between launches.";
    finding->figures[0] = (struct km_named){"short_gaps", (double)sum->short_gaps};
    finding->figures[1] = (struct km_named){"short_gap_seconds", sum->short_gap_seconds};
    const bool matters = sum->short_gaps >= 10 &&
                         sum->short_gap_seconds >= KM_NOTABLE * sum->span &&
                         sum->short_gap_seconds >= 2 * KM_NOTABLE * run->busy;
    return matters ? sum->short_gap_seconds : 0;
}

static double exposed(const struct run *run, enum km_activity activity, const char *what,
                      struct km_finding *finding)
{
    const double seconds = run->sum.exposed[activity];
    finding->figures[0] = (struct km_named){"exposed_seconds", seconds};
    finding->figures[1] = (struct km_named){"kernel_seconds", run->sum.exposed[KM_KERNELS]};
    finding->evidence =
        SAY("%s take %s with no kernel running%s, beside %s of kernels", what, KM_SECONDS(seconds),
            run->on_gpus, KM_SECONDS(run->sum.exposed[KM_KERNELS]));
    return seconds >= KM_NOTABLE * run->busy ? seconds : 0;
}

static double pageable_copies(const struct run *run, struct km_finding *finding)
{
    return exposed(run, KM_PAGEABLE_COPIES, "copies to or from pageable memory", finding);
}

static double exposed_copies(const struct run *run, struct km_finding *finding)
{
    return exposed(run, KM_HOST_COPIES, "copies between the host and the GPU", finding);
}

static int by_communication(const void *left, const void *right)
{
    const double a = (*(const struct km_timeline *const *)left)->total[KM_COMMUNICATION];
    const double b = (*(const struct km_timeline *const *)right)->total[KM_COMMUNICATION];
    return KM_ORDER(a, b);
}

/*
 * A collective's kernel runs until the last rank has joined it, so the rank that the others wait
 * for is the one that spends the least time in them. Returns the time that the others lose.
 */
static double find_slow_rank(const struct run *run, const struct km_timeline **slow,
                             const struct km_timeline **typical)
{
    const struct km_timeline **ranks = km_alloc(run->timeline_count, sizeof *ranks);
    size_t count = 0;
    for (const struct km_timeline *t = run->timelines; t < run->timelines + run->timeline_count;
         t++)
        if (t->total[KM_COMMUNICATION] > 0 &&
            (!count || t->source == ranks[0]->source ||
             (t->rank != KM_UNKNOWN && ranks[0]->rank != KM_UNKNOWN && t->rank != ranks[0]->rank)))
            ranks[count++] = t;
    qsort(ranks, count, sizeof *ranks, by_communication);
    *slow = ranks[0];
    *typical = ranks[count / 2];
    double lost = 0;
    for (size_t i = 1; i < count; i++)
        lost += fmax(ranks[i]->exposed[KM_COMMUNICATION] - ranks[0]->exposed[KM_COMMUNICATION], 0);
    free(ranks);
    return count > 1 &&
                   (*typical)->exposed[KM_COMMUNICATION] - (*slow)->exposed[KM_COMMUNICATION] >=
                       KM_NOTABLE * (*typical)->span
               ? lost
               : 0;
}

static double slow_rank(const struct run *run, struct km_finding *finding)
{
    const struct km_timeline *slow;
    const struct km_timeline *typical;
    const double lost = find_slow_rank(run, &slow, &typical);
    if (lost == 0)
        return 0;
    const double kernels = slow->exposed[KM_KERNELS] - typical->exposed[KM_KERNELS];
    const double idle = slow->idle - typical->idle;
    finding->evidence =
        SAY("%s spends only %s in collectives and a typical rank %s, so the others wait for it%s",
            slow->rank == KM_UNKNOWN ? slow->name : SAY("rank %d", slow->rank),
            KM_SECONDS(slow->total[KM_COMMUNICATION]), KM_SECONDS(typical->total[KM_COMMUNICATION]),
            fmax(kernels, idle) <= 0 ? ""
            : kernels > idle         ? SAY("; its kernels take %s longer", KM_SECONDS(kernels))
                                     : SAY("; it is idle for %s longer", KM_SECONDS(idle)));
    finding->figures[0] = (struct km_named){"extra_kernel_seconds", kernels};
    finding->figures[1] = (struct km_named){"extra_idle_seconds", idle};
    finding->advice = kernels > idle
                          ? "Give each rank the same amount of work, and check that GPU's clocks."
                          : "See what that rank's host does that the others' do not, such as "
                            "loading data, logging or saving.";
    return lost;
}

static double exposed_collectives(const struct run *run, struct km_finding *finding)
{
    const struct km_timeline *slow;
    const struct km_timeline *typical;
    const double seconds =
        exposed(run, KM_COMMUNICATION, "collectives and copies between GPUs", finding) -
        find_slow_rank(run, &slow, &typical);
    finding->advice =
        SAY("Start each collective on its own stream as soon as its data is ready, or send less.%s",
            run->timeline_count > 1
                ? ""
                : " Some of this time may be waiting for another rank, which the traces of all "
                  "ranks together would show.");
    return seconds >= KM_NOTABLE * run->busy ? seconds : 0;
}

static const struct {
    double (*apply)(const struct run *run, struct km_finding *finding);
    struct km_finding finding;
} rules[] = {
    {idle_gpu, {"idle_gpu", "The GPU waits for the host"}},
    {launch_bound, {"launch_bound", "The launches do not keep the GPU busy"}},
    {pageable_copies,
     {"pageable_copies", "Copies use pageable memory",
      .advice = "Copy from pinned memory (cudaMallocHost; in PyTorch, pin_memory and "
                "non_blocking=True), which is faster and can overlap kernels on another stream."}},
    {exposed_copies,
     {"exposed_copies", "Copies do not overlap kernels",
      .advice = "Copy on a second stream while kernels work on other data, or keep the data on the "
                "GPU."}},
    {slow_rank, {"slow_rank", "One rank keeps the others waiting"}},
    {exposed_collectives, {"exposed_collectives", "Communication does not overlap kernels"}},
};

void km_find_in_timelines(struct km_findings *findings, const struct km_analysis *analysis)
{
    struct run run = {findings, analysis, analysis->profile->timelines,
                      analysis->profile->timeline_count};
    for (const struct km_timeline *t = run.timelines; t < run.timelines + run.timeline_count; t++) {
        run.sum.span += t->span;
        run.sum.idle += t->idle;
        run.sum.launches += t->launches;
        run.sum.short_gaps += t->short_gaps;
        run.sum.short_gap_seconds += t->short_gap_seconds;
        for (int activity = 0; activity < KM_ACTIVITIES; activity++) {
            run.sum.exposed[activity] += t->exposed[activity];
            run.sum.total[activity] += t->total[activity];
        }
    }
    run.busy = run.sum.span - run.sum.idle;
    run.on_gpus = run.timeline_count > 1
                      ? km_findings_text(findings, " over %zu GPUs", run.timeline_count)
                      : "";
    for (size_t i = 0; i < KM_COUNT(rules) && run.busy > 0; i++) {
        struct km_finding finding = rules[i].finding;
        finding.gain = KM_NO_FIGURE;
        finding.saving =
            km_widen(km_figure(rules[i].apply(&run, &finding), KM_DERIVED), KM_AT_MOST);
        if (finding.saving.value > 0)
            km_findings_add(findings, &finding);
    }
}
