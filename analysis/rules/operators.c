#include "analysis/rules/operators.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "support/text.h"

/* The number after `prefix`, which moves past both, or -1. */
static long numbered(const char **text, const char *prefix)
{
    const size_t length = strlen(prefix);
    if (!km_text_starts(*text, prefix) || !isdigit((unsigned char)(*text)[length]))
        return -1;
    char *end;
    const long number = strtol(*text + length, &end, 10);
    *text = end;
    return number < 1000 ? number : 1000;
}

/* A name is such as "arg1.dim0". False if it is not one. */
static bool look_up(const char *name, const struct km_argument_list *arguments, double *value)
{
    const long index = numbered(&name, "arg");
    if (index < 0)
        return false;
    const struct km_argument *argument = km_argument_at(arguments, (size_t)index);
    const bool tensor = km_argument_has_tensors(argument);
    const long axis = numbered(&name, ".dim");
    const long item = axis < 0 ? numbered(&name, ".value") : -1;
    const struct {
        bool named;
        double value;
    } parts[] = {
        {axis >= 0 && !*name, km_axis(argument, (int)axis)},
        {item >= 0 && !*name,
         item >= 0 && item < argument->value_count ? argument->values[item] : NAN},
        {km_text_equal(name, ".value"), km_only_if(argument->value_count > 0, argument->values[0])},
        {km_text_equal(name, ".last_dim"), km_axis(argument, -1)},
        {km_text_equal(name, ".elements"), km_only_if(tensor, argument->tensor.elements)},
        {km_text_equal(name, ".bytes"),
         km_only_if((size_t)index < arguments->count, km_argument_bytes(argument))},
        {km_text_equal(name, ".element_bytes"), argument->type ? argument->type->bytes : NAN},
    };
    for (size_t i = 0; i < (axis >= 0 || item >= 0 ? 2 : KM_COUNT(parts)); i++)
        if (parts[i].named) {
            *value = parts[i].value;
            return true;
        }
    return false;
}

static double value_of(const char *name, const void *arguments)
{
    double value = NAN;
    look_up(name, arguments, &value);
    return value;
}

bool km_operator_rule_set(struct km_operator_rule *rule, struct km_evaluator *evaluator,
                          const char *key, const char *value, struct km_error *error)
{
    if (km_text_equal(key, "precision")) {
        rule->precision = km_precision_find(value);
        return rule->precision >= 0 ||
               km_fail(error, "\"%s\" is not a precision, such as fp32 or tensor_bf16", value);
    }
    if (!km_text_equal(key, "flops") && !km_text_equal(key, "bytes"))
        return km_fail(error, "an operator has only the keys flops, bytes and precision");
    struct km_formula *formula = *key == 'f' ? &rule->flops : &rule->bytes;
    if (!km_formula_compile(evaluator, value, formula, error))
        return false;
    double unused;
    for (size_t i = 0; i < formula->name_count; i++)
        if (!look_up(formula->names[i], &(struct km_argument_list){0}, &unused))
            return km_fail(error,
                           "\"%s\" names nothing; write arg0, arg1... followed by .dim0, .dim1..., "
                           ".last_dim, .elements, .bytes, .element_bytes or .value",
                           formula->names[i]);
    return true;
}

void km_operator_rule_apply(const struct km_operator_rule *rule, const struct km_profile *profile,
                            const struct km_operator *op, const struct km_device *gpu,
                            struct km_operator_work *work)
{
    const struct km_argument_list arguments = km_operator_arguments(profile, op);
    const double flops = km_formula_value(&rule->flops, value_of, &arguments);
    work->kind = KM_OP_DECLARED;
    work->flops = km_figure(km_only_if(flops >= 0, flops), KM_DECLARED);
    work->bytes =
        km_figure(km_positive(km_formula_value(&rule->bytes, value_of, &arguments)), KM_DECLARED);
    work->type = NULL;
    for (size_t i = 0; i < arguments.count && !(work->type && work->type->kind >= KM_REAL); i++)
        work->type = arguments.items[i].type ? arguments.items[i].type : work->type;
    free(arguments.items);
    if (rule->precision >= 0) {
        work->precision = (enum km_precision)rule->precision;
        work->unit_assumed = false;
    } else {
        km_operator_choose_precision(profile, op, gpu, work);
    }
}
