#include "model/operators/tensors.h"

#include <stdlib.h>
#include <string.h>

#include "support/text.h"

enum { MOST_ARGUMENTS = 256, MOST_SHOWN = 16 };

static const struct km_element_type types[] = {
    {"float", "f32", 4, KM_REAL, KM_TENSOR_TF32},
    {"c10::BFloat16", "bf16", 2, KM_REAL, KM_TENSOR_BF16},
    {"c10::Half", "f16", 2, KM_REAL, KM_TENSOR_FP16},
    {"double", "f64", 8, KM_REAL, KM_TENSOR_FP64},
    {"long int", "i64", 8, KM_INTEGER, KM_FP32},
    {"long", "i64", 8, KM_INTEGER, KM_FP32},
    {"long long", "i64", 8, KM_INTEGER, KM_FP32},
    {"__int64", "i64", 8, KM_INTEGER, KM_FP32},
    {"int", "i32", 4, KM_INTEGER, KM_FP32},
    {"short int", "i16", 2, KM_INTEGER, KM_FP32},
    {"short", "i16", 2, KM_INTEGER, KM_FP32},
    {"signed char", "i8", 1, KM_INTEGER, KM_TENSOR_INT8},
    {"long unsigned int", "u64", 8, KM_INTEGER, KM_FP32},
    {"unsigned long", "u64", 8, KM_INTEGER, KM_FP32},
    {"unsigned int", "u32", 4, KM_INTEGER, KM_FP32},
    {"short unsigned int", "u16", 2, KM_INTEGER, KM_FP32},
    {"unsigned short", "u16", 2, KM_INTEGER, KM_FP32},
    {"unsigned char", "u8", 1, KM_INTEGER, KM_TENSOR_INT8},
    {"bool", "bool", 1, KM_BOOLEAN, KM_FP32},
    {"c10::Float8_e4m3fn", "f8e4m3", 1, KM_REAL, KM_TENSOR_FP8},
    {"c10::Float8_e4m3fnuz", "f8e4m3", 1, KM_REAL, KM_TENSOR_FP8},
    {"c10::Float8_e5m2", "f8e5m2", 1, KM_REAL, KM_TENSOR_FP8},
    {"c10::Float8_e5m2fnuz", "f8e5m2", 1, KM_REAL, KM_TENSOR_FP8},
    {"c10::Float8_e8m0fnu", "f8e8m0", 1, KM_REAL, KM_FP32},
    {"c10::Float4_e2m1fn_x2", "f4x2", 1, KM_REAL, KM_TENSOR_FP4},
    {"c10::complex<c10::Half>", "c32", 4, KM_COMPLEX, KM_TENSOR_FP16},
    {"c10::complex<float>", "c64", 8, KM_COMPLEX, KM_TENSOR_TF32},
    {"c10::complex<double>", "c128", 16, KM_COMPLEX, KM_TENSOR_FP64},
    /* Kernels that only move elements know them by their size. */
    {"OpaqueType<1u>", "b8", 1, KM_INTEGER, KM_FP32},
    {"OpaqueType<2u>", "b16", 2, KM_INTEGER, KM_FP32},
    {"OpaqueType<4u>", "b32", 4, KM_INTEGER, KM_FP32},
    {"OpaqueType<8u>", "b64", 8, KM_INTEGER, KM_FP32},
    {"OpaqueType<16u>", "b128", 16, KM_INTEGER, KM_FP32},
};

/* The type whose name starts `text` and is followed by one of `ends`, or by nothing. */
static const struct km_element_type *type_at(const char *text, const char *ends)
{
    /* Microsoft's compiler puts this before a name, and newer versions moved some types. */
    text += km_text_starts(text, "struct ") ? 7 : 0;
    const bool moved = km_text_starts(text, "torch::headeronly::");
    for (size_t i = 0; i < KM_COUNT(types); i++) {
        const char *name = types[i].name + (moved && *types[i].name == 'c' ? 5 : 0);
        const char *rest = text + (moved ? 19 : 0);
        if (km_text_starts(rest, name) && strchr(ends, rest[strlen(name)]))
            return &types[i];
    }
    return NULL;
}

/* The first type that opens a list of template arguments. */
static const struct km_element_type *type_in_kernel(const char *kernel)
{
    const char *opaque = kernel ? strstr(kernel, "OpaqueType<") : NULL;
    const struct km_element_type *type = opaque ? type_at(opaque, ",> ") : NULL;
    for (const char *at = kernel; !type && at && (at = strchr(at, '<'));)
        type = type_at(++at, ",>");
    return type;
}

/* Reads "[1, 2]", "3" or "True", and moves past it. The count is -1 if it holds anything else. */
static int read_numbers(const char **text, double numbers[KM_MOST_AXES])
{
    const char *at = *text + (**text == '[');
    int count = 0;
    for (at += strspn(at, " "); !strchr("];", *at); at += strspn(at, ", ")) {
        char *end;
        double number = strtod(at, &end);
        const size_t length = strcspn(at, ",];");
        if (strncmp(at, "True", length) == 0 || strncmp(at, "False", length) == 0)
            number = *at == 'T';
        else if (end != at + length || !(fabs(number) < 1e18))
            count = -1;
        count = count == KM_MOST_AXES ? -1 : count;
        if (count >= 0)
            numbers[count++] = number;
        at += length;
    }
    *text = at + (*at == ']');
    return count;
}

static struct km_tensor read_tensor(const char **dims, const char **strides)
{
    struct km_tensor tensor = {.elements = 1};
    double steps[KM_MOST_AXES];
    tensor.axes = read_numbers(dims, tensor.size);
    const bool strided = read_numbers(strides, steps) == tensor.axes;
    double distinct = 1;
    double reach = 1;
    for (int axis = 0; axis < tensor.axes; axis++) {
        const double size = tensor.size[axis] >= 0 ? tensor.size[axis] : NAN;
        tensor.size[axis] = size;
        tensor.elements *= size;
        distinct *= strided && steps[axis] == 0 && size > 0 ? 1 : size;
        reach += strided ? fmax(size - 1, 0) * fabs(steps[axis]) : INFINITY;
    }
    tensor.stored = reach < distinct ? reach : distinct;
    return tensor.axes < 0 ? (struct km_tensor){.elements = NAN, .stored = NAN} : tensor;
}

/* PyTorch leaves out the shapes of a long list, which then looks empty. */
static struct km_tensor read_list(const char *dims, const char *strides)
{
    struct km_tensor all = {.elements = NAN, .stored = NAN};
    if (!km_text_starts(dims, "[["))
        return all;
    dims++;
    strides += *strides == '[';
    all = read_tensor(&dims, &strides);
    while (*dims == ',') {
        dims++;
        strides += *strides == ',';
        const struct km_tensor next = read_tensor(&dims, &strides);
        all.elements += next.elements;
        all.stored += next.stored;
    }
    return all;
}

static const char *after(const char *item)
{
    const char *end = strchrnul(item, ';');
    return end + (*end == ';');
}

static void read_argument(struct km_arguments at, const char *kernel, struct km_argument *argument)
{
    argument->is_list = km_text_starts(at.types, "TensorList") || km_text_starts(at.dims, "[[");
    argument->type = argument->is_list ? NULL : type_at(at.types, ";");
    if (argument->is_list)
        argument->tensor = read_list(at.dims, at.strides);
    else if (*at.dims == '[' && (argument->type || at.dims[1] != ']'))
        argument->tensor = read_tensor(&at.dims, &at.strides);
    if (argument->is_list || (!argument->type && argument->tensor.axes && !*at.types))
        argument->type = type_in_kernel(kernel);
    const int count = read_numbers(&at.values, argument->values);
    argument->value_count = count > 0 ? count : 0;
}

struct km_argument_list km_arguments_parse(const struct km_arguments *arguments, const char *kernel)
{
    struct km_argument_list list = {0};
    for (struct km_arguments at = *arguments; *at.dims && list.count < MOST_ARGUMENTS;
         at = (struct km_arguments){after(at.dims), after(at.types), after(at.strides),
                                    after(at.values)})
        read_argument(at, kernel, KM_APPEND(list.items, list.count));
    return list;
}

const struct km_argument *km_argument_at(const struct km_argument_list *list, size_t index)
{
    static const struct km_argument nothing;
    return index < list->count ? &list->items[index] : &nothing;
}

bool km_argument_has_tensors(const struct km_argument *argument)
{
    return argument->type || argument->is_list || argument->tensor.axes;
}

double km_axis(const struct km_argument *argument, int axis)
{
    const int axes = argument->tensor.axes;
    axis += axis < 0 ? axes : 0;
    return axis >= 0 && axis < axes ? argument->tensor.size[axis] : NAN;
}

double km_argument_bytes(const struct km_argument *argument)
{
    if (!km_argument_has_tensors(argument))
        return 0;
    return argument->type ? argument->tensor.stored * argument->type->bytes : NAN;
}

static const char *show(const struct km_argument *argument, bool with_type, struct km_arena *arena)
{
    const char *type = with_type && argument->type ? argument->type->brief : "";
    if (argument->is_list)
        return km_arena_format(arena, "%s{%.0f}", type, argument->tensor.elements);
    const char *text = type;
    for (int axis = 0; axis < argument->tensor.axes; axis++)
        text = km_arena_format(arena, "%s%c%.0f", text, axis ? ',' : '[', km_axis(argument, axis));
    return km_arena_format(arena, "%s]", text);
}

static bool alike(const struct km_argument *a, const struct km_argument *b)
{
    bool same = a->type == b->type && a->tensor.axes == b->tensor.axes &&
                a->tensor.elements == b->tensor.elements;
    for (int axis = 0; same && axis < a->tensor.axes; axis++)
        same = a->tensor.size[axis] == b->tensor.size[axis];
    return same;
}

const char *km_arguments_show(const struct km_argument_list *list, bool brief,
                              struct km_arena *arena)
{
    struct km_arena scratch = {0};
    const struct km_argument *last = km_argument_at(list, SIZE_MAX);
    const char *text = NULL;
    for (size_t i = 0, shown = 0; i < list->count && shown < (brief ? 3 : MOST_SHOWN); i++) {
        const struct km_argument *argument = &list->items[i];
        const bool minor = list->count > 2 && argument->tensor.axes == 1 && !argument->is_list &&
                           (last->tensor.axes > 1 || km_argument_at(list, i + 1)->tensor.axes > 1);
        if (!argument->tensor.axes || (brief && (minor || alike(argument, last))))
            continue;
        text = km_arena_format(&scratch, "%s%s%s", text ? text : "", text ? " " : "",
                               show(argument, argument->type != last->type, &scratch));
        last = argument;
        shown++;
    }
    text = text ? km_arena_format(arena, "%s", text) : NULL;
    km_arena_free(&scratch);
    return text;
}
