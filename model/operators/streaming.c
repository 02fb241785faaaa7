#include "model/operators/streaming.h"

#include <string.h>

#include "model/unknown.h"
#include "support/text.h"

static struct km_call_work over(const struct km_operands *operands,
                                const struct km_element_type *type, double elements, double bytes)
{
    if (!type)
        return (struct km_call_work){NAN, NAN};
    return (struct km_call_work){type->kind >= KM_REAL ? operands->factor * elements : 0, bytes,
                                 type};
}

struct km_call_work km_streaming(const struct km_operands *operands)
{
    const struct km_argument *largest = km_argument_at(&operands->arguments, SIZE_MAX);
    double bytes = 0;
    for (size_t i = 0; operands->roles[i]; i++) {
        const struct km_argument *argument = km_argument_at(&operands->arguments, i);
        const char role = operands->roles[i];
        if (!strchr("rwuoh", role))
            continue;
        bytes += km_argument_bytes(argument) * (role == 'u' ? 2 : 1);
        if (strchr("oh", role) && argument->type)
            bytes += argument->tensor.elements * argument->type->bytes / (role == 'h' ? 2 : 1);
        if (argument->type &&
            (!largest->type || argument->tensor.elements > largest->tensor.elements))
            largest = argument;
    }
    return over(operands, largest->type, largest->tensor.elements, bytes);
}

/* PyTorch's promotion: the wider kind, then a tensor with axes over one without, then the size. */
static bool outranks(const struct km_argument *a, const struct km_argument *b)
{
    if (!b->type || a->type->kind != b->type->kind)
        return !b->type || a->type->kind > b->type->kind;
    if (!a->tensor.axes != !b->tensor.axes)
        return a->tensor.axes;
    return a->tensor.axes && a->type->bytes > b->type->bytes;
}

struct km_call_work km_elementwise(const struct km_operands *operands)
{
    const struct km_argument *first = km_argument_at(&operands->arguments, 0);
    const struct km_argument *leader = km_argument_at(&operands->arguments, SIZE_MAX);
    double sizes[KM_MOST_AXES] = {0}; /* from the last axis; 0 stands for 1 */
    double bytes = 0;
    double elements = 1;
    for (size_t i = 0; operands->roles[i] == 'r'; i++) {
        const struct km_argument *argument = km_argument_at(&operands->arguments, i);
        bytes += km_argument_bytes(argument);
        leader = argument->type && outranks(argument, leader) ? argument : leader;
        for (int axis = 0; axis < argument->tensor.axes; axis++)
            sizes[axis] = fmax(sizes[axis], km_axis(argument, -1 - axis));
    }
    for (int axis = 0; axis < KM_MOST_AXES; axis++)
        elements *= fmax(sizes[axis], 1);
    if (!leader->type)
        return over(operands, NULL, NAN, NAN);
    /* A number from Python is recorded as a double, but makes a float of integers. */
    const bool from_python = !leader->tensor.axes && elements > 1 && leader->type->bytes == 8;
    double width = from_python && leader->type->kind == KM_REAL ? 4 : leader->type->bytes;
    if (km_text_ends(operands->name, "_") && first->type)
        width = first->type->bytes;
    else if (strchr(operands->roles, '?'))
        width = 1;
    return over(operands, from_python && first->type ? first->type : leader->type, elements,
                bytes + elements * width);
}

struct km_call_work km_reduction(const struct km_operands *operands)
{
    const struct km_argument *x = km_operand(operands, 'x');
    const struct km_argument *axes = km_operand(operands, 'd');
    double outputs = axes->value_count ? x->tensor.elements : 1;
    for (int i = 0; i < axes->value_count; i++)
        outputs /= km_axis(x, (int)fmax(fmin(axes->values[i], KM_MOST_AXES), -KM_MOST_AXES - 1));
    return over(operands, x->type, x->tensor.elements,
                km_argument_bytes(x) + (x->type ? fmax(outputs, 1) * x->type->bytes : NAN));
}

/* With `outputs` unknown, reading the input is all that is sure. */
static struct km_call_work resized(const struct km_operands *operands, double outputs, double extra)
{
    const struct km_argument *x = km_operand(operands, 'x');
    const double written = x->type ? fmax(outputs, 0) * (x->type->bytes + extra) : NAN;
    struct km_call_work work =
        over(operands, x->type, fmax(x->tensor.elements, outputs), km_argument_bytes(x) + written);
    work.bytes_side = !km_known(outputs) ? KM_AT_LEAST : KM_EXACT;
    return work;
}

struct km_call_work km_pooling(const struct km_operands *operands)
{
    const struct km_argument *x = km_operand(operands, 'x');
    const int axes = strstr(operands->name, "3d") ? 3 : 2;
    double outputs = x->tensor.elements;
    for (int axis = 0; axis < axes; axis++) {
        const double length = km_axis(x, axis - axes);
        const double kernel = km_operand_value(operands, 'k', axis, NAN);
        const double stride = km_operand_value(operands, 's', axis, kernel);
        const double room = length + 2 * km_operand_value(operands, 'p', axis, 0) -
                            km_operand_value(operands, 'd', axis, 1) * (kernel - 1) - 1;
        outputs *= stride > 0 ? (floor(room / stride) + 1) / length : NAN;
    }
    return resized(operands, round(outputs), strchr(operands->roles, 'i') ? 8 : 0);
}

struct km_call_work km_resampling(const struct km_operands *operands)
{
    const struct km_argument *x = km_operand(operands, 'x');
    const struct km_argument *sizes = km_operand(operands, 's');
    double outputs = sizes->value_count ? x->tensor.elements : NAN;
    for (int axis = 0; axis < sizes->value_count; axis++)
        outputs *= sizes->values[axis] / km_axis(x, axis - sizes->value_count);
    return resized(operands, round(outputs), 0);
}

struct km_call_work km_picking(const struct km_operands *operands)
{
    const struct km_argument *x = km_operand(operands, 'x');
    const bool slices = strchr(operands->roles, 'i');
    const struct km_argument *indices = km_operand(operands, slices ? 'i' : 'e');
    /* An axis that was not recorded is taken to be the longest, which moves the least. */
    const double axis = km_operand_value(operands, 'd', 0, NAN);
    double length = fabs(axis) < KM_MOST_AXES ? km_axis(x, (int)axis) : 1;
    for (int i = 0; !km_known(axis) && i < x->tensor.axes; i++)
        length = fmax(length, km_axis(x, i));
    const double picked = indices->tensor.elements * (slices ? x->tensor.elements / length : 1);
    const double moved = x->type ? (picked + fmin(picked, x->tensor.stored)) * x->type->bytes : NAN;
    return over(operands, x->type, picked, km_argument_bytes(indices) + moved);
}

/* The elements that a compiled kernel loops over: its last scalar, or the product of two. */
static double loop_elements(const struct km_operands *operands)
{
    const struct km_argument_list *list = &operands->arguments;
    const struct km_argument *last = km_argument_at(list, list->count - 1);
    const struct km_argument *before = km_argument_at(list, list->count - 2);
    if (last->value_count != 1)
        return NAN;
    const double both = before->value_count == 1 ? before->values[0] * last->values[0] : NAN;
    bool two = km_known(both) && !km_text_starts(operands->name, "triton_poi");
    for (size_t i = 0; i < list->count; i++)
        two |= list->items[i].tensor.elements == both;
    return two ? both : last->values[0];
}

/* Its tensors are its inputs and outputs, but of a table or a cache it touches only a part. */
struct km_call_work km_compiled(const struct km_operands *operands)
{
    static const char *const picks[] = {"embedding", "index",  "gather", "scatter",
                                        "nll_loss",  "select", "slice",  "_cat"};
    enum { MOST_READS = 16 }; /* of one tensor, for each element of the loop */
    const bool picking = km_text_holds_any(operands->name, picks, KM_COUNT(picks));
    const bool looped = !km_text_starts(operands->name, "triton_tem") &&
                        !km_text_starts(operands->name, "triton_for");
    const double loop = looped ? loop_elements(operands) : NAN;
    struct km_call_work work = {NAN, picking && !km_known(loop) ? NAN : 0};
    for (size_t i = 0; i < operands->arguments.count; i++) {
        const struct km_argument *argument = &operands->arguments.items[i];
        const bool partly = argument->tensor.stored > (picking ? 1 : MOST_READS) * loop;
        work.bytes += km_argument_bytes(argument) * (partly ? loop / argument->tensor.stored : 1);
        work.bytes_side = partly ? KM_AT_LEAST : work.bytes_side;
        work.type = work.type ? work.type : argument->type;
    }
    work.bytes = work.type ? work.bytes : NAN;
    return work;
}
