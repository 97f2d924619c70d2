#include "serve/trace_server.h"

#include "cli/messages.h"
#include "cli/reading.h"
#include "output/page/document.h"
#include "output/page/page.h"
#include "output/page/source_data.h"
#include "serve/http.h"
#include "trace/directory.h"

#include <string.h>

struct trace_server {
    const struct serve_options *options;
    struct trace *trace;
    int64_t modified_ns; /* Of its directory, when it was read. */
    GBytes *page;        /* Of `trace` as it is now, or NULL. */
};

/* A new recording moves the files away, and a walk would find only those that are still open. */
static bool is_replaced(const struct trace *trace)
{
    return trace->processes->len > 0 &&
           !g_file_test(((const struct process *)trace->processes->pdata[0])->file,
                        G_FILE_TEST_EXISTS);
}

static bool reread_if_changed(struct trace_server *server, GError **error)
{
    int64_t modified_ns = directory_modified_ns(server->options->path);

    if (!trace_is_running(server->trace) && modified_ns == server->modified_ns)
        return true;

    struct trace *newer =
        reading_open((char *[]){server->options->path, NULL}, server->options->query, error);

    if (!newer)
        return false;
    trace_close(server->trace);
    server->trace = newer;
    server->modified_ns = modified_ns;
    g_clear_pointer(&server->page, g_bytes_unref);
    return true;
}

static struct span extent_of(const struct trace_server *server)
{
    return query_range(server->options->query, server->trace);
}

static json_object *data_of(const struct trace_server *server, const struct query *query)
{
    json_object *data = page_trace_data(server->trace, query);
    json_object *served = json_add_object(data, "served");
    struct span extent = extent_of(server);

    json_add_integer(served, "start_ns", extent.start_ns);
    json_add_integer(served, "length_ns", MAX(extent.end_ns - extent.start_ns, 1));
    json_add_boolean(served, "is_running", trace_is_running(server->trace));
    return data;
}

static void prepare_page(struct trace_server *server)
{
    const struct query *query = server->options->query;
    char *text = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&text, &bytes);

    document_write(stream, data_of(server, query), query);
    fclose(stream);
    server->page = g_bytes_new_take(text, bytes);
}

static bool read_time(const struct http_request *request, const char *name, int64_t *time_ns,
                      GError **error)
{
    const char *text = http_parameter(request, name);

    if (text && g_ascii_string_to_signed(text, 10, 0, TRACE_TIME_NS_MAX, time_ns, NULL))
        return true;
    cli_misuse(error, "'%s' must be a whole number of nanoseconds", name);
    return false;
}

/* Narrows `query` to the range that the request names. */
static bool read_range(struct trace_server *server, const struct http_request *request,
                       struct query *query, GError **error)
{
    struct span range, extent;
    int64_t last_ns;

    if (http_parameter(request, "last")) {
        if (!read_time(request, "last", &last_ns, error) || !reread_if_changed(server, error))
            return false;
        range = (struct span){extent_of(server).end_ns - last_ns, extent_of(server).end_ns};
    } else if (!read_time(request, "from", &range.start_ns, error) ||
               !read_time(request, "to", &range.end_ns, error)) {
        return false;
    }
    extent = extent_of(server);
    query->range.start_ns = MAX(range.start_ns, extent.start_ns);
    /* A range excludes its end, and a killed program's last counts are at the very end. */
    if (range.end_ns < extent.end_ns || range.start_ns >= extent.end_ns)
        query->range.end_ns = MAX(range.end_ns, query->range.start_ns + 1);
    return true;
}

static json_object *answer_data(struct trace_server *server, const struct query *query)
{
    json_object *data = data_of(server, query);

    document_add_options(data, server->options->query);
    return data;
}

static json_object *answer_source(struct trace_server *server, const struct http_request *request,
                                  const struct query *query, GError **error)
{
    struct page_identity wanted = {
        http_parameter(request, "name"), http_parameter(request, "module"),
        http_parameter(request, "symbol"), http_parameter(request, "file")};
    const struct function *function = wanted.name && wanted.module && wanted.symbol && wanted.file
                                          ? source_data_find_function(server->trace, query, &wanted)
                                          : NULL;

    if (function)
        return source_data_create(server->trace, query, function, server->options->source_maps);
    cli_misuse(error, "this trace has no such function");
    return NULL;
}

static GBytes *answer(void *context, const struct http_request *request, const char **type,
                      GError **error)
{
    struct trace_server *server = context;
    struct query query = *server->options->query;
    bool wants_data = g_str_equal(request->resource, "data");

    if (*request->resource == '\0') {
        if (!reread_if_changed(server, error))
            return NULL;
        if (!server->page)
            prepare_page(server);
        *type = "text/html; charset=utf-8";
        return g_bytes_ref(server->page);
    }
    if (is_replaced(server->trace)) {
        cli_fail(error, "%s has been replaced or removed; reload the page", server->options->path);
        return NULL;
    }
    query.progress = NULL;
    if (!(wants_data || g_str_equal(request->resource, "source")) ||
        !read_range(server, request, &query, error))
        return NULL;

    g_autoptr(json_object) json =
        wants_data ? answer_data(server, &query) : answer_source(server, request, &query, error);
    const char *text = json ? text_from_json(json) : NULL;

    trace_forget_summaries(server->trace);
    *type = "application/json";
    return text ? g_bytes_new(text, strlen(text)) : NULL;
}

void trace_server_run(struct trace *trace, const struct serve_options *options, GError **error)
{
    struct trace_server server = {options, trace, directory_modified_ns(options->path), NULL};
    g_autoptr(HttpServer) http = http_listen(options->port, answer, &server, error);

    if (http) {
        puts(http_address(http));
        fflush(stdout);
        cli_say("open that address in a browser; Ctrl-C stops the server");
        if (!trace_is_running(trace)) {
            prepare_page(&server);
            reading_finish(trace, options->query);
        }
        http_serve(http);
        cli_fail(error, "the server has stopped");
    }
    g_clear_pointer(&server.page, g_bytes_unref);
    trace_close(server.trace);
}
