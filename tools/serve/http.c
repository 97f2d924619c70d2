#include "serve/http.h"

#include "cli/messages.h"
#include "trace/trace.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { TOKEN_BYTES = 16, HEADER_BYTES_MAX = 1 << 20, STATUS_FORBIDDEN = 403 };

struct http_server {
    struct event_base *events;
    struct evhttp *http;
    GString *prefix; /* "/TOKEN/" */
    char *address;
    http_handler *handler;
    void *context;
};

static void release_bytes(G_GNUC_UNUSED const void *data, G_GNUC_UNUSED size_t length, void *bytes)
{
    g_bytes_unref(bytes);
}

/* Takes `body`. */
static void reply(struct evhttp_request *request, int status, const char *type, GBytes *body)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "Referrer-Policy", "no-referrer");
    evbuffer_add_reference(evhttp_request_get_output_buffer(request), g_bytes_get_data(body, NULL),
                           g_bytes_get_size(body), release_bytes, body);
    evhttp_send_reply(request, status, NULL, NULL);
}

static void refuse(struct evhttp_request *request, int status, const char *reason)
{
    reply(request, status, "text/plain; charset=utf-8", g_bytes_new(reason, strlen(reason)));
}

/* The port may be any, since a tunnel changes it. */
static bool names_loopback(struct evhttp_request *request)
{
    const char *host = evhttp_find_header(evhttp_request_get_input_headers(request), "Host");

    return host && g_regex_match_simple("^(localhost|127\\.0\\.0\\.1|\\[::1\\])(:[0-9]+)?$", host,
                                        G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Takes as long for a nearly right token as for a wrong one. */
static bool has_token(const struct http_server *server, const char *path)
{
    int difference = 0;

    if (!path || strlen(path) < server->prefix->len)
        return false;
    for (size_t i = 0; i < server->prefix->len; i++)
        difference |= path[i] ^ server->prefix->str[i];
    return difference == 0;
}

static void answer(struct http_server *server, struct evhttp_request *request,
                   const struct http_request *asked)
{
    g_autoptr(GError) error = NULL;
    const char *type = NULL;
    GBytes *body = server->handler(server->context, asked, &type, &error);

    if (body)
        reply(request, HTTP_OK, type, body);
    else if (error)
        refuse(request, error->code == DWELL_ERROR_USAGE ? HTTP_BADREQUEST : HTTP_INTERNAL,
               error->message);
    else
        refuse(request, HTTP_NOTFOUND, "there is no such page");
}

static void take_request(struct evhttp_request *request, void *context)
{
    struct http_server *server = context;
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
    const char *path = evhttp_uri_get_path(uri), *query = evhttp_uri_get_query(uri);
    struct evkeyvalq parameters = {0};

    if (!names_loopback(request))
        refuse(request, STATUS_FORBIDDEN, "dwell answers only as localhost or 127.0.0.1");
    else if (!has_token(server, path))
        refuse(request, STATUS_FORBIDDEN, "open the whole address that dwell printed");
    else if (evhttp_parse_query_str(query ? query : "", &parameters) != 0)
        refuse(request, HTTP_BADREQUEST, "the parameters are malformed");
    else
        answer(server, request, &(struct http_request){path + server->prefix->len, &parameters});
    evhttp_clear_headers(&parameters);
}

static bool make_prefix(GString *prefix)
{
    uint8_t token[TOKEN_BYTES];

    if (getentropy(token, sizeof token) != 0)
        return false;
    for (size_t i = 0; i < sizeof token; i++)
        g_string_append_printf(prefix, "%02x", token[i]);
    g_string_append_c(prefix, '/');
    return true;
}

struct http_server *http_listen(int port, http_handler *handler, void *context, GError **error)
{
    g_autoptr(HttpServer) server = g_new(struct http_server, 1);
    struct event_base *events = event_base_new();
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    struct evconnlistener *listener = NULL;

    *server =
        (struct http_server){events, evhttp_new(events), g_string_new("/"), NULL, handler, context};
    if (make_prefix(server->prefix))
        listener =
            evconnlistener_new_bind(events, NULL, NULL, LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_FREE,
                                    -1, (struct sockaddr *)&address, sizeof address);
    if (!listener) {
        cli_fail(error, "cannot listen on port %d: %s", port, g_strerror(errno));
        return NULL;
    }
    evhttp_bind_listener(server->http, listener);
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(server->http, HEADER_BYTES_MAX);
    evhttp_set_max_body_size(server->http, 0);
    evhttp_set_gencb(server->http, take_request, server);
    getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &length);
    server->address =
        g_strdup_printf("http://127.0.0.1:%d%s", ntohs(address.sin_port), server->prefix->str);
    return g_steal_pointer(&server);
}

void http_close(struct http_server *server)
{
    evhttp_free(server->http);
    event_base_free(server->events);
    g_string_free(server->prefix, true);
    g_free(server->address);
    g_free(server);
}

const char *http_address(const struct http_server *server)
{
    return server->address;
}

void http_serve(struct http_server *server)
{
    /* A browser may leave in the middle of an answer. */
    signal(SIGPIPE, SIG_IGN);
    event_base_dispatch(server->events);
}

const char *http_parameter(const struct http_request *request, const char *name)
{
    return evhttp_find_header(request->parameters, name);
}
