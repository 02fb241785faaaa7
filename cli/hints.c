#include "cli/hints.h"

#include <string.h>

#include "collector/run/cures.h"
#include "support/text.h"

/* In the order of their codes. */
static const char *const hints[][2] = {
    {"above_roof", "`kmodel validate` looks for the cause."},
    {"assumed_product", "--from names another."},
    {"assumed_registers", "--regs sets them, and `nvcc -Xptxas -v` prints them."},
    {"bare_target", "; name a product that `kmodel devices` lists, or a file that gives it"},
    {"best_block", "--block sets it."},
    {"bound_block", "--block sets it."},
    {"declares_dynamic", "; --dynamic-smem sets it."},
    {"fewer_registers_from_ptx", "; --recompile tries it"},
    {"gate_needs_block", "; give --block"},
    {"gate_needs_dynamic", "; give --dynamic-smem"},
    {"gate_needs_registers", "; give --regs"},
    {"gate_needs_tmem", "; give --tmem, or check the binary"},
    {"has_shapes", "--group operator shows them."},
    {"lacks_launch", "; give them with --block, --regs and --smem."},
    {"large_sweep", "; give it a larger step, as in 0..48K:1K"},
    {"linked_for_what", "; give that with --device, or add `-Xptxas -v` to the build"},
    {"many_sweeps", "; narrow it with --kernel, --device or a larger step"},
    {"may_hold_tmem", "; give --tmem, or check the binary."},
    {"may_spill", "`kmodel occupancy --recompile` shows whether it does."},
    {"mixed", "`kmodel report --launches` lists them."},
    {"more_changes", "--top all shows them, and CSV and JSON have them all."},
    {"more_findings", "; --top all shows everything."},
    {"more_kernels", "--top all lists every one."},
    {"more_launches",
     "--top all shows them, --sort orders them, and --failures keeps those that fail."},
    {"more_rows", "--top all shows them."},
    {"more_sources", "--kernel picks one."},
    {"new_architecture", "; upgrade it, or give a file with [limits] as --device."},
    {"no_architecture", "; give it with --device."},
    {"no_bytes", "Or give your own with --expect."},
    {"no_counts", "Where counters are allowed, --measure or `ncu --set roofline` counts them; "
                  "--expect takes your own."},
    {"no_dynamic_shared", "; --dynamic-smem sets it."},
    {"no_flops", "Where counters are allowed, --measure or `ncu --set roofline` counts them; "
                 "--expect takes your own."},
    {"no_instructions",
     "`kmodel roofline --instructions --measure` collects them, and so does `ncu --set full`."},
    {"no_kernel_in_process", "; leave out --process to see them all"},
    {"no_kernel_in_range", "; leave out --range to see them all"},
    {"no_kernel_of_name", "; leave out --kernel to see them all"},
    {"no_kernel_on_device", "; leave out --device"},
    {"no_kernel_to_expect", "; --expect takes a name that `kmodel report` lists"},
    {"no_line_counts",
     "`ncu --set full --import-source yes` collects them, and so does `kmodel source --measure`."},
    {"no_line_table", "Build it with `nvcc -lineinfo`, which does not slow it down."},
    {"no_peak", "Name the GPU, or a file that describes it, with --device."},
    {"no_ptx", "Give a .ptx file, a Triton cache, or a binary that nvcc built with -arch=sm_NN."},
    {"no_sass", "It comes with the CUDA toolkit, and must be on the PATH."},
    {"no_source_text", "--source-dir names their folder."},
    {"no_such_unit", "; `kmodel roofline --device NAME` lists those that it has."},
    {"no_verdict", "`kmodel report --details --measure` collects them."},
    {"not_counted", "`kmodel report --details --measure PROGRAM` collects the counters."},
    {"not_saved", "Check the binary, or give --regs and --smem."},
    {"pick_one", "; --kernel and --device pick one."},
    {"ptx_only", "Add --recompile to find them, or give --regs and --smem."},
    {"ptx_refused", "If it is too old, put the ptxas of your build first on the PATH. Triton has "
                    "its own in triton/backends/nvidia/bin."},
    {"rounded", "; give --smem, or export it with ncu's --print-units base."},
    {"run_is_fixed",
     "; leave out --block and the other launch options, which apply to compiled code"},
    {"shared_kept", "--smem sets another size."},
    {"some_flops",
     "--measure counts them, and so does `ncu --set full`, if you give its report and not a CSV."},
    {"some_transactions",
     "`kmodel roofline --instructions --measure` collects them, and so does `ncu --set full`."},
    {"time_only",
     "`ncu --set full`, --measure, a trace with record_shapes=True or --expect would narrow it."},
    {"unknown_gpu", "Name it, or a file that describes it, with --from."},
    {"usual_block", "--block sets another."},
    {"unknown_operator", "You can declare their work with --rules FILE.ini."},
    {"unlike_counted", "`kmodel report --launches` lists them."},
    {"waves_unknown", "; name one with --device"},
};

const char *hint_for(const char *code)
{
    for (size_t i = 0; i < KM_COUNT(hints); i++)
        if (km_text_equal(hints[i][0], code))
            return hints[i][1];
    return NULL;
}

static const char *const options[][2] = {
    {KM_CURE_CUPTI, "--cupti"},         {KM_CURE_NCU, "--ncu"},
    {KM_CURE_USE_NCU, "--backend ncu"}, {KM_CURE_COUNT, "--backend cupti"},
    {KM_CURE_TIME, "--backend time"},   {KM_CURE_REPLAY, "--schedule replay"},
    {KM_CURE_SHAPES, "--shapes"},       {KM_CURE_SKIP, "--skip"},
    {KM_CURE_FOLDER, "--keep"},         {KM_CURE_WHOLE_RUN, "leave out --start-stop"},
    {KM_CURE_CONTAINER, "--gpus all"},  {KM_CURE_CHECK, "kmodel doctor --check"},
};

const char *with_options(struct km_arena *arena, const char *text)
{
    for (size_t i = 0; i < KM_COUNT(options); i++) {
        const char *found = strstr(text, options[i][0]);
        const int end = found ? (int)(found - text) + (int)strlen(options[i][0]) : 0;
        if (found)
            text = km_arena_format(arena, "%.*s (%s)%s", end, text, options[i][1], text + end);
    }
    return text;
}
