#include "analysis/findings/subject.h"

#include "model/roofline/roofline.h"

void km_subject_init(struct km_subject *s, struct km_findings *findings,
                     const struct km_result *kernel, double whole_seconds)
{
    const struct km_roofline *roofline = kernel->roofline;
    const struct km_work *work = &roofline->work;
    s->findings = findings;
    s->kernel = kernel;
    s->roofline = roofline;
    s->whole_seconds = whole_seconds;
    km_read_sample(&kernel->facts->typical, &s->typical);
    s->busiest = km_or_zero(roofline->utilisation.value);
    s->dram = km_or_zero(km_level_share(roofline, KM_DRAM));
    s->l2 = km_or_zero(km_level_share(roofline, KM_L2));
    s->l1 = km_or_zero(km_level_share(roofline, KM_L1));
    if (work->busy[KM_BUSY_MEMORY] > fmax(s->dram, s->l2) + 0.01)
        s->l1 = fmax(s->l1, work->busy[KM_BUSY_MEMORY]);
    s->issue = km_or_zero(work->busy[KM_BUSY_ISSUE]);
    s->fp64 = km_or_zero(
        fmax(work->busy[KM_BUSY_FP64],
             work->flops[KM_FP64].value / roofline->roofs.flops[KM_FP64] / work->seconds));
    s->arithmetic = fmax(s->issue, s->fp64);
    for (int pipe = KM_BUSY_TENSOR; pipe <= KM_BUSY_SPECIAL; pipe++)
        s->arithmetic = fmax(s->arithmetic, work->busy[pipe]);
}

double km_gain_within(double cost, double other_units)
{
    return km_known(cost) ? fmin(cost, 1 - other_units) : 0;
}

double km_cite(struct km_finding *finding, const char *name, double value)
{
    size_t count = 0;
    while (count < KM_MOST_EVIDENCE && finding->figures[count].name)
        count++;
    if (count < KM_MOST_EVIDENCE)
        finding->figures[count] = (struct km_named){name, value};
    return value;
}
