/* The state of `dwell top`: what it shows, and how keys change that. screen.h draws it.
 *
 * Every refresh reads the trace again and gives the monitor a new activity. Function ids differ
 * between readings, so the chosen function is remembered by name. Until the user moves the
 * cursor, it stays on the first row. */
#pragma once

#include "analysis/activity.h"
#include "output/report/measures.h"

#include <wchar.h>

enum pane { PANE_FUNCTIONS, PANE_CALLERS, PANE_THREADS, PANES };

/* The table's columns of figures, in order. */
enum figure {
    FIGURE_SELF,
    FIGURE_SELF_CPU,
    FIGURE_TOTAL,
    FIGURE_TOTAL_CPU,
    FIGURE_CALLS,
    FIGURE_BLOCKED,
    FIGURE_RUNNABLE,
    FIGURES
};
extern const enum measure figure_measures[FIGURES];

typedef struct monitor {
    struct activity *activity;
    GPtrArray *rows; /* struct graph_function: those that pass the filter, in order */
    enum figure order;
    enum pane focus;
    int cursors[PANES];
    int skipped_frames; /* How many innermost frames of each stack are scrolled away. */
    GString *filter;
    bool is_typing, is_frozen, wants_totals;
    char *read_error; /* Why the last refresh failed, or NULL. */

    char *chosen; /* Private: the name of the chosen function, or NULL. */
} Monitor;

enum monitor_request { MONITOR_DRAW, MONITOR_REFRESH, MONITOR_QUIT };

struct monitor *monitor_create(void);
void monitor_destroy(struct monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_destroy)

/* Takes ownership of `activity`. Call it before any of the functions below. */
void monitor_show(struct monitor *monitor, struct activity *activity);
/* `key` is a character, or if `is_special` one of the KEY_ codes of ncurses. */
enum monitor_request monitor_press(struct monitor *monitor, wint_t key, bool is_special);

/* The function under the cursor, or NULL if there are no rows. */
const struct graph_function *monitor_chosen(const struct monitor *monitor);
int monitor_pane_length(const struct monitor *monitor, enum pane pane);
bool monitor_has_figure(const struct monitor *monitor, enum figure figure);
struct measurement figure_of(enum figure figure, const struct profile_sums *sums);
