/* The screen of `dwell top`: what it shows, and how keys change that. screen.h draws it.
 *
 * It is given a new activity at every refresh. The chosen function stays chosen across them, by its
 * name, since ids last for one reading only. Until a row is chosen, the choice is the first row. */
#pragma once

#include "analysis/activity.h"

#include <wchar.h>

enum pane { PANE_FUNCTIONS, PANE_CALLERS, PANE_THREADS, PANES };

/* The table's columns of figures, in order. */
enum figure { FIGURE_SELF, FIGURE_SELF_CPU, FIGURE_TOTAL, FIGURE_TOTAL_CPU, FIGURE_CALLS, FIGURES };

typedef struct monitor {
    struct activity *activity;
    GPtrArray *rows; /* struct graph_function: those that pass the filter, in order */
    enum figure order;
    enum pane focus;
    int cursors[PANES];
    int skipped_frames; /* Of each stack, from the innermost. */
    GString *filter;
    bool is_typing, is_frozen, wants_totals;
    char *complaint; /* Why the last refresh failed, or NULL. */

    char *chosen; /* Private. */
} Monitor;

enum monitor_request { MONITOR_DRAW, MONITOR_REFRESH, MONITOR_QUIT };

struct monitor *monitor_create(void);
void monitor_destroy(struct monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Monitor, monitor_destroy)

/* Takes `activity`. The rest of this file needs one to have been shown. */
void monitor_show(struct monitor *monitor, struct activity *activity);
/* `key` is a character, or if `is_special` one of the KEY_ codes of ncurses. */
enum monitor_request monitor_press(struct monitor *monitor, wint_t key, bool is_special);

/* NULL if there are no rows. */
const struct graph_function *monitor_chosen(const struct monitor *monitor);
int monitor_pane_length(const struct monitor *monitor, enum pane pane);
bool monitor_has_figure(const struct monitor *monitor, enum figure figure);
/* Zero for calls. */
struct duration figure_time(enum figure figure, const struct profile_sums *sums);
/* The part of the figure that is the waiting of idle threads. */
int64_t figure_idle_ns(enum figure figure, const struct profile_sums *sums);
int64_t figure_of(enum figure figure, const struct profile_sums *sums);
