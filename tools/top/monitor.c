#include "top/monitor.h"

#include "common/base/compare.h"

#include <curses.h>
#include <string.h>

enum { PAGE_ROWS = 10, KEY_ESCAPE = 27, KEY_RUBOUT = 127 };

const enum measure figure_measures[] = {MEASURE_SELF,      MEASURE_CPU,   MEASURE_TOTAL,
                                        MEASURE_CPU_TOTAL, MEASURE_CALLS, MEASURE_BLOCKED,
                                        MEASURE_RUNNABLE};

struct monitor *monitor_create(void)
{
    struct monitor *monitor = g_new0(struct monitor, 1);

    monitor->rows = g_ptr_array_new();
    monitor->filter = g_string_new(NULL);
    return monitor;
}

void monitor_destroy(struct monitor *monitor)
{
    g_clear_pointer(&monitor->activity, activity_destroy);
    g_ptr_array_unref(monitor->rows);
    g_string_free(monitor->filter, true);
    g_free(monitor->read_error);
    g_free(monitor->chosen);
    g_free(monitor);
}

struct measurement figure_of(enum figure figure, const struct profile_sums *sums)
{
    return measure_row(figure_measures[figure], NULL, &(struct profile_row){.sums = *sums});
}

bool monitor_has_figure(const struct monitor *monitor, enum figure figure)
{
    return !measure_needs(figure_measures[figure], monitor->activity->trace);
}

const struct graph_function *monitor_chosen(const struct monitor *monitor)
{
    return monitor->rows->len > 0 ? monitor->rows->pdata[monitor->cursors[PANE_FUNCTIONS]] : NULL;
}

int monitor_pane_length(const struct monitor *monitor, enum pane pane)
{
    if (pane == PANE_CALLERS)
        return monitor->rows->len > 0 ? (int)monitor_chosen(monitor)->callers.count : 0;
    return (int)(pane == PANE_FUNCTIONS ? monitor->rows : monitor->activity->threads)->len;
}

static const struct function *function_of(const struct monitor *monitor,
                                          const struct graph_function *row)
{
    return trace_function(monitor->activity->trace, row->function);
}

/* Identifies a function across readings of the trace. */
static char *stable_name(const struct function *function)
{
    return g_strdup_printf("%s %s %" G_GUINT64_FORMAT, function->module_name, function->symbol,
                           function->address);
}

static int64_t rank_of(enum figure figure, const struct graph_function *row)
{
    struct profile_sums sums = packed_sums_get(&row->packed);
    struct measurement cell = figure_of(figure, &sums);

    return cell.value - cell.idle_ns;
}

static int compare_rows(const void *a, const void *b, void *order)
{
    const struct graph_function *const *left = a, *const *right = b;
    enum figure figure = *(enum figure *)order;

    return COMPARE(rank_of(figure, *right), rank_of(figure, *left));
}

static void clamp_cursors(struct monitor *monitor)
{
    for (enum pane pane = 0; pane < PANES; pane++)
        monitor->cursors[pane] =
            MAX(MIN(monitor->cursors[pane], monitor_pane_length(monitor, pane) - 1), 0);
}

static void arrange_rows(struct monitor *monitor)
{
    struct trace *trace = monitor->activity->trace;
    const GArray *functions = monitor->activity->graph->functions;

    if (!monitor_has_figure(monitor, monitor->order))
        monitor->order = trace_has_wall_time(trace) ? FIGURE_SELF : FIGURE_CALLS;
    g_ptr_array_set_size(monitor->rows, 0);
    for (guint i = 0; i < functions->len; i++) {
        struct graph_function *row = &g_array_index(functions, struct graph_function, i);
        const struct function *function = function_of(monitor, row);

        if (function->kind != FUNCTION_UNWOUND &&
            (monitor->filter->len == 0 ||
             strcasestr(function_name(trace, function), monitor->filter->str)))
            g_ptr_array_add(monitor->rows, row);
    }
    g_ptr_array_sort_with_data(monitor->rows, compare_rows, &monitor->order);
    monitor->cursors[PANE_FUNCTIONS] = 0;
    for (guint i = 0; monitor->chosen && i < monitor->rows->len; i++) {
        g_autofree char *name = stable_name(function_of(monitor, monitor->rows->pdata[i]));

        if (g_str_equal(name, monitor->chosen))
            monitor->cursors[PANE_FUNCTIONS] = (int)i;
    }
    clamp_cursors(monitor);
}

void monitor_show(struct monitor *monitor, struct activity *activity)
{
    g_clear_pointer(&monitor->activity, activity_destroy);
    monitor->activity = activity;
    arrange_rows(monitor);
}

static void move_cursor(struct monitor *monitor, int rows)
{
    monitor->cursors[monitor->focus] += rows;
    clamp_cursors(monitor);
    if (monitor->focus == PANE_FUNCTIONS && monitor->rows->len > 0) {
        g_free(monitor->chosen);
        monitor->chosen = stable_name(function_of(monitor, monitor_chosen(monitor)));
    }
}

static void press_special(struct monitor *monitor, wint_t key)
{
    int all = monitor_pane_length(monitor, monitor->focus);
    const struct {
        wint_t key;
        int rows;
    } moves[] = {{KEY_UP, -1},           {KEY_DOWN, 1},    {KEY_PPAGE, -PAGE_ROWS},
                 {KEY_NPAGE, PAGE_ROWS}, {KEY_HOME, -all}, {KEY_END, all}};

    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        if (moves[i].key == key)
            move_cursor(monitor, moves[i].rows);
    }
    monitor->skipped_frames =
        MAX(monitor->skipped_frames + (key == KEY_RIGHT) - (key == KEY_LEFT), 0);
}

static void type_filter(struct monitor *monitor, wint_t key)
{
    GString *filter = monitor->filter;

    monitor->is_typing = key != '\n' && key != KEY_ESCAPE;
    if (key == KEY_ESCAPE)
        g_string_truncate(filter, 0);
    else if ((key == KEY_RUBOUT || key == '\b') && filter->len > 0)
        g_string_truncate(filter, g_utf8_prev_char(filter->str + filter->len) - filter->str);
    else if (g_unichar_isprint(key))
        g_string_append_unichar(filter, key);
    arrange_rows(monitor);
}

static void sort_by_next_figure(struct monitor *monitor)
{
    do
        monitor->order = (monitor->order + 1) % FIGURES;
    while (!monitor_has_figure(monitor, monitor->order));
    g_clear_pointer(&monitor->chosen, g_free);
    arrange_rows(monitor);
}

static enum monitor_request press_command(struct monitor *monitor, wint_t key)
{
    switch (key) {
    case 'q':
        return MONITOR_QUIT;
    case 'a':
        monitor->wants_totals = !monitor->wants_totals;
        return monitor->activity->is_running ? MONITOR_REFRESH : MONITOR_DRAW;
    case 'r':
        return MONITOR_REFRESH;
    case ' ':
        monitor->is_frozen = !monitor->is_frozen;
        break;
    case 's':
        sort_by_next_figure(monitor);
        break;
    case '/':
        monitor->is_typing = true;
        break;
    case KEY_ESCAPE:
        g_clear_pointer(&monitor->chosen, g_free);
        type_filter(monitor, key);
        break;
    case '\t':
        do
            monitor->focus = (monitor->focus + 1) % PANES;
        while (monitor->focus != PANE_FUNCTIONS &&
               monitor_pane_length(monitor, monitor->focus) == 0);
        break;
    case 'j':
    case 'k':
        move_cursor(monitor, key == 'j' ? 1 : -1);
        break;
    }
    return MONITOR_DRAW;
}

enum monitor_request monitor_press(struct monitor *monitor, wint_t key, bool is_special)
{
    if (is_special && key != KEY_BACKSPACE)
        press_special(monitor, key);
    else if (monitor->is_typing)
        type_filter(monitor, is_special ? KEY_RUBOUT : key);
    else
        return press_command(monitor, key);
    return MONITOR_DRAW;
}
