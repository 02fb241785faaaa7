/* The facts of a kernel that every version holds alike. */
#pragma once

#include "formats/occ/reader.h"
#include "formats/occ/writer.h"

void km_occ_write_launch(struct km_json *json, const struct km_kernel *kernel);

/* Fills in `launch`, `code` and what was assumed of them. */
void km_occ_read_launch(struct km_occ_reader *reader, const struct km_node *object,
                        struct km_kernel *kernel);

/* Its place, launch, code and counts. Its names and its launches differ by version. */
void km_occ_write_kernel(struct km_json *json, const struct km_kernel *kernel,
                         const struct km_counts *declared);

/* Adds the kernel to the profile. `name_of` reads a text in the way of the file's version. */
struct km_kernel *km_occ_read_kernel(struct km_occ_reader *reader, const struct km_node *object,
                                     const char *(*name_of)(struct km_occ_reader *,
                                                            const struct km_node *, const char *));

/* Adds a launch's time to the kernel. */
void km_occ_add_duration(struct km_occ_reader *reader, struct km_kernel *kernel, double ns);
