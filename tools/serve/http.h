/* An HTTP server that only the person who started it can use.
 *
 * It listens on loopback. Its address holds a random token, which keeps out the machine's other
 * users. It refuses any other host name than loopback's, which keeps out a web site that has
 * pointed its own name at 127.0.0.1. Requests are answered one at a time. */
#pragma once

#include <glib.h>

struct evkeyvalq;

struct http_request {
    const char *resource; /* The path after the token's "/". */
    struct evkeyvalq *parameters;
};

/* Returns the body and sets `type`, or sets `error`. NULL without an error means "not found". */
typedef GBytes *http_handler(void *context, const struct http_request *request, const char **type,
                             GError **error);

typedef struct http_server HttpServer;

/* Port 0 stands for any free port. */
struct http_server *http_listen(int port, http_handler *handler, void *context, GError **error);
void http_close(struct http_server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_close)

const char *http_address(const struct http_server *server);
/* Answers requests until a signal ends the process. */
void http_serve(struct http_server *server);

/* NULL if the request lacks it. */
const char *http_parameter(const struct http_request *request, const char *name);
