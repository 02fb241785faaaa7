#include "views/source/source.h"
#include "cli/command.h"
#include "cli/live/options.h"
#include "formats/binary/nvdisasm.h"
#include "support/text.h"

static const char **disassemble(struct document *document, const struct km_listing *listing)
{
    const char **texts;
    struct km_error error;
    if (km_disassemble(listing, &document->arena, &texts, &error))
        return texts;
    for (size_t i = 0; i < document->block_count; i++)
        if (km_text_equal(document->blocks[i].code, "no_sass"))
            return NULL;
    document_record(document, LIST_CAVEATS, "no_sass", NULL,
                    "instructions are shown without their operands: %s.", error.message)
        ->kind = BLOCK_ASIDE;
    return NULL;
}

/* kmodel's own collector cannot count by instruction. */
static bool measure_through_ncu(struct measure_options *measure, struct km_error *error)
{
    if (measure->backend != KM_BACKEND_AUTO && measure->backend != KM_BACKEND_NCU)
        return km_fail(error, "only Nsight Compute counts by instruction; leave out --backend");
    measure->backend = KM_BACKEND_NCU;
    return parse_texts(NULL, "--section=SourceCounters", &measure->ncu_arguments, error) &&
           parse_texts(NULL, "--import-source=yes", &measure->ncu_arguments, error);
}

static int run(struct session *session)
{
    const struct source_options *options = &session->options->source;
    struct measure_options *measure = &session->options->measure;
    session->depth = KM_DEPTH_BINARIES;
    if (!session_has_input(session)) {
        km_fail(&session->error, "give a report or a binary, as in `kmodel source run.ncu-rep`");
        return session_fail(session);
    }
    if ((measure->program && !measure_through_ncu(measure, &session->error)) ||
        !session_load(session, KM_CHECK_CODE, NULL))
        return session_fail(session);
    const struct km_view view = km_view_of(&session->analysis, KM_BY_NAME);
    const struct source_wishes wishes = {(size_t)options->top.value, options->innermost,
                                         options->sass ? disassemble : NULL};
    if (describe_source(&session->document, &view, &wishes))
        return session_finish(session, STATUS_DONE);
    km_fail(&session->error,
            "%s has no counters by instruction and no machine code; give a binary, or the report "
            "of `ncu --set full --import-source yes -o run PROGRAM`",
            session->profile.sources->file);
    return session_fail(session);
}

const struct command source_command = {
    .name = "source",
    .arguments = "FILE... [OPTION...] [--measure PROGRAM [ARG...]]",
    .summary = "Which lines cost the time, the traffic and the spills?",
    .examples = {"report.ncu-rep", "report.ncu-rep --kernel gemm --sass", "./a.out",
                 "run.occ --source-dir ~/project", "--kernel gemm --measure ./a.out"},
    .groups = (TAKES_KERNELS & ~TAKES(CHART)) | TAKES(SOURCE_DIR) | TAKES(SOURCE),
    .run = run,
};
