/* kmodel-cuda: all that kmodel asks of NVIDIA's libraries outside a measured program. */
#include <string.h>
#include <unistd.h>

#include "collector/cuda/calibrate.h"
#include "collector/cuda/check.h"
#include "collector/cuda/describe.h"
#include "collector/cuda/query.h"
#include "collector/run/fields.h"
#include "collector/run/gpu.h"
#include "collector/run/plan.h"
#include "support/units.h"

/* A driver that starts many GPUs is slow. One that hangs must not hang kmodel. */
enum { LONGEST_SECONDS = 120 };

static void out_of_memory(void)
{
    km_put_line(stdout, "failure", "memory ran out");
    _exit(3);
}

static int run(int count, char **words, struct km_error *error)
{
    int number;
    if (count == 3 && strcmp(words[0], "calibrate") == 0)
        return !km_parse_int(words[1], 0, KM_MOST_GPUS - 1, &number, error) ||
               !km_calibrate(number, words[2], stdout, error);
    alarm(LONGEST_SECONDS);
    if (count == 1 && strcmp(words[0], "query") == 0)
        return !km_query(stdout, error);
    if (count >= 1 && strcmp(words[0], "describe") == 0) {
        km_describe(words[1], stdout);
        return 0;
    }
    if (count >= 1 && strcmp(words[0], "known") == 0)
        return (int)km_run_known(count > 1, error);
    if (count == 3 && strcmp(words[0], "metrics") == 0)
        return !km_parse_int(words[2], 0, KM_ANY_CAPABILITY, &number, error) ||
               !km_name_unknown_metrics(stdin, words[1], number, stdout, error);
    return !km_fail(error, "kmodel runs this program for itself");
}

int main(int argc, char **argv)
{
    struct km_error error;
    setvbuf(stdout, NULL, _IOLBF, 0); /* what was learned before a crash still counts */
    km_on_out_of_memory(out_of_memory);
    const int status = run(argc - 1, argv + 1, &error);
    if (status != 0)
        km_put_line(stdout, "failure", error.message);
    return status;
}
