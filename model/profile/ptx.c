#include "model/profile/ptx.h"

#include "model/profile/code.h"

const struct km_ptx *km_code_ptx(const struct km_code *code, int compute_capability)
{
    const struct km_ptx *best = NULL;
    int most = 0;
    for (const struct km_ptx *ptx = code ? code->ptx : NULL; ptx; ptx = ptx->next) {
        const int preference =
            km_code_preference(&(struct km_code){ptx->architecture, ptx->suffix, .ptx_only = true},
                               compute_capability);
        best = preference > most ? ptx : best;
        most = preference > most ? preference : most;
    }
    return best;
}
