#include "views/occupancy/notes.h"

#include "analysis/launches/traits.h"
#include "views/describe.h"

/* `word` is for a kernel's row, and `text` for under the table. */
static const struct {
    const char *code, *word, *text;
} notes[KM_TRAITS] = {
    [KM_TRAIT_NO_CODE] = {"no_code", "no code"},
    [KM_TRAIT_NOT_COMPILED] = {"not_compiled", "did not compile"},
    [KM_TRAIT_STATED] = {"stated_occupancy", NULL,
                         "the occupancy is the one that the profiler states. The file lacks what "
                         "kmodel needs to work it out, or to advise."},
    [KM_TRAIT_DECLARES_DYNAMIC] =
        {"declares_dynamic", NULL,
         "the code declares dynamic shared memory, whose size only a launch gives. None is "
         "assumed, so the occupancy is an upper bound"},
    [KM_TRAIT_FAILS] = {"fails", "cannot launch"},
    [KM_TRAIT_NOT_SAVED] = {"not_saved", "not saved",
                            "the saved file has no code that this GPU can load, though the binary "
                            "that it was saved from may have."},
    [KM_TRAIT_PTX_ONLY] = {"ptx_only", "PTX only",
                           "there is only PTX for this GPU. The driver compiles it at run time, so "
                           "its registers are unknown."},
    [KM_TRAIT_NOT_IN_LOG] = {"not_in_log", "not in log",
                             "the log has no code for this GPU, and does not show whether there is "
                             "PTX; compile for the architecture, or check the binary."},
    [KM_TRAIT_BEST_BLOCK] = {"best_block", NULL,
                             "the block size is unknown and the best one is assumed, so the "
                             "occupancy is an upper bound."},
    [KM_TRAIT_BOUND_BLOCK] = {"bound_block", NULL,
                              "the block size is taken to be the launch bound."},
    [KM_TRAIT_AT_BOUND] =
        {"at_bound", "at its bound",
         "the launch bound is below the block size that you gave, and is checked in its place."},
    [KM_TRAIT_FIXED_BLOCK] =
        {"fixed_block", "fixed block",
         "the code requires its own block size, so the one that you gave does not apply."},
    [KM_TRAIT_NO_DYNAMIC_SHARED] = {"no_dynamic_shared", NULL,
                                    "compiled code does not give dynamic shared memory, so none is "
                                    "counted. With some, the occupancy may be lower"},
    [KM_TRAIT_OPT_IN] =
        {"opt_in", "opt-in",
         "over 48 KiB of shared memory needs the opt-in: set "
         "cudaFuncAttributeMaxDynamicSharedMemorySize, and keep the static part within 48 KiB."},
    [KM_TRAIT_SPILLS] = {"spills", "spills",
                         "registers spill to local memory, so fewer of them may cost more than the "
                         "occupancy gains."},
    [KM_TRAIT_DEBUG] = {"debug", "debug",
                        "this is debug (-G) code, whose resources differ from a release build's."},
    [KM_TRAIT_UNLINKED] = {"unlinked", "unlinked",
                           "this is relocatable code, whose registers and shared memory may grow "
                           "when it is linked; check the linked file."},
    [KM_TRAIT_NEW_ARCHITECTURE] = {"new_architecture", NULL,
                                   "this kmodel does not know the limits of this architecture"},
    [KM_TRAIT_NO_ARCHITECTURE] = {"no_architecture", NULL, "the file names no GPU"},
    [KM_TRAIT_LACKS_LAUNCH] = {"lacks_launch", NULL,
                               "the file lacks the block size, registers or shared memory"},
    [KM_TRAIT_ROUNDED] = {"rounded", NULL,
                          "the file rounds shared memory too much to tell the occupancy"},
    [KM_TRAIT_ASSUMED_REGISTERS] =
        {"assumed_registers", NULL,
         "registers are taken to be 32, so the occupancy is an upper bound."},
    [KM_TRAIT_MOVED] = {"moved", NULL,
                        "registers are as in the file; code compiled for another architecture may "
                        "use a different number."},
    [KM_TRAIT_FROM_PTX] = {"compiled_here", NULL,
                           "there was only PTX, which kmodel had ptxas compile. A driver of "
                           "another version may give it other figures."},
    [KM_TRAIT_MAY_HOLD_TMEM] =
        {"may_hold_tmem", NULL,
         "the input does not show how much tensor memory the code uses. None is assumed, so the "
         "occupancy is an upper bound"},
    [KM_TRAIT_OWN_SMS] = {"own_sms", NULL,
                          "only some of the GPU's SMs were given to the launch, and its waves are "
                          "those of these SMs."},
};

const char *note_words(struct document *document, const struct km_result *kernel)
{
    const char *text = NULL;
    for (enum km_trait trait = 0; trait < KM_TRAITS; trait++)
        if (notes[trait].word && km_has_trait(kernel, trait))
            text = document_join(document, text, ", ", notes[trait].word);
    return text;
}

static bool has_trait(const struct km_result *kernel, const void *trait)
{
    return km_has_trait(kernel, *(const enum km_trait *)trait);
}

void say_assumptions(struct document *document, const struct km_view *view)
{
    for (enum km_trait trait = 0; trait < KM_TRAITS; trait++)
        if (notes[trait].text)
            note_kernels(document, view, has_trait, &trait, notes[trait].code, notes[trait].text);
}
