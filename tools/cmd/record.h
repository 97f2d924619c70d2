/* The parts of `dwell record`. */
#pragma once

#include "cli/command.h"
#include "common/launch/settings.h"
#include "common/launch/untraced.h"

#include <signal.h>

/* As a shell has them. */
enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127 };

union setting_value {
    bool flag;
    char *text;
    char **list;
};

struct recording {
    char **environment;  /* The program's, with every setting in it. */
    GPtrArray *patterns; /* Of all filters. */
    const char *shown_directory;
    char *directory; /* Absolute. */
    uint64_t first_run;
    int runs;
    int marker_fd;                      /* Locked for as long as we record. */
    struct dwell_inspection inspection; /* Of the program. */
};

/* record_settings.c: checks the options, and fills the first four fields. */
bool recording_configure(struct recording *recording, const union setting_value *values,
                         GError **error);

/* record_directory.c: makes room for the runs, and numbers them. An error in G_FILE_ERROR means
 * that no trace can be written there; any other, that we refuse to. */
bool recording_claim_directory(struct recording *recording, bool appends, GError **error);

/* record_launch.c */
struct launch {
    pid_t pid;
    int wait_status;
    int exec_errno;       /* If it never started. */
    bool was_interrupted; /* Someone asked us to end. */
};

/* Runs the program, passing signals on. If `is_last`, our descriptors but for stderr and the
 * marker's are closed, so that whoever waits for the end of a pipe waits only for the program. */
struct launch launch_program(char **words, const struct recording *recording, uint64_t run,
                             bool is_last);
/* Returns the program's exit status, or dies of the signal that it did. */
int launch_end_likewise(int wait_status);
/* After the last run: lets SIGINT or SIGTERM end us likewise, should we wait for a stalled disk. */
void launch_allow_interruption(int wait_status);

/* record_notes.c: the first makes the run stop waiting for a stalled disk. */
void recording_ask_for_end(uint64_t run);
void recording_close_run(const struct recording *recording, uint64_t run,
                         const struct launch *launch);
void recording_rescue_rings(const struct recording *recording);

/* record_witness.c: tells the signals that were sent to our whole process group from the rest. Ask
 * once about each signal that arrives. */
struct witnesses *witnesses_summon(void);
bool witnesses_saw_group_signal(struct witnesses *witnesses, const siginfo_t *info);
void witnesses_dismiss(struct witnesses *witnesses);

/* record_summary.c */
/* Before the program runs: finds out whether it can take the runtime. */
void recording_inspect_program(struct recording *recording, const char *program_path);
/* Afterwards: says what was recorded, or why nothing was. */
void recording_summarise(struct recording *recording);
