#include "top/screen.h"

#include "output/cells.h"
#include "output/notices.h"
#include "output/text_shorten.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HEADING_LINES = 2,
    SMALL_PANE_LINES = 4,
    FIGURE_WIDTH = 10,
    CALLS_WIDTH = 14,
    SHARE_WIDTH = 7,
    NARROW_COLUMNS = 80, /* Below this, only two figures are shown. */
    RUNNABLE_AND_TRACER_WIDTH = 35,
    THREAD_WIDTH_MIN = 15,
    ESCAPE_DELAY_MS = 50,
    PROGRESS_DELAY_US = 300000,
};

enum { PAIR_RUNNING = 1, PAIR_WAITING, PAIR_TROUBLE };

bool screen_open(GError **error)
{
    setlocale(LC_CTYPE, "");
    if (!newterm(NULL, stdout, stdin)) {
        g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                    "this kind of terminal is not known; check TERM");
        return false;
    }
    at_quick_exit(screen_close);
    cbreak();
    noecho();
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    if (text_wants_colour(stdout) && start_color() == OK && use_default_colors() == OK) {
        init_pair(PAIR_RUNNING, COLOR_YELLOW, -1);
        init_pair(PAIR_WAITING, COLOR_CYAN, -1);
        init_pair(PAIR_TROUBLE, COLOR_RED, -1);
    }
    return true;
}

void screen_close(void)
{
    endwin();
}

/* How many columns are left on the line. The last stays empty, so that the cursor never wraps. */
static int room(void)
{
    return COLS - 1 - getcurx(stdscr);
}

/* Writes text at the cursor, escaped and shortened to fit the line. */
G_GNUC_PRINTF(2, 3) static void put(attr_t style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *printable = text_printable(text);
    g_autofree char *fitted = text_shorten(printable, MAX(room(), 0));
    if (text_width(fitted) <= room()) {
        attrset(style);
        addstr(fitted);
    }
}

static void start_line(int line, attr_t style)
{
    attrset(A_NORMAL);
    mvhline(line, 0, ' ' | style, COLS);
}

static const char *name_of(const struct monitor *monitor, uint32_t function)
{
    struct trace *trace = monitor->activity->trace;

    return function == FUNCTION_ROOT ? "(no traced caller)"
                                     : function_name(trace, trace_function(trace, function));
}

static struct short_text describe_calls(const struct activity *activity, uint64_t calls)
{
    double seconds = (double)MAX(activity->graph->summary.elapsed_ns, 1) / 1e9;

    return text_count(activity->is_recent ? (int64_t)((double)calls / seconds + 0.5)
                                          : (int64_t)calls);
}

static void draw_heading(const struct monitor *monitor)
{
    const struct activity *activity = monitor->activity;
    const struct trace *trace = activity->trace;
    const struct walk_summary *summary = &activity->graph->summary;
    g_autofree char *threads = text_quantity(summary->threads, "thread", "threads");
    const struct process *first = trace->processes->len > 0 ? trace->processes->pdata[0] : NULL;

    move(0, 0);
    put(A_BOLD, "%s", first ? first->name : "dwell top");
    put(A_NORMAL, "  %s %s, %s",
        activity->is_paused    ? "paused after"
        : activity->is_running ? "running for"
                               : "ended after",
        text_duration(trace->span.end_ns).text, threads);
    if (monitor->is_frozen)
        put(A_BOLD, "  [frozen]");
    if (monitor->read_error)
        put(COLOR_PAIR(PAIR_TROUBLE), "  %s", monitor->read_error);
    else if (trace->lost_events > 0)
        put(COLOR_PAIR(PAIR_TROUBLE), "  events were lost");
    move(1, 0);
    put(A_NORMAL, "%s: %s calls%s", activity->is_recent ? "Last second" : "Totals",
        describe_calls(activity, activity->graph->all.calls).text, activity->is_recent ? "/s" : "");
    if (trace_has_cpu_time(trace)) {
        put(COLOR_PAIR(PAIR_RUNNING), "  CPU %s",
            text_duration(duration_cpu_ns(activity->graph->all.self)).text);
        put(COLOR_PAIR(PAIR_WAITING), "  waiting %s",
            text_duration(activity->graph->all.self.wait_ns).text);
    }
    if (trace_splits_waits(trace) && room() >= RUNNABLE_AND_TRACER_WIDTH)
        put(COLOR_PAIR(PAIR_WAITING), " (%s runnable)",
            text_duration(duration_runnable_ns(activity->graph->all.self)).text);
    if (summary->overhead_ns > 0)
        put(A_DIM, "  tracer %s", text_duration(summary->overhead_ns).text);
}

static bool is_split_wait(enum figure figure)
{
    return measure_kinds[figure_measures[figure]] == KIND_WAIT_SPLIT;
}

/* Draws at most `lines` lines of notices, and returns how many it drew. */
static int draw_notices(const struct monitor *monitor, int top, int lines)
{
    const struct activity *activity = monitor->activity;
    const struct walk_summary *summary = &activity->graph->summary;
    g_autoptr(GPtrArray) notices = notices_create(activity->trace, summary);
    char *unsplit = is_split_wait(monitor->order) ? notice_of_unsplit_waits(summary) : NULL;

    if (unsplit)
        g_ptr_array_add(notices, unsplit);
    if (summary->samples > 0)
        g_ptr_array_add(notices, notice_of_samples(summary));
    if (summary->idle_threads > 0)
        g_ptr_array_add(notices, notice_of_idle_threads(summary, NULL));
    if (summary->samples > 0)
        text_list_add(notices, "%c %s", MARK_ONLY_SAMPLED, NOTICE_ONLY_SAMPLED);

    g_auto(GStrv) wrapped = notices_wrap(notices, COLS - 1);
    int count = MIN((int)g_strv_length(wrapped), lines);

    for (int i = 0; i < count; i++) {
        move(top + i, 0);
        put(A_BOLD, "%s", wrapped[i]);
    }
    return count;
}

static bool is_shown(const struct monitor *monitor, enum figure figure)
{
    enum figure companion = monitor->order == FIGURE_CALLS ? FIGURE_SELF : FIGURE_CALLS;
    bool is_total = figure == FIGURE_TOTAL || figure == FIGURE_TOTAL_CPU;

    /* The split of waiting takes the place of the totals, while it is sorted by. */
    if (is_split_wait(monitor->order) ? is_total : is_split_wait(figure))
        return false;
    return monitor_has_figure(monitor, figure) &&
           (COLS >= NARROW_COLUMNS || figure == monitor->order || figure == companion);
}

static int width_of(enum figure figure)
{
    return figure == FIGURE_CALLS ? CALLS_WIDTH : FIGURE_WIDTH;
}

static int mark_of(enum figure figure, const struct profile_sums *sums)
{
    char mark = notices_mark_time(sums, measure_is_self(figure_measures[figure]),
                                  figure_of(figure, sums).time);

    if (figure == FIGURE_CALLS)
        mark = notices_mark_calls(sums);
    return mark ? mark : ' ';
}

static void draw_figures(const struct monitor *monitor, const struct profile_sums *sums,
                         attr_t style)
{
    const struct activity *activity = monitor->activity;
    struct measurement sorted = figure_of(monitor->order, sums);
    int64_t whole =
        monitor->order == FIGURE_CALLS
            ? (int64_t)activity->graph->all.calls
            : measure_share_base_ns(figure_measures[monitor->order], &activity->graph->summary);

    put(style, "%c%*s ", sorted.idle_ns > 0 ? MARK_IDLE : ' ', SHARE_WIDTH - 1,
        text_percent((double)(sorted.value - sorted.idle_ns) / (double)MAX(whole, 1)).text);
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        struct measurement cell = figure_of(figure, sums);
        struct short_text shown = figure != FIGURE_CALLS ? text_duration(cell.value)
                                  : profile_sums_lack_calls(sums)
                                      ? (struct short_text){"-"}
                                      : describe_calls(activity, sums->calls);

        if (is_shown(monitor, figure))
            put(style, "%*s%c", width_of(figure) - 1, shown.text, mark_of(figure, sums));
    }
}

static void draw_function(const struct monitor *monitor, int row, const char *name, attr_t style)
{
    const struct graph_function *function = monitor->rows->pdata[row];
    const char *module = trace_function(monitor->activity->trace, function->function)->module_name;
    struct profile_sums sums = packed_sums_get(&function->packed);
    bool mostly_waits = sums.self.wait_ns > sums.self.wall_ns / 2;

    draw_figures(monitor, &sums, style);
    put(mostly_waits && !(style & A_REVERSE) ? style | COLOR_PAIR(PAIR_WAITING) : style, " %s",
        name);
    if ((int)strlen(module) + 2 <= room())
        put(style | A_DIM, "  %s", module);
}

static void draw_caller(const struct monitor *monitor, int row, const char *name, attr_t style)
{
    struct profile_sums sums =
        packed_sums_get(&monitor_chosen(monitor)->callers.edges[row]->packed);

    draw_figures(monitor, &sums, style);
    put(style, " %s", name);
}

/* That of the longest label, within a third of the screen. */
static int thread_width(const struct activity *activity)
{
    int width = 0;

    for (guint i = 0; i < activity->threads->len && width < COLS / 3; i++) {
        g_autofree char *label = thread_label(activity->threads->pdata[i]);

        width = MAX(width, (int)strlen(label));
    }
    return MAX(MIN(width, COLS / 3), THREAD_WIDTH_MIN);
}

static void draw_thread(const struct monitor *monitor, int row, attr_t style)
{
    const struct activity *activity = monitor->activity;
    const struct thread *thread = activity->threads->pdata[row];
    g_autoptr(GArray) stack = walk_final_stack(activity->trace, thread);
    int depth = (int)stack->len;
    int first = MAX(depth - monitor->skipped_frames, MIN(depth, 1));
    int width = thread_width(activity);
    g_autofree char *label = thread_label(thread);
    g_autofree char *printable = text_printable(label);
    g_autofree char *fitted = text_shorten(printable, width);

    put(style, "%*u %s%*s", SHARE_WIDTH, thread->tid, fitted, width + 1 - text_width(fitted), "");
    if (depth == 0)
        put(style | A_DIM, "(no traced call is open)");
    for (int i = first; i > 0; i--) {
        const char *name = name_of(monitor, g_array_index(stack, uint32_t, i - 1));
        g_autofree char *rest = g_strdup_printf(" < %s more", text_count(i).text);

        if (i < first && (int)(strlen(name) + 3 + (i > 1 ? strlen(rest) : 0)) > room()) {
            put(style | A_DIM, "%s", rest);
            break;
        }
        put(i == depth ? style | A_BOLD : style,
            i == depth   ? "%s"
            : i == first ? "< %s"
                         : " < %s",
            name);
    }
}

static void draw_title(const struct monitor *monitor, enum pane pane, attr_t style)
{
    static const char *const titles[] = {"Self",  "Self CPU", "Total",   "Total CPU",
                                         "Calls", "Blocked",  "Runnable"};
    const struct activity *activity = monitor->activity;

    if (pane == PANE_CALLERS) {
        put(style, " Callers of %s", name_of(monitor, monitor_chosen(monitor)->function));
        return;
    }
    if (pane == PANE_THREADS) {
        put(style, "%*s %-*s%s, innermost first", SHARE_WIDTH, "TID", thread_width(activity) + 1,
            "Thread", activity->is_running ? "Stack" : "Last stack");
        return;
    }
    put(style, "%*s", SHARE_WIDTH, "Share");
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        bool is_order = figure == monitor->order;
        g_autofree char *title =
            g_strconcat(is_order ? "*" : "", titles[figure],
                        figure == FIGURE_CALLS && activity->is_recent ? "/s" : "", NULL);

        if (is_shown(monitor, figure))
            put(is_order ? style | A_BOLD : style, "%*s", width_of(figure), title);
    }
    put(style, "  Function");
}

/* The names of one page of functions or callers, shortened together so that none look alike. */
static GPtrArray *fit_names(const struct monitor *monitor, enum pane pane, int first, int end)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Shortener) shortener = shortener_create();
    int width = COLS - 1 - (SHARE_WIDTH + 2);

    for (enum figure figure = 0; figure < FIGURES; figure++)
        width -= is_shown(monitor, figure) ? width_of(figure) : 0;
    for (int row = first; row < end && pane != PANE_THREADS; row++) {
        uint32_t function =
            pane == PANE_FUNCTIONS
                ? ((const struct graph_function *)monitor->rows->pdata[row])->function
                : monitor_chosen(monitor)->callers.edges[row]->caller;

        g_ptr_array_add(names, text_printable(name_of(monitor, function)));
    }
    return shortener_fit(shortener, names, MAX(width, 0));
}

/* `height` includes the title. The rows scroll a whole page at a time. */
static void draw_pane(const struct monitor *monitor, enum pane pane, int top, int height)
{
    int length = monitor_pane_length(monitor, pane), cursor = monitor->cursors[pane];
    int first = cursor - cursor % (height - 1), end = MIN(first + height - 1, length);
    bool has_focus = pane == monitor->focus;
    g_autoptr(GPtrArray) names = fit_names(monitor, pane, first, end);

    start_line(top, A_UNDERLINE);
    draw_title(monitor, pane, A_UNDERLINE);
    if (end - first < length) {
        g_autofree char *part = g_strdup_printf("  %d-%d of %d", first + 1, end, length);

        if ((int)strlen(part) <= room())
            put(A_UNDERLINE | A_DIM, "%*s", room(), part);
    }
    for (int row = first; row < end; row++) {
        attr_t style = row == cursor && has_focus ? A_REVERSE : A_NORMAL;

        if (row == cursor && pane == PANE_FUNCTIONS && !has_focus)
            style = A_BOLD;
        start_line(top + 1 + row - first, style);
        if (pane == PANE_FUNCTIONS)
            draw_function(monitor, row, names->pdata[row - first], style);
        else if (pane == PANE_CALLERS)
            draw_caller(monitor, row, names->pdata[row - first], style);
        else
            draw_thread(monitor, row, style);
    }
    if (length == 0) {
        move(top + 1, 0);
        put(A_DIM, "  %s", monitor->filter->len > 0 ? "No function matches." : "No calls.");
    }
}

/* A lower pane is small unless it has the focus. The pane of callers has a fixed height, so that
 * the table above it does not jump as the cursor moves. */
static int lower_pane_height(const struct monitor *monitor, enum pane pane, int lines)
{
    int length = monitor_pane_length(monitor, pane);
    int wanted = pane == PANE_CALLERS ? SMALL_PANE_LINES : MAX(SMALL_PANE_LINES, lines / 4);
    int height = MIN(wanted, lines / 4);

    if (pane == monitor->focus)
        height = MAX(height, MIN(length + 1, lines / 2));
    if (pane == PANE_THREADS)
        height = MIN(height, length + 1);
    return length > 0 && height > 1 ? height : 0;
}

static void draw_footer(const struct monitor *monitor)
{
    static const struct {
        const char *key, *action;
        bool needs_running;
    } keys[] = {{"q", "quit", false},      {"s", "sort", false},      {"/", "filter", false},
                {"Tab", "pane", false},    {"Space", "freeze", true}, {"a", "totals", true},
                {"r", "read again", false}};

    move(LINES - 1, 0);
    if (monitor->is_typing || monitor->filter->len > 0)
        put(A_BOLD, "Filter: %s%s  ", monitor->filter->str, monitor->is_typing ? "_" : "");
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && !monitor->is_typing; i++) {
        if ((keys[i].needs_running && !monitor->activity->is_running) ||
            (int)(strlen(keys[i].key) + strlen(keys[i].action)) + 3 > room())
            continue;
        put(A_BOLD, "%s", keys[i].key);
        put(A_DIM, " %s  ", keys[i].action);
    }
}

void screen_draw(const struct monitor *monitor)
{
    int bottom = LINES - 1, lines = bottom - HEADING_LINES;

    erase();
    if (lines >= 2) {
        int top = HEADING_LINES + draw_notices(monitor, HEADING_LINES, lines / 4);

        draw_heading(monitor);
        lines = bottom - top;
        for (enum pane pane = PANES - 1; pane > PANE_FUNCTIONS; pane--) {
            int height = lower_pane_height(monitor, pane, lines - 2);

            if (height > 0)
                draw_pane(monitor, pane, bottom - height, height);
            bottom -= height + (height > 0);
        }
        draw_pane(monitor, PANE_FUNCTIONS, top, MAX(bottom - top, 2));
    }
    draw_footer(monitor);
    refresh();
}

void screen_show_progress(double fraction)
{
    static int64_t start_us;

    if (fraction >= 1 || start_us == 0) {
        start_us = fraction >= 1 ? 0 : g_get_monotonic_time();
    } else if (g_get_monotonic_time() - start_us > PROGRESS_DELAY_US) {
        start_line(LINES - 1, A_NORMAL);
        put(A_BOLD, "Reading: %d%%", (int)(fraction * 100));
        refresh();
    }
}

static bool has_hung_up(void)
{
    struct pollfd input = {.fd = STDIN_FILENO};

    return poll(&input, 1, 0) > 0;
}

enum monitor_request screen_await_key(struct monitor *monitor, int timeout_ms)
{
    wint_t key;
    int kind;

    timeout(timeout_ms);
    kind = get_wch(&key);
    if (kind != ERR)
        return monitor_press(monitor, key, kind == KEY_CODE_YES);
    if (has_hung_up())
        return MONITOR_QUIT;
    return timeout_ms < 0 ? MONITOR_DRAW : MONITOR_REFRESH;
}
