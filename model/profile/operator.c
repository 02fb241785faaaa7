#include "model/profile/operator.h"

#include <stdlib.h>

struct km_operator *km_operators_add(struct km_operators *operators, const struct km_operator *like)
{
    const struct km_kernel *calls = &like->calls;
    /* It has no padding, since it is compared as bytes. */
    const struct {
        const char *name, *process, *range;
        struct km_arguments arguments;
        int rank, source, device, crosses_bus;
    } key = {calls->name, calls->process, calls->range,  like->arguments,
             calls->rank, calls->source,  calls->device, like->crosses_bus};
    const size_t number = km_index_add(&operators->keys, &key, sizeof key);
    if (number == operators->count)
        *KM_APPEND(operators->items, operators->count) = (struct km_operator){
            .calls = {.name = key.name,
                      .process = key.process,
                      .range = key.range,
                      .rank = key.rank,
                      .source = key.source,
                      .device = key.device,
                      .launch = km_unknown_launch},
            .arguments = like->arguments,
            .crosses_bus = like->crosses_bus,
        };
    return &operators->items[number];
}

void km_operator_add_call(struct km_operator *op, double ns)
{
    op->calls.launches++;
    *KM_APPEND(op->calls.durations_ns, op->calls.duration_count) = ns;
}

void km_operator_add_kernel(struct km_operators *operators, struct km_operator *op,
                            struct km_operator_kernel launched)
{
    const size_t key[] = {(size_t)(op - operators->items), launched.kernel};
    size_t count = operators->pairs.count;
    const size_t number = km_index_add(&operators->pairs, key, sizeof key);
    if (number == count) {
        *KM_APPEND(operators->places, count) = op->kernel_count;
        KM_APPEND(op->kernels, op->kernel_count)->kernel = launched.kernel;
    }
    op->kernels[operators->places[number]].launches += launched.launches;
    op->kernels[operators->places[number]].ns += launched.ns;
}

void km_operators_free(struct km_operators *operators)
{
    for (size_t i = 0; i < operators->count; i++) {
        free(operators->items[i].calls.durations_ns);
        free(operators->items[i].kernels);
    }
    free(operators->items);
    free(operators->places);
    km_index_free(&operators->keys);
    km_index_free(&operators->pairs);
}
