#include "views/page/curves.h"

#include <stdlib.h>

#include "views/chart/knob.h"

/* The plot, in a picture that leaves room around it for the labels. */
enum { WIDTH = 300, HEIGHT = 120 };

static double x_of(const struct knob_span *span, double value)
{
    return round(10.0 * WIDTH * value / span->last) / 10;
}

static double y_of(double occupancy)
{
    return round(10.0 * HEIGHT * (1 - occupancy)) / 10;
}

/* Returns the limiters that it tinted, each as the bit `1 << resource`. */
static unsigned put_steps(const struct page *page, const struct knob_span *span,
                          const struct knob_stretch *runs, size_t count)
{
    unsigned limiters = 0;
    for (size_t i = 0; i < count; i++) {
        const bool fails = runs[i].limiter == KM_RESOURCES;
        if (i == 0 || runs[i].limiter != runs[i - 1].limiter)
            put(page, "<path class=l%z d='M%f %f", (size_t)runs[i].limiter,
                x_of(span, i ? runs[i - 1].last : 0), y_of(0));
        put(page, "V%fH%f", y_of(fails ? 1 : runs[i].occupancy), x_of(span, runs[i].last));
        if (i + 1 == count || runs[i].limiter != runs[i + 1].limiter)
            put(page, "V%f'/>", y_of(0));
        limiters |= 1U << runs[i].limiter;
    }
    put(page, "<path class=curve d='M0 %f", y_of(runs->occupancy));
    for (size_t i = 0; i < count; i++)
        put(page, "V%fH%f", y_of(runs[i].occupancy), x_of(span, runs[i].last));
    put(page, "'/>");
    return limiters;
}

static unsigned put_curve(const struct page *page, const struct km_limits *sm,
                          const struct km_block *block, enum km_swept knob)
{
    const struct knob_span span = knob_span(sm, block, knob);
    const struct km_axis axis = knob_axis(knob, 0, span.last, 5);
    size_t count;
    struct knob_stretch *runs = knob_stretches(sm, block, &span, &count);
    put(page,
        "<figure><svg viewBox='-38 -10 356 152' role=img aria-label='Occupancy by %s'>"
        "<use href=#axes />",
        axis.title);
    const unsigned limiters = put_steps(page, &span, runs, count);
    free(runs);
    for (int tick = 0; tick * axis.step <= axis.max; tick++)
        put(page, "<text x=%f y=137>%f</text>", x_of(&span, tick * axis.step * axis.unit),
            tick * axis.step);
    put(page, "<circle cx=%f cy=%f r=5 /></svg><figcaption>%s</figcaption></figure>",
        x_of(&span, knob_value(block, knob)), y_of(km_occupancy_of(sm, block).theoretical),
        axis.title);
    return limiters;
}

void put_curves(const struct page *page, const struct km_limits *sm, const struct km_block *block)
{
    unsigned limiters = 0;
    put(page, "<div class=curves>");
    for (enum km_swept knob = 0; knob < KM_SWEPT_AXES; knob++)
        limiters |= put_curve(page, sm, block, knob);
    put(page, "</div><p class=legend>Limited by");
    for (enum km_resource limiter = 0; limiter <= KM_RESOURCES; limiter++)
        if (limiters & 1U << limiter)
            put(page, " <span><i class=l%z></i>%s</span>", (size_t)limiter,
                limiter < KM_RESOURCES ? km_resource_title(limiter) : "cannot launch");
    put(page, "</p>");
}
