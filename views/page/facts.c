#include "views/page/facts.h"

#include "model/operators/work.h"
#include "views/describe.h"
#include "views/report/summary.h"

struct fact {
    const char *name;
    struct km_figure figure;
    enum km_unit unit;
};

/* Returns the signs that it used. */
static unsigned put_each(const struct page *page, const struct fact *facts, size_t count)
{
    unsigned signs = 0;
    for (const struct fact *fact = facts; fact < facts + count; fact++) {
        if (!km_known(fact->figure.value))
            continue;
        put(page, "<div><dt>%s<dd>", fact->name);
        signs |= put_figure(page, fact->figure, fact->unit);
        put(page, "</div>");
    }
    return signs;
}

void put_facts(const struct page *page, const struct km_group *group)
{
    const struct km_result *kernel = group->kernel;
    const struct km_roofline *roofline = kernel->roofline;
    const struct km_work *work = &roofline->work;
    const struct km_figure none = KM_NO_FIGURE;
    const bool computes = work->all_flops.value > 0;
    const struct fact facts[] = {
        {"Calls",
         km_widen(km_constant((double)kernel->facts->launches),
                  page->view->analysis->profile->incomplete ? KM_AT_LEAST : KM_EXACT),
         KM_UNIT_COUNT},
        {"Mean time", km_constant(kernel->seconds.mean), KM_UNIT_SECONDS},
        {"FLOPs per call", computes ? work->all_flops : none, KM_UNIT_FLOPS},
        {"Least bytes per call", kernel->op ? kernel->op->bytes : none, KM_UNIT_BYTES},
        {"Performance", computes ? km_per_second(work->all_flops, work) : none,
         rate_unit(roofline->precision)},
        {"DRAM bandwidth", km_per_second(work->bytes[KM_DRAM], work), KM_UNIT_BANDWIDTH},
        {"Intensity", computes ? roofline->intensity[KM_DRAM] : none, KM_UNIT_INTENSITY},
        {"Of the nearest roof", roofline->fraction_of_roof, KM_UNIT_PERCENT},
        {"Busiest unit", kernel->op ? none : roofline->utilisation, KM_UNIT_PERCENT},
        {"Could save in all", kernel->op ? group->most_saving : none, KM_UNIT_SECONDS},
    };
    put(page, "<dl class=facts>");
    const unsigned signs = put_each(page, facts, KM_COUNT(facts));
    struct document texts = {page->listings->audience};
    if (roofline->bound && !kernel->op)
        put(page, "<div><dt>Bound<dd>%s</div>", describe_bound(&texts, roofline));
    if (kernel->op && kernel->op->name && km_operator_kind_name(kernel->op->kind))
        put(page, "<div><dt>Kind<dd>%s</div>", km_operator_kind_name(kernel->op->kind));
    document_free(&texts);
    put(page, "</dl>");
    put_legend(page, signs);
}
