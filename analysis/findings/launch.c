#include "analysis/findings/launch.h"

#include "analysis/findings/outlook.h"
#include "model/occupancy/advice.h"
#include "model/roofline/roofline.h"
#include "support/text.h"

double km_launch_overhead(const struct km_subject *s)
{
    return km_or_zero(KM_OVERHEAD_SECONDS / s->roofline->work.seconds);
}

double km_rule_small_grid(const struct km_subject *s, struct km_finding *finding)
{
    const struct km_roofline *roofline = s->roofline;
    const int sms = s->kernel->gpu->sm_count;
    const double grid = km_volume(s->kernel->facts->launch.grid);
    const double fill = km_waves_of(s->kernel, s->kernel->gpu).waves;
    const bool starved =
        fill < 0.5 && s->busiest < KM_BOUND_SHARE && roofline->bound != KM_BOUND_UNKNOWN;
    if (roofline->work.seconds < KM_TINY_SECONDS || !(starved || roofline->sm_share < 1))
        return 0;
    km_cite(finding, "blocks", grid);
    km_cite(finding, "sms", sms);
    finding->evidence =
        km_findings_text(s->findings, "it has %.0f block%s for %d SMs", grid, km_plural(grid), sms);
    if (starved)
        finding->evidence = km_findings_text(
            s->findings, "%s, which is %s of the blocks that the GPU holds at once",
            finding->evidence, KM_PERCENT(km_cite(finding, "waves", fill)));
    finding->advice =
        "Split the work over more blocks, batch it, or run other kernels beside it in streams.";
    return km_gain_within(1 - (starved ? fill : roofline->sm_share), s->busiest);
}

/* The share of the SMs' time that a last wave leaves empty. */
static double tail_loss(const struct km_subject *s)
{
    const struct km_waves waves = km_waves_of(s->kernel, s->kernel->gpu);
    return waves.waves > 1 ? waves.idle_sms / s->kernel->gpu->sm_count / ceil(waves.waves) : 0;
}

double km_rule_tail(const struct km_subject *s, struct km_finding *finding)
{
    const struct km_waves waves = km_waves_of(s->kernel, s->kernel->gpu);
    if (!(tail_loss(s) > 0))
        return 0;
    km_cite(finding, "waves", waves.waves);
    finding->evidence = km_findings_text(
        s->findings, "it runs %.2f waves, and the last leaves %.0f of %d SMs idle", waves.waves,
        km_cite(finding, "idle_sms", waves.idle_sms), s->kernel->gpu->sm_count);
    finding->advice = km_findings_text(
        s->findings, "Share the work evenly among a multiple of %.0f blocks, which fill the GPU.",
        km_cite(finding, "resident_blocks", waves.resident_blocks));
    /* SMs that were seen to be at work were not idle. */
    return km_gain_within(tail_loss(s), fmax(s->busiest, s->typical.active_share));
}

/* SMs without work, beyond what the grid and the launch itself explain. */
double km_rule_idle_sms(const struct km_subject *s, struct km_finding *finding)
{
    const double active = km_read_form(&s->typical, KM_Q_SM_ACTIVE, KM_FORM_MEAN);
    const double most = km_read_form(&s->typical, KM_Q_SM_ACTIVE, KM_FORM_MOST);
    const double elapsed = round(active / s->typical.active_share);
    const double expected =
        km_either(s->roofline->sm_share, 1) * (1 - tail_loss(s)) * (1 - km_launch_overhead(s));
    const double idle = 1 - s->typical.active_share / expected;
    if (!(idle >= 0.2 && active > 0) || !(s->typical.seconds >= KM_RELIABLE_SECONDS))
        return 0;
    km_cite(finding, "elapsed_cycles", elapsed);
    finding->evidence =
        km_findings_text(s->findings, "the average SM is active for %.0f of %.0f cycles",
                         km_cite(finding, "active_cycles", round(active)), elapsed);
    finding->advice = "Blocks may differ in length: even out their work, or use more and smaller "
                      "ones. If they are equal, the SMs waited for something outside the kernel.";
    if (km_known(most)) {
        finding->evidence =
            km_findings_text(s->findings, "%s, and the busiest for %.0f", finding->evidence,
                             km_cite(finding, "most_active_cycles", most));
        const bool uneven = most - active / km_either(s->roofline->sm_share, 1) > elapsed - most;
        finding->title = uneven ? "SMs are unevenly loaded" : finding->title;
        finding->advice =
            uneven ? "Even out the blocks' work, use more and smaller blocks, or start the longest "
                     "first."
                   : "No SM had work for much of the time, so the cause lies outside the kernel's "
                     "code. Look for another process on the GPU, and time the kernel in a trace.";
    }
    return km_gain_within(idle, s->busiest);
}

double km_rule_achieved_occupancy(const struct km_subject *s, struct km_finding *finding)
{
    const double achieved = s->roofline->work.achieved_occupancy;
    const double expected = s->kernel->expected_occupancy;
    if (!(achieved < 0.7 * expected && achieved < expected - 0.1) || s->busiest > 0.8 ||
        !(s->roofline->work.seconds >= KM_TINY_SECONDS))
        return 0;
    km_cite(finding, "achieved", achieved);
    finding->evidence =
        km_findings_text(s->findings, "SMs hold %s of their warps, where the launch allows %s",
                         KM_PERCENT(achieved), KM_PERCENT(km_cite(finding, "expected", expected)));
    finding->advice =
        km_blocks_are_short(s->kernel)
            ? "Blocks end faster than an SM can start them: give each thread several elements."
            : "Some warps end long before their block does, and keep their places. Even out the "
              "warps' work, or use smaller blocks.";
    return km_gain_within(1 - achieved / expected, s->busiest);
}

static const char *cure_for_occupancy(const struct km_subject *s, const struct km_step *step)
{
    const char *cure = "";
    if (step->lean.registers != step->own.registers)
        cure = km_findings_text(s->findings, "%d registers (now %d)", step->lean.registers,
                                step->own.registers);
    if (step->lean.shared_bytes != step->own.shared_bytes)
        cure = km_findings_text(s->findings, "%s%s%d bytes of shared memory (now %d)", cure,
                                *cure ? " and also " : "", step->lean.shared_bytes,
                                step->own.shared_bytes);
    return *cure ? km_findings_text(s->findings, "Use at most %s", cure)
                 : km_findings_text(s->findings, "Use blocks of %d threads", step->lean.threads);
}

static const char *quote_prediction(const struct km_subject *s, struct km_gain gain,
                                    struct km_finding *finding)
{
    if (!km_known(gain.saved))
        return "";
    return km_findings_text(s->findings, " That is predicted to save %.0f%% (%.0f%% to %.0f%%).",
                            100 * km_cite(finding, "predicted_gain", gain.saved), 100 * gain.low,
                            100 * gain.high);
}

double km_rule_low_occupancy(const struct km_subject *s, struct km_finding *finding)
{
    const struct km_occupancy *occupancy = &s->kernel->occupancy;
    const struct km_step step = km_occupancy_step(s->kernel);
    const double better = step.occupancy;
    if (!km_known(better))
        return 0;
    const bool has_local = km_read(&s->typical, KM_Q_LOCAL_BYTES) > 0;
    const char *reason;
    km_occupancy_outlook(s->kernel, &reason);
    const char *limiters = "";
    for (enum km_resource resource = 0; resource < KM_RESOURCES; resource++)
        if (occupancy->limiters >> resource & 1)
            limiters = km_findings_text(s->findings, "%s%s%s", limiters, *limiters ? " and " : "",
                                        km_resource_title(resource));
    finding->evidence = km_findings_text(
        s->findings, "occupancy is %s, limited by %s; %s",
        KM_PERCENT(km_cite(finding, "occupancy", occupancy->theoretical)), limiters, reason);
    km_cite(finding, "occupancy_after", better);
    const char *risk = has_local
                           ? " It uses local memory already, and fewer registers may add spills."
                           : " The compiler may pay for fewer registers with spills.";
    finding->advice =
        km_findings_text(s->findings, "%s, for %s occupancy.%s%s", cure_for_occupancy(s, &step),
                         KM_PERCENT(better), quote_prediction(s, step.gain, finding),
                         step.lean.registers < step.own.registers ? risk : "");
    return fmin(km_gain_within(1 - occupancy->theoretical / better, s->busiest), step.gain.high);
}

double km_rule_short_launches(const struct km_subject *s, struct km_finding *finding)
{
    const struct km_times *seconds = &s->kernel->seconds;
    const double launches = (double)seconds->launches;
    if (!(seconds->mean < KM_TINY_SECONDS) || launches < 10)
        return 0;
    km_cite(finding, "launches", launches);
    finding->evidence = km_findings_text(
        s->findings, "it has %.0f launches of %s, and an empty kernel takes about %s", launches,
        KM_SECONDS(km_cite(finding, "mean_seconds", seconds->mean)),
        KM_SECONDS(KM_OVERHEAD_SECONDS));
    finding->advice = "Fuse the kernel with its neighbours, or give each launch more work. A CUDA "
                      "graph also shortens the gaps between launches.";
    return km_gain_within(fmin(0.9, KM_OVERHEAD_SECONDS / seconds->mean), s->busiest);
}
