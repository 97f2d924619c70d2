/* A server with a thread and an SQLite database for each connection. The main thread is the client:
 * in each round it sends a query to every connection, then reads the answers. Usage: server ROUNDS.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <sqlite3.h>

#include "workload.h"

enum { CONNECTIONS = 64, QUERY_BYTES = 256 };

struct connection {
    pthread_t thread;
    int client, server;
};

static const char schema[] =
    "CREATE TABLE stock(id INTEGER PRIMARY KEY, name TEXT, count INTEGER);"
    "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 199)"
    "  INSERT INTO stock SELECT i, 'part ' || (i * 31 % 200), i % 7 FROM n;";

static void require(int condition)
{
    if (!condition)
        abort();
}

static int add_row(void *answer, int count, char **values, char **names)
{
    (void)names;
    *(long *)answer += count > 0 && values[0] ? strtol(values[0], NULL, 10) : 0;
    return 0;
}

static void *serve(void *context)
{
    const struct connection *connection = context;
    char query[QUERY_BYTES];
    sqlite3 *database;

    require(sqlite3_open(":memory:", &database) == SQLITE_OK);
    require(sqlite3_exec(database, schema, NULL, NULL, NULL) == SQLITE_OK);
    while (read(connection->server, query, sizeof query) > 0) {
        long answer = 0;
        require(sqlite3_exec(database, query, add_row, &answer, NULL) == SQLITE_OK);
        require(write(connection->server, &answer, sizeof answer) == sizeof answer);
    }
    sqlite3_close(database);
    return NULL;
}

static void connect_to_new_thread(struct connection *connection)
{
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    connection->client = ends[0];
    connection->server = ends[1];
    require(pthread_create(&connection->thread, NULL, serve, connection) == 0);
}

static long run_round(const struct connection *connections, long round)
{
    char query[QUERY_BYTES];
    long sum = 0;

    snprintf(query, sizeof query,
             "UPDATE stock SET count = count + 1 WHERE id = %ld;"
             "SELECT sum(count) FROM stock WHERE name LIKE '%%%ld';",
             round % 200, round % 10);
    for (int i = 0; i < CONNECTIONS; i++)
        require(write(connections[i].client, query, strlen(query) + 1) > 0);
    for (int i = 0; i < CONNECTIONS; i++) {
        long answer;
        require(read(connections[i].client, &answer, sizeof answer) == sizeof answer);
        sum += answer;
    }
    return sum;
}

int main(int argc, char **argv)
{
    static struct connection connections[CONNECTIONS];
    long sum = 0;

    /* These statistics would put one lock around every allocation of all threads. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    require(sqlite3_initialize() == SQLITE_OK);
    for (int i = 0; i < CONNECTIONS; i++)
        connect_to_new_thread(&connections[i]);
    for (long round = argument(argc, argv, 1, 1); round > 0; round--)
        sum += run_round(connections, round);
    for (int i = 0; i < CONNECTIONS; i++) {
        close(connections[i].client);
        pthread_join(connections[i].thread, NULL);
    }
    printf("%ld\n", sum);
    return EXIT_SUCCESS;
}
