#include "plots/axis.h"

#include <math.h>
#include <stdio.h>

#include "plots/font.h"

double km_axis_share(const struct km_axis *axis, double value)
{
    value /= axis->unit > 0 ? axis->unit : 1;
    if (axis->log)
        return log(value / axis->min) / log(axis->max / axis->min);
    return (value - axis->min) / (axis->max - axis->min);
}

double km_axis_value(const struct km_axis *axis, double share)
{
    if (axis->log)
        return axis->min * pow(axis->max / axis->min, share);
    return axis->min + share * (axis->max - axis->min);
}

struct km_axis km_decimal_axis(double min, double max, double most_ticks, const char *title)
{
    const double least = (max - min) / most_ticks;
    const double power = pow(10, floor(log10(least)));
    double step = 10 * power;
    static const double factors[] = {5, 2, 1};
    for (size_t i = 0; i < KM_COUNT(factors) && factors[i] * power >= least; i++)
        step = factors[i] * power;
    return (struct km_axis){.min = min, .max = max, .step = step, .title = title};
}

struct km_axis km_binary_axis(double min, double max, double unit, double most_ticks,
                              const char *title)
{
    const double step = exp2(ceil(log2(fmax((max - min) / most_ticks, 1))));
    return (struct km_axis){min / unit, max / unit, .step = step / unit, .title = title,
                            .unit = unit};
}

struct km_axis km_log_axis(double min, double max, double most_ticks, const char *title)
{
    const double step = pow(10, ceil(log10(max / min) / most_ticks));
    return (struct km_axis){
        .min = min, .max = max, .log = true, .step = step, .grid = true, .title = title};
}

int km_axis_labels_per_decade(const struct km_axis *axis)
{
    const double span = axis->max / axis->min;
    if (span < 4)
        return 9;
    const double decades = floor(log10(axis->max) + 1e-9) - ceil(log10(axis->min) - 1e-9) + 1;
    return span < 40 || decades < 2 ? 3 : 1;
}

bool km_axis_has_powers(const struct km_axis *axis)
{
    return axis->log && km_axis_labels_per_decade(axis) == 1 &&
           (axis->min < 1.5e-4 || axis->max > 9e4);
}

double km_axis_label_width(const struct km_axis *axis, const struct km_style *style)
{
    if (axis->step == 0 || axis->unlabelled)
        return 0;
    if (km_axis_has_powers(axis))
        return km_font_width(style, style->terminal ? "1e-10" : "10-10");
    double ends[] = {ceil(axis->min / axis->step) * axis->step,
                     floor(axis->max / axis->step + 1e-9) * axis->step, 0};
    ends[2] = ends[1] - axis->step;
    if (axis->log) {
        const bool decades = km_axis_labels_per_decade(axis) == 1;
        ends[0] = pow(10, decades ? ceil(log10(axis->min) - 1e-9) : floor(log10(axis->min)));
        ends[1] = ends[2] = pow(10, floor(log10(axis->max) + 1e-9));
    }
    double widest = 0;
    for (size_t i = 0; i < KM_COUNT(ends); i++) {
        char text[32];
        snprintf(text, sizeof text, "%g", ends[i]);
        widest = fmax(widest, km_font_width(style, text));
    }
    return widest;
}
