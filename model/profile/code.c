#include "model/profile/code.h"

/* A cubin runs on later minors of its major version, PTX on anything later. The suffix "a" ties
 * either to one architecture, and "f" to one major version. Linked code counts before its
 * relocatable form. */
int km_code_preference(const struct km_code *code, int compute_capability)
{
    const bool same_major = code->architecture / 10 == compute_capability / 10;
    if (code->architecture > compute_capability ||
        (code->suffix == 'a' && code->architecture != compute_capability) ||
        (!same_major && (!code->ptx_only || code->suffix)))
        return 0;
    const int specific = (code->suffix != 0) + (code->suffix == 'a');
    return (code->ptx_only ? 0 : 10000) + 6 * code->architecture + 2 * specific +
           !code->provisional;
}

/* For this architecture alone, the figure includes the driver's bytes unless it is 0. */
int km_shared_from_linker(int printed_bytes, int architecture)
{
    enum { RESERVING_ARCHITECTURE = 90, RESERVED_BYTES = 1024 };
    const bool reserves = architecture == RESERVING_ARCHITECTURE && printed_bytes >= RESERVED_BYTES;
    return reserves ? printed_bytes - RESERVED_BYTES : printed_bytes;
}
