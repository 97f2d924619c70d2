#include "output/diff_json.h"

#include "output/diff_notes.h"
#include "output/profile_json.h"

#include <math.h>

static void add_real(json_object *object, const char *key, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(digits, sizeof digits, "%.6g", value);
    json_object_object_add(object, key,
                           isfinite(value) ? json_object_new_double_s(value, digits) : NULL);
}

static void add_value(json_object *object, const struct diff *diff, const char *key, double value)
{
    if (metric_form(diff->options.metric) == 0 || diff->options.metric == METRIC_CALLS)
        json_add_integer(object, key, llround(value));
    else
        add_real(object, key, value);
}

static void add_verdict(json_object *object, const struct diff *diff, const struct diff_row *row)
{
    json_add_text(object, "verdict", verdict_names[row->verdict]);
    add_value(object, diff, "before_value", row->sides[SIDE_BEFORE].value);
    add_value(object, diff, "after_value", row->sides[SIDE_AFTER].value);
    add_value(object, diff, "change", diff_change(row));
    add_real(object, "effect", row->effect);
    add_real(object, "effect_low", row->low);
    add_real(object, "effect_high", row->high);
    add_real(object, "p_value", row->p_value);
}

static json_object *side_json(const struct diff *diff, const struct diff_row *row, enum side side)
{
    struct profile profile = {.trace = diff->sides[side].trace,
                              .summary = diff->sides[side].summary};
    struct profile_row own = {.function = row->sides[side].function,
                              .sums = diff_side_all_sums(&row->sides[side])};

    return own.function ? profile_row_json(&profile, &own) : NULL;
}

/* CSV cannot nest, so it gets a column for each figure of each side. */
static void add_flat_sides(json_object *object)
{
    static const char *const fields[] = {"calls", "wall_self_ns", "wall_total_ns", "cpu_self_ns",
                                         "cpu_total_ns"};

    for (enum side side = 0; side < SIDES; side++) {
        json_object *nested = json_object_object_get(object, side_names[side]);

        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
            g_autofree char *key = g_strconcat(side_names[side], "_", fields[i], NULL);

            json_object_object_add(object, key,
                                   json_object_get(json_object_object_get(nested, fields[i])));
        }
        json_object_object_del(object, side_names[side]);
    }
}

json_object *diff_row_json(enum table_format format, const struct diff *diff,
                           const struct diff_row *row)
{
    const struct function *function = row->sides[diff_named_side(row)].function;
    struct diff_causes causes = diff_find_causes(diff, row);
    bool has_time = diff->options.metric != METRIC_CALLS;
    bool has_cpu = has_time && diff_has_cpu_time(diff);
    json_object *object = json_object_new_object();

    json_add_text(object, "name", diff_row_name(diff, row));
    json_add_text(object, "symbol", function ? function->symbol : NULL);
    json_add_text(object, "module", function ? function->module_name : NULL);
    for (enum side side = 0; side < SIDES; side++)
        json_object_object_add(object, side_names[side], side_json(diff, row, side));
    add_verdict(object, diff, row);
    json_add_boolean(object, "matters", row->matters);
    json_add_text(object, "cause", diff_change(row) != 0 ? diff_cause(diff, row) : NULL);
    json_add_optional(object, "from_calls_ns", llround(causes.calls_ns),
                      has_time && diff_has_exact_calls(row));
    json_add_optional(object, "from_per_call_ns", llround(causes.per_call_ns),
                      has_time && diff_has_exact_calls(row));
    json_add_optional(object, "from_cpu_ns", llround(causes.cpu_ns), has_cpu);
    json_add_optional(object, "from_wait_ns", llround(causes.wait_ns), has_cpu);
    if (format == FORMAT_CSV)
        add_flat_sides(object);
    json_add_text(object, "doubt", doubt_names[row->doubt]);
    json_add_boolean(object, "counted", row->is_counted);
    json_add_boolean(object, "sampled", diff_shows_samples(row, diff->options.metric));
    return object;
}

void diff_write_fields(struct table *table, const struct diff *diff, bool is_tested,
                       guint runs_needed)
{
    g_autoptr(GPtrArray) warnings = diff_warnings(diff);
    json_object *object = json_object_new_object(), *whole = json_object_new_object();

    json_add_text(object, "metric", metric_name(diff->options.metric));
    json_add_boolean(object, "tested", is_tested);
    json_add_integer(object, "runs_needed", runs_needed);
    for (enum side side = 0; side < SIDES; side++)
        json_object_object_add(object, side_names[side],
                               summary_json(diff->sides[side].trace, &diff->sides[side].summary));
    add_verdict(whole, diff, &diff->whole);
    json_add_text(whole, "doubt", doubt_names[diff->whole.doubt]);
    json_object_object_add(object, "whole", whole);
    json_add_boolean(object, "took_turns", diff->took_turns);
    add_real(object, "drift", diff->drift);
    add_real(object, "drift_limit", diff->drift_limit);
    json_object_object_add(object, "warnings", text_json_list(warnings));
    table_fields(table, object);
}
