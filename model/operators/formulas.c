#include "model/operators/formulas.h"

#include <string.h>

const struct km_argument *km_operand(const struct km_operands *operands, char role)
{
    const char *place = strchr(operands->roles, role);
    return km_argument_at(&operands->arguments,
                          place ? (size_t)(place - operands->roles) : SIZE_MAX);
}

double km_operand_value(const struct km_operands *operands, char role, int index, double otherwise)
{
    const struct km_argument *argument = km_operand(operands, role);
    const int count = argument->value_count;
    return count ? argument->values[index < count ? index : count - 1] : otherwise;
}
