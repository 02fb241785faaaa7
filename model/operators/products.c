#include "model/operators/products.h"

#include <string.h>

#include "model/unknown.h"

static double element_bytes(const struct km_argument *argument)
{
    return argument->type ? argument->type->bytes : NAN;
}

static bool has(const struct km_operands *operands, char role)
{
    return strchr(operands->roles, role) != NULL;
}

static double bytes_also_read(const struct km_operands *operands)
{
    double bytes = 0;
    for (size_t i = 0; operands->roles[i]; i++)
        if (operands->roles[i] == 'r')
            bytes += km_argument_bytes(km_argument_at(&operands->arguments, i));
    return bytes;
}

static double flops_per_product(const struct km_element_type *type)
{
    if (type && type->kind == KM_COMPLEX)
        return 8;
    return type && type->tensor == KM_TENSOR_FP4 ? 4 : 2; /* FP4 packs two in an element */
}

struct km_call_work km_matrix_product(const struct km_operands *operands)
{
    const bool transposed = has(operands, 't');
    const struct km_argument *a = km_operand(operands, 'a');
    const struct km_argument *b = km_operand(operands, transposed ? 't' : 'b');
    const double inner = km_axis(a, -1);
    const double columns = b->tensor.axes == 1 ? 1 : km_axis(b, transposed ? 0 : -1);
    /* Groups that share the columns of one matrix each take only some of them. */
    const double rows =
        a->tensor.axes == 3 && b->tensor.axes == 2 ? km_axis(a, 1) : a->tensor.elements / inner;
    /* Products of bytes give 32-bit integers, or at least 16-bit reals. */
    const double widened = a->type && a->type->kind == KM_INTEGER ? 4 : 2;
    const double output = has(operands, 'w')
                              ? km_argument_bytes(km_operand(operands, 'w'))
                              : (has(operands, '+') ? km_axis(a, -2) : rows) * columns *
                                    (element_bytes(a) == 1 ? widened : element_bytes(a));
    const double flops = flops_per_product(a->type) * rows * inner * columns;
    return (struct km_call_work){
        inner == 0 ? 0 : flops,
        km_argument_bytes(a) + km_argument_bytes(b) + bytes_also_read(operands) + output, a->type};
}

struct km_call_work km_recurrence(const struct km_operands *operands)
{
    const struct km_argument *x = km_operand(operands, 'x');
    const struct km_argument *w = km_operand(operands, 'w');
    const double weights = w->tensor.axes ? w->tensor.elements : NAN;
    return (struct km_call_work){2 * operands->factor * x->tensor.elements / km_axis(x, -1) *
                                     weights,
                                 operands->factor * (km_argument_bytes(x) + km_argument_bytes(w)),
                                 x->type, .bytes_side = KM_AT_LEAST};
}

/* The pairs of a query and a key that a causal mask leaves, with the diagonal counted as half. */
static double causal_pairs(double queries, double keys, bool from_last_key, double window)
{
    const double last = from_last_key ? keys : queries; /* the keys that the last query may see */
    const double first = fmax(last - queries, 0);
    const double most = window > 0 ? fmin(window, keys) : keys;
    const double bend = fmin(fmax(most, first), last);
    return (bend * bend - first * first) / 2 + (last - bend) * most;
}

static double attended_pairs(const struct km_operands *operands, double queries, double keys,
                             enum km_side *side)
{
    const char role = has(operands, 'm') ? 'm' : has(operands, 'c') ? 'c' : 'C';
    const double mask = km_operand_value(operands, role, 0, NAN);
    const double window = km_operand_value(operands, 'l', 0, -1);
    if (mask == 0 && window < 0)
        return queries * keys;
    /* A mask that was not recorded may be causal, and a window may reach forward too. */
    *side = mask > 0 ? *side : KM_AT_LEAST;
    return causal_pairs(queries, keys, role == 'c' || mask == 2, window + 1);
}

struct km_call_work km_attention(const struct km_operands *operands)
{
    const bool heads_first = has(operands, 'Q');
    const struct km_argument *q = km_operand(operands, heads_first ? 'Q' : 'q');
    const struct km_argument *k = km_operand(operands, heads_first ? 'K' : 'k');
    const struct km_argument *v = km_operand(operands, heads_first ? 'V' : 'v');
    const double packed = km_axis(km_operand(operands, 'n'), 0) - 1;
    const int sequence_axis = heads_first && !(packed > 0 && q->tensor.axes == 3) ? -2 : -3;
    const double sequences = packed > 0 ? packed : 1;
    const double queries = km_axis(q, sequence_axis);
    const double keys = km_axis(k, sequence_axis);
    const double rows = q->tensor.elements / km_axis(q, -1);
    const bool backward = has(operands, 'g');

    /* Packed sequences do the least work when they are equally long. Their keys may be a cache. */
    struct km_call_work work = {NAN, NAN, q->type,
                                .flops_side = packed > 1 ? KM_AT_LEAST : KM_EXACT};
    if (packed > 0 && queries != keys)
        return work;
    const double pairs = sequences * attended_pairs(operands, queries / sequences, keys / sequences,
                                                    &work.flops_side);
    /* Going backward takes the scores again, and two gradients for each of the two products. */
    const double depth = (backward ? 3 : 1) * km_axis(q, -1) + (backward ? 2 : 1) * km_axis(v, -1);
    const double tensors = km_argument_bytes(q) + km_argument_bytes(k) + km_argument_bytes(v) +
                           rows * km_axis(v, -1) * element_bytes(q);
    work.flops = 2 * rows / queries * pairs * depth;
    work.bytes = (backward ? 2 : 1) * tensors + bytes_also_read(operands);
    return work;
}

/* Of one channel of the output. */
static double convolved_elements(const struct km_operands *operands, bool transposed)
{
    const struct km_argument *x = km_operand(operands, 'x');
    const struct km_argument *w = km_operand(operands, 'w');
    const int axes = w->tensor.axes - 2;
    double elements = axes > 0 ? x->tensor.elements / km_axis(x, -axes - 1) : NAN;
    for (int axis = 0; axis < axes; axis++) {
        const double length = km_axis(x, axis - axes);
        const double stride = km_operand_value(operands, 's', axis, NAN);
        const double overhang =
            km_operand_value(operands, 'd', axis, 1) * (km_axis(w, axis + 2) - 1) + 1 -
            2 * km_operand_value(operands, 'p', axis, NAN);
        const double output =
            transposed ? (length - 1) * stride + overhang + km_operand_value(operands, 'o', axis, 0)
                       : floor((length - overhang) / stride) + 1;
        elements *= output >= 0 && stride > 0 ? output / length : NAN;
    }
    return round(elements);
}

static bool is_transposed(const struct km_operands *operands)
{
    return has(operands, 'T') || km_operand_value(operands, 't', 0, 0) != 0;
}

struct km_call_work km_convolution(const struct km_operands *operands)
{
    const struct km_argument *x = km_operand(operands, 'x');
    const struct km_argument *w = km_operand(operands, 'w');
    const bool transposed = is_transposed(operands);
    const double channels =
        transposed ? km_axis(w, 1) * km_operand_value(operands, 'G', 0, 1) : km_axis(w, 0);
    double outputs = channels * convolved_elements(operands, transposed);
    if (!km_known(outputs) && operands->output_elements)
        outputs = *operands->output_elements;
    const double flops = flops_per_product(x->type) * (transposed ? x->tensor.elements : outputs) *
                         w->tensor.elements / km_axis(w, 0);
    /* A stride that is wider than the kernel skips some of the input. */
    const double touched =
        fmin(x->tensor.stored, flops / 2 / km_axis(w, 0) * km_axis(x, 1) / km_axis(w, 1));
    const double bytes = ((transposed ? x->tensor.stored : touched) + outputs) * element_bytes(x);
    return (struct km_call_work){flops, bytes + km_argument_bytes(w) + bytes_also_read(operands),
                                 x->type};
}

/* Old versions split it in two operators, whose caller has the input, the gradient and the weight.
 */
struct km_call_work km_convolution_backward(const struct km_operands *operands)
{
    const struct km_argument *g = km_operand(operands, 'g');
    const struct km_argument *x =
        has(operands, 'x') ? km_operand(operands, 'x') : km_argument_at(&operands->outer, 0);
    const struct km_argument *w =
        has(operands, 'w') ? km_operand(operands, 'w') : km_argument_at(&operands->outer, 2);
    /* The weight's first axis has the output's channels, or if transposed the input's. */
    const bool transposed = is_transposed(operands) || km_axis(g, 1) != km_axis(w, 0);
    const double passes = has(operands, 'm') ? km_operand_value(operands, 'm', 0, 1) +
                                                   km_operand_value(operands, 'm', 1, 1)
                                             : 1;
    const double each = flops_per_product(g->type) * (transposed ? x : g)->tensor.elements *
                        w->tensor.elements / km_axis(w, 0);
    const double others = x->tensor.axes ? x->tensor.elements + w->tensor.elements : NAN;
    const enum km_side side =
        has(operands, 'm') && !km_operand(operands, 'm')->value_count ? KM_AT_MOST : KM_EXACT;
    return (struct km_call_work){passes * each,
                                 km_argument_bytes(g) + passes * others * element_bytes(g), g->type,
                                 side, side};
}
