/* How lines and instructions are named. Text belongs to the document. */
#pragma once

#include "analysis/source.h"
#include "views/document.h"

/* "gemm.cu:95", or "95" if it is in the `usual` file, which may be NULL. */
const char *describe_place(struct document *document, struct km_place place,
                           const struct km_file *usual);

/* The line as it is written, clean and with spaces for tabs; NULL if its text is unknown. */
const char *describe_text(struct document *document, struct km_place place);

/* The C++ name of an instruction's function, or NULL. */
const char *describe_function(struct document *document, const struct km_kernel *kernel,
                              const struct km_instruction *instruction);

/* The same, with no namespace, template arguments or parameters. */
const char *describe_function_briefly(struct document *document, const struct km_kernel *kernel,
                                      const struct km_instruction *instruction);

/* "+0x1a0" in the kernel itself, and "callee+0x1a0" in another function. */
const char *describe_offset(struct document *document, const struct km_kernel *kernel,
                            const struct km_instruction *instruction);
