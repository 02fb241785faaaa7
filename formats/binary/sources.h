/* How the readers of compiled code mark their sources, for the command that checks them. */
#pragma once

/* The format of a cubin whose metadata gave its whole launch. */
#define KM_TRITON_FORMAT "Triton kernel"

/* Each binary of a folder is a source, whose only setting has this name and the folder's path. */
#define KM_FOLDER_SETTING "folder"
