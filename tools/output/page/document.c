#include "output/page/document.h"

#include "output/profile_json.h"
#include "output/text.h"

#include <string.h>
#include <zlib.h>

/* Made by embed.sh. */
extern const unsigned char page_markup[], page_style[], page_script[];

enum { COMPRESSION_LEVEL = 4 };

json_object *document_facts(const struct trace *trace, const struct walk_summary *summary)
{
    json_object *facts = summary_json(trace, summary);

    if (trace->processes->len > 0) {
        const struct process *first = trace->processes->pdata[0];
        g_autofree char *program = text_printable(first->name);

        json_add_text(facts, "program", program);
        json_add_integer(facts, "recorded_ms", first->run->realtime_ns / 1000000, true);
    }
    json_add_boolean(facts, "has_wall", trace_has_wall_time(trace));
    json_add_boolean(facts, "has_cpu", trace_has_cpu_time(trace));
    return facts;
}

static void add_patterns(GPtrArray *options, const char *option, char **patterns)
{
    for (; patterns && *patterns; patterns++) {
        g_autofree char *quoted = g_shell_quote(*patterns);

        text_list_add(options, "--%s %s", option, quoted);
    }
}

static void add_time(GPtrArray *options, const char *option, int64_t time_ns)
{
    if (time_ns != 0)
        text_list_add(options, "--%s %.10gs", option, (double)time_ns / 1e9);
}

/* The options that narrowed what was read, as they would be typed. */
static json_object *filters_json(const struct query *query)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);

    add_patterns(options, "function", query->functions);
    add_patterns(options, "module", query->modules);
    add_patterns(options, "hide", query->hidden);
    add_patterns(options, "thread", query->threads);
    add_patterns(options, "process", query->processes);
    add_time(options, "from", query->range.start_ns);
    add_time(options, "to", query->range.end_ns);
    if (query->raw)
        g_ptr_array_add(options, g_strdup("--raw"));
    return text_json_list(options);
}

/* In base64, no name can end the element that holds it. */
static char *pack(const char *json)
{
    uLong json_bytes = strlen(json), packed_bytes = compressBound(json_bytes);
    g_autofree Bytef *packed = g_malloc(packed_bytes);

    if (compress2(packed, &packed_bytes, (const Bytef *)json, json_bytes, COMPRESSION_LEVEL) !=
        Z_OK)
        g_error("out of memory");
    return g_base64_encode(packed, packed_bytes);
}

void document_write(FILE *stream, json_object *data, const struct query *query)
{
    json_object_object_add(data, "filters", filters_json(query));

    g_autoptr(GString) page = g_string_new((const char *)page_markup);
    g_autofree char *packed = pack(text_from_json(data));

    json_object_put(data);
    g_string_replace(page, "/* STYLE */", (const char *)page_style, 1);
    g_string_replace(page, "/* SCRIPT */", (const char *)page_script, 1);
    g_string_replace(page, "/* DATA */", packed, 1);
    fputs(page->str, stream);
}
