/* A bound that the arithmetic reports must hold for every truth that its operands allow. */
#include "model/figure.h"
#include "tests/unit/check.h"

/* A figure of a random side, and a truth that it allows. */
static struct km_figure random_figure(uint64_t *seed, double *truth)
{
    const struct km_figure figure = {random_int(seed, 1, 9), KM_COUNTED,
                                     (enum km_side)random_int(seed, KM_EXACT, KM_ROUGH)};
    *truth = figure.value * (figure.side & KM_AT_LEAST ? random_int(seed, 1, 4) : 1) /
             (figure.side & KM_AT_MOST ? random_int(seed, 1, 4) : 1);
    return figure;
}

static void assert_allows(struct km_figure figure, double truth)
{
    assert_true(truth <= figure.value + 1e-9 || figure.side & KM_AT_LEAST);
    assert_true(truth >= figure.value - 1e-9 || figure.side & KM_AT_MOST);
}

TEST(what_follows_from_a_bound_is_a_bound)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 20000; trial++) {
        double x;
        double y;
        const struct km_figure a = random_figure(&seed, &x);
        const struct km_figure b = random_figure(&seed, &y);
        assert_allows(km_plus(a, b), x + y);
        assert_allows(km_minus(a, b), fdim(x, y));
        assert_allows(km_product(a, b), x * y);
        assert_allows(km_over(a, b), x / y);
        assert_allows(km_larger_known(a, b), fmax(x, y));
        assert_allows(km_larger_known(a, KM_NO_FIGURE), fmax(x, y));
        assert_allows(km_plus_known(KM_NO_FIGURE, b), x + y);
        assert_int_not_equal(km_reaches(a, y), x >= y ? KM_NO : KM_YES);
        assert_int_not_equal(km_exceeds(a, y), x > y ? KM_NO : KM_YES);
    }
}

TEST(a_bound_keeps_its_one_side)
{
    const struct km_figure busy = km_widen(km_figure(0.3, KM_STATED), KM_AT_LEAST);
    assert_int_equal(km_minus(km_constant(1), busy).side, KM_AT_MOST);
    assert_int_equal(km_over(busy, km_figure(2, KM_COUNTED)).side, KM_AT_LEAST);
    assert_int_equal(km_reaches(busy, 0.2), KM_YES);
    assert_int_equal(km_reaches(busy, 0.6), KM_UNDECIDED);
}

TEST(the_least_certain_origin_wins_and_an_assumption_decides_nothing)
{
    const struct km_figure rate = km_over(km_figure(8, KM_DECLARED), km_figure(2, KM_COUNTED));
    assert_int_equal(rate.origin, KM_DECLARED);
    assert_int_equal(km_reaches(rate, 5), KM_NO);
    assert_int_equal(km_reaches(km_product(rate, km_figure(2, KM_ASSUMED)), 5), KM_UNDECIDED);
    assert_false(km_known(km_plus(rate, KM_NO_FIGURE).value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_follows_from_a_bound_is_a_bound),
        cmocka_unit_test(a_bound_keeps_its_one_side),
        cmocka_unit_test(the_least_certain_origin_wins_and_an_assumption_decides_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
