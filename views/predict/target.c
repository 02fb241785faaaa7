#include "views/predict/target.h"

#include "model/device.h"
#include "views/describe.h"

const struct km_prediction *leading_row(const struct km_projections *projections,
                                        const struct km_projection *projection)
{
    for (size_t i = 0; i < projections->view->count; i++)
        if (projection->rows[i].to.sm_hz > 0 && projection->rows[i].from.sm_hz > 0)
            return &projection->rows[i];
    return NULL;
}

const char *describe_launch(struct document *document, const struct km_target *target)
{
    const char *text = NULL;
    if (target->block[0])
        text = document_text(document, "%s threads", describe_dimensions(document, target->block));
    if (target->registers)
        text = document_join(document, text, ", ",
                             document_text(document, "%d registers", target->registers));
    if (target->has_shared || target->has_dynamic_shared)
        text = document_join(document, text, ", ",
                             document_text(document, "%s of %sshared memory",
                                           km_show(target->shared_bytes, KM_UNIT_CAPACITY).text,
                                           target->has_shared ? "" : "dynamic "));
    return text;
}

const char *describe_target(struct document *document, const struct km_projections *projections,
                            const struct km_projection *projection)
{
    const struct km_target *target = projection->target;
    const struct km_prediction *row = leading_row(projections, projection);
    const char *launch = describe_launch(document, target);
    if (launch)
        return document_join(document, target->device ? km_device_id(target->device) : NULL, ", ",
                             launch);
    if (target->device)
        return km_device_id(target->device);
    return row ? document_text(document, "%s at %s", km_device_id(row->to.device),
                               km_show(row->to.sm_hz, KM_UNIT_HERTZ).text)
               : "the same GPU";
}
