#include "model/occupancy/refill.h"

/* A place stays empty this long. A block that only stores holds it for 365 to 560 cycles in all. */
#define EMPTY_CYCLES 300

/* A warp ends this share of its block's life before the block's last warp does. */
#define EARLY_SHARE 0.06

double km_refill_share(double cycles, double rounds, int warps_per_block)
{
    if (!(rounds > 1 && cycles > 0))
        return 1;
    const double replaced = 1 - 1 / rounds;
    const double empty = EMPTY_CYCLES / (EMPTY_CYCLES + cycles / rounds);
    return (1 - replaced * empty) * (1 - replaced * EARLY_SHARE * (1 - 1.0 / warps_per_block));
}
