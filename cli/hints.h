/* What to type about a caveat or a refusal. The layers below give its code, and know no options. */
#pragma once

/* NULL if there is none. One that starts with ";" continues the sentence before it. */
const char *hint_for(const char *code);
