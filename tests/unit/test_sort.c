#include <stdlib.h>
#include <string.h>

#include "support/memory.h"
#include "support/sort.h"
#include "tests/unit/check.h"

static int ascending(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

TEST(sorts_as_qsort_does)
{
    enum { COUNT = 200000 };
    static const int spreads[] = {0, 2, 1000, 1 << 30};
    uint64_t seed = 1;
    int *ours = km_alloc(COUNT, sizeof *ours);
    int *theirs = km_alloc(COUNT, sizeof *theirs);
    for (size_t s = 0; s < KM_COUNT(spreads); s++) {
        for (int i = 0; i < COUNT; i++)
            ours[i] = theirs[i] =
                spreads[s] ? random_int(&seed, 0, spreads[s]) : abs(i - COUNT / 2);
        km_sort(ours, COUNT, sizeof *ours, ascending);
        qsort(theirs, COUNT, sizeof *theirs, ascending);
        assert_memory_equal(ours, theirs, COUNT * sizeof *ours);
    }
    free(ours);
    free(theirs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts_as_qsort_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
