/*
 * What a reader notes of when things ran, until km_recording_finish() sums it up as a timeline for
 * each GPU. A zeroed recording is empty. Events may come in any order, and their times are
 * nanoseconds on any one clock. An event of the GPU takes 16 bytes, and one of the host 24.
 */
#pragma once

#include "model/profile/profile.h"
#include "model/timeline/events.h"

struct km_recording {
    struct km_index lane_keys;
    struct km_lane *lanes;
    struct km_host host;
    struct {
        const char *name;
        enum km_activity activity;
    } known[256]; /* by a hash of the name's address */
};

/*
 * The number of a GPU's lane, which `name` ("GPU 0") and `rank` identify. Call it once for each
 * process that uses the GPU. `device` comes from km_profile_add_gpu(), and `process` is the one in
 * that process's host events, if there are any.
 */
size_t km_recording_lane(struct km_recording *recording, const char *name, int rank, int device,
                         uint32_t process);

/* An event whose `seconds` are unknown is left out. */
void km_recording_add(struct km_recording *recording, size_t lane, enum km_activity activity,
                      int64_t start_ns, double seconds);

/* `kernel` is what km_profile_add_launch() returned. */
void km_recording_add_kernel(struct km_recording *recording, size_t lane,
                             const struct km_kernel *kernel, int64_t start_ns, double seconds);

/* The activity of a copy or memset. */
enum km_activity km_transfer_activity(enum km_direction direction, bool pageable);

/* Adds the timelines to the profile's newest source. */
void km_recording_finish(struct km_recording *recording, struct km_profile *profile);

void km_recording_free(struct km_recording *recording);
