/*
 * What a user can do about a limit of a run. Messages hold these phrases as they stand, and the
 * command adds the option that goes with each.
 */
#pragma once

#define KM_CURE_CUPTI "name the CUPTI to use"
#define KM_CURE_NCU "name the ncu to use"
#define KM_CURE_USE_NCU "count with Nsight Compute"
#define KM_CURE_COUNT "ask for counting by name"
#define KM_CURE_TIME "only time the program"
#define KM_CURE_REPLAY "ask for replay"
#define KM_CURE_SHAPES "raise the limit on shapes"
#define KM_CURE_SKIP "skip fewer launches"
#define KM_CURE_FOLDER "name another folder for the logs"
#define KM_CURE_WHOLE_RUN "measure the whole run"
#define KM_CURE_CONTAINER "give the container access to one"
#define KM_CURE_CHECK "run the self-check again"

/* A cause that the self-check looks for in a message. */
#define KM_OTHER_WORK "other work on the GPU"
