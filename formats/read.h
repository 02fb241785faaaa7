#pragma once

#include "model/profile/profile.h"

/* Recognises a file by its content, and adds what it holds to the profile. "-" is standard input.
 */
bool km_read_file(const char *path, struct km_profile *profile, struct km_error *error);
