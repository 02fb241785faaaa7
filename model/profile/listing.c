#include "model/profile/listing.h"

#include <string.h>

#include "model/profile/kernel.h"

int km_listing_stall(struct km_listing *listing, const char *reason)
{
    for (int i = 0; i < KM_MOST_STALLS; i++) {
        if (!listing->stalls[i])
            listing->stalls[i] = reason;
        if (strcmp(listing->stalls[i], reason) == 0)
            return i;
    }
    return KM_UNKNOWN;
}
