#include "model/figure.h"

struct km_figure km_figure(double value, enum km_origin origin)
{
    return isfinite(value) ? (struct km_figure){value, origin} : KM_NO_FIGURE;
}

struct km_figure km_constant(double value)
{
    return km_figure(value, KM_UNMEASURED);
}

struct km_figure km_widen(struct km_figure figure, enum km_side side)
{
    if (km_known(figure.value))
        figure.side |= side;
    return figure;
}

bool km_may_be_more(struct km_figure figure)
{
    return !km_known(figure.value) || figure.side & KM_AT_LEAST;
}

static struct km_figure combined(double value, struct km_figure a, struct km_figure b)
{
    return km_widen(km_figure(value, a.origin > b.origin ? a.origin : b.origin), a.side | b.side);
}

/* As an operand that lowers the result by growing. */
static struct km_figure opposed(struct km_figure figure)
{
    if (figure.side == KM_AT_LEAST || figure.side == KM_AT_MOST)
        figure.side ^= KM_ROUGH;
    return figure;
}

/* An exact 0 adds nothing to a sum, not even its origin. */
static bool is_nothing(struct km_figure figure)
{
    return figure.value == 0 && figure.side == KM_EXACT;
}

struct km_figure km_plus(struct km_figure a, struct km_figure b)
{
    if (is_nothing(a) && is_nothing(b))
        return !a.origin || (b.origin && b.origin < a.origin) ? b : a;
    if (is_nothing(a) || is_nothing(b))
        return is_nothing(a) ? b : a;
    return combined(a.value + b.value, a, b);
}

struct km_figure km_minus(struct km_figure a, struct km_figure b)
{
    return is_nothing(b) ? a : combined(fdim(a.value, b.value), a, opposed(b));
}

struct km_figure km_product(struct km_figure a, struct km_figure b)
{
    return combined(a.value * b.value, a, b);
}

struct km_figure km_over(struct km_figure a, struct km_figure b)
{
    return combined(a.value / b.value, a, opposed(b));
}

struct km_figure km_scaled(struct km_figure figure, double factor)
{
    return km_product(figure, km_constant(factor));
}

struct km_figure km_first_known(struct km_figure best, struct km_figure other)
{
    return km_known(best.value) ? best : other;
}

struct km_figure km_plus_known(struct km_figure a, struct km_figure b)
{
    return km_first_known(km_plus(a, b), km_widen(km_first_known(a, b), KM_AT_LEAST));
}

struct km_figure km_larger_known(struct km_figure a, struct km_figure b)
{
    if (!km_known(a.value + b.value))
        return km_widen(km_first_known(a, b), KM_AT_LEAST);
    /* The smaller one matters only if it may really be the larger. */
    return a.value >= b.value ? km_widen(a, b.side & KM_AT_LEAST)
                              : km_widen(b, a.side & KM_AT_LEAST);
}

static enum km_answer answer(struct km_figure figure, bool above)
{
    if (!km_known(figure.value) || figure.origin >= KM_ASSUMED ||
        figure.side & (above ? KM_AT_MOST : KM_AT_LEAST))
        return KM_UNDECIDED;
    return above ? KM_YES : KM_NO;
}

enum km_answer km_reaches(struct km_figure figure, double limit)
{
    return answer(figure, figure.value >= limit);
}

enum km_answer km_exceeds(struct km_figure figure, double limit)
{
    return answer(figure, figure.value > limit);
}

const char *km_origin_name(enum km_origin origin)
{
    static const char *const names[KM_ORIGINS] = {0,        "counted",  "stated",  "derived",
                                                  "shapes", "declared", "assumed", "predicted"};
    return names[origin];
}

const char *km_side_name(enum km_side side)
{
    static const char *const names[] = {"exact", "at_least", "at_most", "rough"};
    return names[side];
}
