/* The state of one `dwell record`, which the steps in launcher.c fill in turn. */
#pragma once

#include "common/launch/settings.h"
#include "common/launch/untraced.h"

#include <glib.h>

/* The option of one of the DWELL_SETTINGS, as it was given on the command line. */
union setting_value {
    bool flag;
    char *text;
    char **list;
};

struct recording {
    /* From the command line: */
    union setting_value values[DWELL_SETTING_COUNT];
    int runs;
    bool appends;

    /* From recording_configure(): */
    char **environment;        /* The program's environment, with every setting in it. */
    GPtrArray *patterns;       /* The patterns of all filters, to report those that never match. */
    GPtrArray *patch_patterns; /* The same for --patch and --time. */
    guint module_patterns;     /* The first so many of those are from --patch. */
    const char *shown_directory; /* The trace's path as the user wrote it. */
    char *directory;             /* The trace's absolute path. */

    /* From recording_claim_directory(): */
    uint64_t first_run; /* The runs have consecutive numbers, starting with this. */
    int marker_fd;      /* The trace's marker file, locked for as long as we record. */

    struct dwell_inspection inspection; /* Whether the program can load the runtime. */
};
