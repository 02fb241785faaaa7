/* Why a launch cannot run, and the nearest one that can. */
#pragma once

#include "model/result.h"
#include "views/document.h"

/* `subject`, then why the launch fails, the error to expect, and the nearest launch that works. */
void say_failure(struct document *document, const char *subject, const struct km_result *kernel);
