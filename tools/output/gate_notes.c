#include "output/gate_notes.h"

static void note_list(struct table *table, const char *heading, const GPtrArray *reasons,
                      double limit_percent)
{
    if (reasons->len > 0)
        table_note(table, "%s the limit of %g%%:", heading, limit_percent);
    for (guint i = 0; i < reasons->len; i++)
        table_note(table, "%s", (const char *)reasons->pdata[i]);
}

void gate_note_reasons(struct table *table, enum table_format format, struct gate_reasons reasons,
                       double limit_percent)
{
    table_field(table, "regressions", text_json_list(reasons.regressions));
    table_field(table, "doubts", text_json_list(reasons.doubts));
    /* The reasons also go to stderr, but the reader of a pull request sees only the Markdown. */
    if (format == FORMAT_MARKDOWN) {
        note_list(table, "This fails", reasons.regressions, limit_percent);
        note_list(table, "It is not known whether this keeps to", reasons.doubts, limit_percent);
    }
}
