#include "output/tune_notes.h"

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

    g_autofree char *with_file = tune_describe_forecast(tuning->forecasts[WAY_FILE]);
    g_autofree char *with_gcc = tune_describe_forecast(tuning->forecasts[WAY_GCC]);
    g_autoptr(GPtrArray) remarks = tune_gcc_remarks(tuning);

    table_note(table, "With 'dwell record --exclude-from %s': %s.", exclusions, with_file);
    table_note(table, "Rebuilt with %s: %s.", flags, with_gcc);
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
