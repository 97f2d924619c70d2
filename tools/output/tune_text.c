#include "output/tune_text.h"

#include "output/cells.h"
#include "output/notices.h"

#include <math.h>
#include <string.h>

enum { UNEXCLUDABLE_SHOWN = 3 };

void tune_write_exclusions(FILE *stream, const struct tuning *tuning)
{
    fputs("# For dwell record --exclude-from. Written by dwell tune, costliest first.\n", stream);
    for (guint i = 0; i < tuning->symbols->len; i++) {
        const char *symbol = tuning->symbols->pdata[i];
        bool is_printable = text_is_printable(symbol);

        /* Patterns have no escapes, so an unprintable byte is written as the wildcard "?". */
        for (; *symbol; symbol++)
            fputc(is_printable || g_ascii_isgraph(*symbol) ? *symbol : '?', stream);
        fputc('\n', stream);
    }
}

/* Writes one of GCC's exclusion lists. A comma in a name needs two backslashes: reading the
 * response file removes the first, and the second stops GCC from splitting the list there. */
static void write_list(FILE *stream, const char *kind, const GPtrArray *entries)
{
    guint written = 0;

    for (guint i = 0; i < entries->len; i++) {
        if (!text_is_printable(entries->pdata[i]))
            continue;
        if (written++ == 0)
            fprintf(stream, "-finstrument-functions-exclude-%s-list=", kind);
        else
            fputc(',', stream);
        for (const char *text = entries->pdata[i]; *text; text++) {
            if (*text == ',')
                fputs("\\\\", stream);
            else if (g_ascii_isspace(*text) || strchr("'\"", *text))
                fputc('\\', stream);
            fputc(*text, stream);
        }
    }
    fputs(written > 0 ? "\n" : "", stream);
}

void tune_write_flags(FILE *stream, const struct tuning *tuning, enum compiler compiler)
{
    if (compiler == COMPILER_CLANG) {
        fputs("-finstrument-functions-after-inlining\n", stream);
        return;
    }
    fputs("-finstrument-functions\n", stream);
    /* Later commands learn what this build left out from the flags in its debug data. */
    if (tuning->gcc_functions->len + tuning->gcc_files->len > 0)
        fputs("-g\n", stream);
    write_list(stream, "function", tuning->gcc_functions);
    write_list(stream, "file", tuning->gcc_files);
}

/* "about 1.1x the CPU time, 12,000 calls of 310 functions, 30 KB of events" */
static char *describe_forecast(struct forecast forecast)
{
    g_autofree char *functions = text_quantity(forecast.functions, "function", "functions");
    /* It is too rough for more than two digits. */
    double unit = pow(10, floor(log10(MAX(forecast.slowdown, 1))) - 1);
    double slowdown = round(forecast.slowdown / unit) * unit;

    return g_strdup_printf("about %.*fx the CPU time, %s of %s, %s of events", slowdown < 10,
                           slowdown, text_calls(forecast.calls).text, functions,
                           text_size((int64_t)forecast.event_bytes).text);
}

static bool gcc_cannot_exclude(const struct tuning *tuning, const struct tune_row *row)
{
    return row->is_chosen && !row->is_out[WAY_GCC] && row->obstacles[WAY_GCC] &&
           row->cost_ns >= tuning->plain_ns / 100;
}

static void remark_on_unexcludable(GPtrArray *remarks, const struct tuning *tuning)
{
    guint count = 0;

    for (guint i = 0; i < tuning->rows->len && count < UNEXCLUDABLE_SHOWN; i++) {
        const struct tune_row *row = tuning_row(tuning, i);

        if (!gcc_cannot_exclude(tuning, row))
            continue;

        g_autofree char *place = function_describe(tuning->trace, row->function);
        count++;
        text_list_add(remarks,
                      "GCC's lists cannot name %s without %s, which is worth keeping. "
                      "Mark it __attribute__((no_instrument_function))%s.",
                      place, function_name(tuning->trace, row->obstacles[WAY_GCC]),
                      row->is_out[WAY_FILE] ? ", or use the exclusion file too" : "");
    }
}

static void remark_on_extra_exclusions(GPtrArray *remarks, const struct tuning *tuning)
{
    const struct tune_row *longest = NULL;
    guint count = 0;

    for (guint i = 0; i < tuning->rows->len; i++) {
        const struct tune_row *row = tuning_row(tuning, i);

        if (row->is_chosen || !row->is_out[WAY_GCC])
            continue;
        count++;
        if (!longest || row->total.wall_ns > longest->total.wall_ns)
            longest = row;
    }
    if (!longest)
        return;

    g_autofree char *functions = text_quantity(count, "other function", "other functions");
    text_list_add(remarks,
                  "GCC matches substrings, so it also leaves out %s. The largest "
                  "is %s, with %s; --keep saves one.",
                  functions, function_name(tuning->trace, longest->function),
                  text_duration(longest->total.wall_ns).text);
}

GPtrArray *tune_gcc_remarks(const struct tuning *tuning)
{
    GPtrArray *remarks = g_ptr_array_new_with_free_func(g_free);

    if (tuning->build->has_clang)
        text_list_add(remarks,
                      "This trace is of clang's code. GCC may instrument functions that it "
                      "never met, so tune a GCC build for GCC.");
    remark_on_unexcludable(remarks, tuning);
    remark_on_extra_exclusions(remarks, tuning);
    return remarks;
}

static json_object *forecast_json(struct forecast forecast)
{
    json_object *object = json_object_new_object();

    json_object_object_add(object, "slowdown", json_object_new_double(forecast.slowdown));
    json_add_integer(object, "functions", forecast.functions);
    json_add_integer(object, "calls", (int64_t)forecast.calls);
    json_add_integer(object, "event_bytes", (int64_t)forecast.event_bytes);
    return object;
}

static void add_fields_and_columns(struct table *table, const struct tuning *tuning)
{
    table_field(table, "plain_ns", json_object_new_int64(llround(tuning->plain_ns)));
    table_field(table, "now", forecast_json(tuning->now));
    table_field(table, "with_file", forecast_json(tuning->forecasts[WAY_FILE]));
    table_field(table, "with_gcc", forecast_json(tuning->forecasts[WAY_GCC]));
    columns_function(table);
    table_column(table, "calls", "Calls", COLUMN_COUNT);
    table_column(table, "cost_ns", "Cost", COLUMN_DURATION);
    table_column(table, "wall_total_ns", NULL, COLUMN_DURATION);
    column_cpu(table, tuning->trace, "cpu_total_ns", "Total CPU");
    table_column(table, NULL, "Mean", COLUMN_DURATION);
    table_column(table, "matters", NULL, COLUMN_BOOLEAN);
    table_column(table, "excluded_by_file", "File", COLUMN_BOOLEAN);
    table_column(table, "excluded_by_gcc", "GCC", COLUMN_BOOLEAN);
    table_column(table, NULL, "Function", COLUMN_NAME);
}

static void write_row(struct table *table, struct trace *trace, const struct tune_row *row)
{
    struct duration cpu = duration_cpu(row->total);

    cells_function(table, trace, row->function);
    table_integer(table, (int64_t)row->calls);
    table_integer(table, llround(row->cost_ns));
    table_integer(table, row->total.wall_ns);
    cell_mark_doubt(table, cpu);
    cell_integer(table, cpu.wall_ns, trace_has_cpu_time(trace));
    table_integer(table, cpu.wall_ns / (int64_t)MAX(row->calls, 1));
    table_integer(table, row->matters);
    table_integer(table, row->is_out[WAY_FILE]);
    table_integer(table, row->is_out[WAY_GCC]);
    table_text(table, function_name(trace, row->function));
}

void tune_write_table(struct table *table, enum table_format format, const struct tuning *tuning,
                      guint limit)
{
    g_autofree char *now = describe_forecast(tuning->now);
    bool is_for_people = format_is_for_people(format);
    guint chosen = 0;

    for (guint i = 0; i < tuning->rows->len; i++)
        chosen += tuning_row(tuning, i)->is_chosen;

    g_autofree char *functions = text_quantity(chosen, "function costs", "functions cost");
    table_note(table, "As traced: %s.", now);
    if (chosen > 0)
        table_note(table, "%s more to trace than %s. Callers get %s time.", functions,
                   chosen > 1 ? "they tell" : "it tells", chosen > 1 ? "their" : "its");
    else
        table_note(table, "No function is worth leaving out.");
    add_fields_and_columns(table, tuning);
    for (guint i = 0, shown = 0; i < tuning->rows->len && (limit == 0 || shown < limit); i++) {
        if (!is_for_people || tuning_row(tuning, i)->is_chosen) {
            write_row(table, tuning->trace, tuning_row(tuning, i));
            shown++;
        }
    }
    if (table_has_mark(table, MARK_DOUBTFUL))
        table_note(table, "%c Within the error of taking out the tracer's cost.", MARK_DOUBTFUL);
    if (limit > 0 && chosen > limit)
        table_note(table, "%s more; --limit 0 shows all.", text_count(chosen - limit).text);
}

static bool is_any_chosen(const struct tuning *tuning)
{
    bool found = false;

    for (guint i = 0; i < tuning->rows->len && !found; i++)
        found = tuning_row(tuning, i)->is_chosen;
    return found;
}

void tune_note_next_steps(struct table *table, const struct tuning *tuning, const char *exclusions,
                          const char *flags)
{
    if (!is_any_chosen(tuning))
        return;

    g_autofree char *with_file = describe_forecast(tuning->forecasts[WAY_FILE]);
    g_autofree char *with_gcc = describe_forecast(tuning->forecasts[WAY_GCC]);
    g_autoptr(GPtrArray) remarks = tune_gcc_remarks(tuning);

    table_note(table, "With 'dwell record --exclude-from %s': %s.", exclusions, with_file);
    table_note(table, "Rebuilt with %s: %s.", flags, with_gcc);
    table_note(table, "These are rough forecasts: the true slowdowns can be three times as large.");
    for (guint i = 0; i < remarks->len; i++)
        table_note(table, "%s", (const char *)remarks->pdata[i]);
    table_note(table, "With clang, rebuild with -finstrument-functions-after-inlining, and use the "
                      "exclusion file.");
}

GPtrArray *tune_warnings(const struct tuning *tuning, char **protected)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    guint nameless = 0;

    for (char **pattern = protected; pattern && *pattern; pattern++) {
        bool matches = false;

        for (guint i = 0; i < tuning->rows->len && !matches; i++)
            matches = function_matches(tuning->trace, tuning_row(tuning, i)->function, *pattern);
        if (!matches)
            text_list_add(warnings, "--keep '%s' matches nothing in this trace", *pattern);
    }
    for (guint i = 0; i < tuning->rows->len; i++) {
        const struct function *function = tuning_row(tuning, i)->function;

        nameless += function->kind == FUNCTION_INSTRUMENTED && !function->has_symbol;
    }
    if (nameless > 0)
        text_list_add(
            warnings,
            "warning: functions without a symbol cannot be left out, and this trace has %u; "
            "record a build that is not stripped",
            nameless);
    if (tuning->trace->features & DWELL_FEATURE_THROTTLE)
        text_list_add(
            warnings,
            "warning: --throttle blurs the times that tune goes by; a trace without it tunes "
            "better");
    if (!trace_has_cpu_time(tuning->trace))
        text_list_add(
            warnings,
            "warning: this trace has no CPU time, so waiting looks like work and hides what "
            "tracing costs; record without --clock=wall");
    if (tuning->trace->features & DWELL_FEATURE_FILTER)
        text_list_add(
            warnings,
            "warning: this trace was recorded with filters, and the forecasts assume them. The "
            "exclusion file repeats the exclusions, but GCC's flags only plain names, and "
            "neither has --module");
    return warnings;
}
