/* What was assumed, and why a figure is missing. */
#include <stdlib.h>

#include "formats/binary/sources.h"
#include "formats/format.h"
#include "model/device.h"
#include "support/text.h"
#include "views/describe.h"
#include "views/occupancy/occupancy.h"

enum trait {
    OPT_IN = 1 << 0,
    BEST_BLOCK = 1 << 1,
    BOUND_BLOCK = 1 << 2,
    AT_BOUND = 1 << 3,
    FIXED_BLOCK = 1 << 4,
    NO_DYNAMIC_SHARED = 1 << 5,
    PTX_ONLY = 1 << 6,
    NOT_IN_LOG = 1 << 7,
    DEBUG = 1 << 8,
    UNLINKED = 1 << 9,
    SPILLS = 1 << 10,
    NEW_ARCHITECTURE = 1 << 11,
    NO_ARCHITECTURE = 1 << 12,
    LACKS_LAUNCH = 1 << 13,
    ROUNDED = 1 << 14,
    NO_CODE = 1 << 15,
    FAILS = 1 << 16,
    NOT_SAVED = 1 << 17,
    BELOW_GATE = 1 << 18
};

/* `word` is for a kernel's row, and `text` for under the table. */
static const struct {
    enum trait trait;
    const char *word, *text;
} notes[] = {
    {NO_CODE, "no code"},
    {FAILS, "cannot launch"},
    {BELOW_GATE, "below gate"},
    {NOT_SAVED, "not saved",
     "the saved file has no code that this GPU can load, and does not show whether its source had; "
     "check the binary, or give --regs and --smem."},
    {PTX_ONLY, "PTX only",
     "there is only PTX for this GPU. The driver compiles it at run time, so its registers are "
     "unknown; compile for the architecture, or give --regs and --smem."},
    {NOT_IN_LOG, "not in log",
     "the log has no code for this GPU, and does not show whether there is PTX; compile for the "
     "architecture, or check the binary."},
    {BEST_BLOCK, NULL,
     "the block size is the best one, so the occupancy is an upper bound. --block sets it."},
    {BOUND_BLOCK, NULL, "the block size is the launch bound. --block sets it."},
    {AT_BOUND, "at its bound", "the launch bound is below --block, and is checked in its place."},
    {FIXED_BLOCK, "fixed block",
     "the code requires its own block size, so --block does not apply."},
    {NO_DYNAMIC_SHARED, NULL,
     "compiled code does not give dynamic shared memory. None is assumed, so the occupancy is an "
     "upper bound; --dynamic-smem sets it."},
    {OPT_IN, "opt-in",
     "over 48 KiB of shared memory needs the opt-in: set "
     "cudaFuncAttributeMaxDynamicSharedMemorySize, and keep the static part within 48 KiB."},
    {SPILLS, "spills",
     "registers spill to local memory, so fewer of them may cost more than the occupancy gains."},
    {DEBUG, "debug", "this is debug (-G) code, whose resources differ from a release build's."},
    {UNLINKED, "unlinked",
     "this is relocatable code, whose registers and shared memory may grow when it is linked; "
     "check "
     "the linked file."},
    {NEW_ARCHITECTURE, NULL,
     "this kmodel does not know the limits of this architecture; upgrade it, or give a file with "
     "[limits] as --device."},
    {NO_ARCHITECTURE, NULL, "the file names no GPU; give it with --device."},
    {LACKS_LAUNCH, NULL,
     "the file lacks the block size, registers or shared memory; give them with --block, --regs "
     "and "
     "--smem."},
    {ROUNDED, NULL,
     "the file rounds shared memory too much to tell the occupancy; give --smem, or export it with "
     "--print-units base."},
};

static unsigned when(bool condition, enum trait trait)
{
    return condition ? trait : 0;
}

static unsigned why_unknown(const struct km_kernel *kernel, const struct km_device *device,
                            const char *format)
{
    if (!km_device_has_limits(device))
        return device->compute_capability ? NEW_ARCHITECTURE : NO_ARCHITECTURE;
    if (kernel->code && kernel->code->ptx_only)
        return PTX_ONLY;
    if (!kernel->code && km_text_equal(format, km_format_compiler_log.name))
        return NOT_IN_LOG;
    if (!kernel->code && kernel->mangled && !km_kernel_has_run(kernel) &&
        kernel->launch.static_shared == KM_UNKNOWN)
        return NOT_SAVED;
    return kernel->launch.shared_error ? ROUNDED : LACKS_LAUNCH;
}

static unsigned traits_of(const struct session *session, const struct km_kernel *kernel)
{
    static const struct km_code plain = {.architecture = 1};
    const struct launch_options *options = &session->options->launch;
    const struct km_launch *launch = &kernel->launch;
    const struct km_code *code = kernel->code ? kernel->code : &plain;
    const char *format = session->profile.sources[kernel->source].format;
    const bool is_triton = code->fixed_block && km_text_equal(format, KM_TRITON_FORMAT);
    const unsigned always = when(!code->architecture, NO_CODE) |
                            when(code->architecture && cannot_launch(kernel), FAILS) |
                            when(code->debug, DEBUG) | when(code->provisional, UNLINKED) |
                            when(code->spill_bytes > 0, SPILLS);
    if (!kernel->has_occupancy)
        return always | why_unknown(kernel, &session->profile.devices[kernel->device], format);
    if (cannot_launch(kernel))
        return always;
    const enum trait bound = options->block.given ? AT_BOUND : BOUND_BLOCK;
    const double shared = km_launch_shared(launch);
    return always | when(misses_gate(kernel, options), BELOW_GATE) |
           when(kernel->block_assumed, code->max_threads ? bound : BEST_BLOCK) |
           when(code->fixed_block && options->block.given &&
                    (options->block.values.step ||
                     options->block.values.first != km_volume(launch->block)),
                FIXED_BLOCK) |
           when(kernel->code && !is_triton && !launch->dynamic_shared && !options->shared.given &&
                    !options->dynamic_shared.given,
                NO_DYNAMIC_SHARED) |
           when(!kernel->launches && !is_triton && shared > KM_SHARED_WITHOUT_OPT_IN, OPT_IN);
}

const char *note_words(struct session *session, const struct km_kernel *kernel)
{
    const unsigned traits = traits_of(session, kernel);
    const char *text = NULL;
    for (size_t i = 0; i < KM_COUNT(notes); i++)
        if (traits & notes[i].trait && notes[i].word)
            text = document_join(&session->document, text, ", ", notes[i].word);
    return text;
}

struct wanted {
    const unsigned *traits; /* by the kernels' order */
    enum trait trait;
};

static bool has_trait(const struct km_kernel *kernel, const void *context)
{
    const struct wanted *wanted = context;
    return wanted->traits[kernel->order] & wanted->trait;
}

static void say_traits(struct session *session, const struct km_view *view)
{
    unsigned *traits = km_alloc(view->profile->kernel_count, sizeof *traits);
    for (size_t i = 0; i < view->count; i++)
        traits[view->groups[i].kernel->order] = traits_of(session, view->groups[i].kernel);
    for (size_t i = 0; i < KM_COUNT(notes); i++)
        if (notes[i].text)
            note_kernels(&session->document, view, has_trait,
                         &(struct wanted){traits, notes[i].trait}, notes[i].text);
    free(traits);
}

void say_assumptions(struct session *session, const struct km_view *view)
{
    say_traits(session, view);
    if (session->options->launch.registers.given)
        return;
    if (!session_has_input(session))
        document_say(&session->document, BLOCK_NOTE,
                     "Registers are taken to be 32, so the occupancy is an upper bound. --regs "
                     "sets them, and `nvcc -Xptxas -v` prints them.");
    bool moved = false;
    for (size_t i = 0; i < session->asked_count; i++)
        moved |= session->asked[i].contradiction != NULL;
    if (moved)
        document_say(&session->document, BLOCK_NOTE,
                     "Registers are as in the file; code compiled for another architecture may use "
                     "a different number.");
}
