/* Fills, queries and changes a database in memory, and prints a checksum. Usage: sqlite ROUNDS. */
#include <stdio.h>

#include <sqlite3.h>

#include "workload.h"

static const char script[] =
    "CREATE TABLE depot(id INTEGER PRIMARY KEY, name TEXT UNIQUE);"
    "CREATE TABLE parcel(id INTEGER PRIMARY KEY, depot INTEGER, grams INTEGER, label TEXT);"
    "CREATE INDEX by_depot ON parcel(depot, grams);"
    "BEGIN;"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50)"
    "  INSERT INTO depot SELECT i, 'depot ' || i FROM n;"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)"
    "  INSERT INTO parcel SELECT i, i * 31 % 50 + 1, i * 7919 % 900,"
    "  printf('%x/%d', i * 104729 % 65536, i) FROM n;"
    "COMMIT;"
    "CREATE INDEX by_label ON parcel(label);"
    "SELECT name, count(*), sum(grams) FROM parcel JOIN depot ON depot.id = depot GROUP BY name;"
    "SELECT count(*) FROM parcel WHERE label LIKE '%a%/1%';"
    "SELECT label FROM parcel ORDER BY grams DESC, upper(label) LIMIT 100;"
    "SELECT max(total) FROM"
    "  (SELECT sum(grams) OVER (PARTITION BY depot ORDER BY id) AS total FROM parcel);"
    "UPDATE parcel SET grams = grams + 1 WHERE id % 3 = 0;"
    "DELETE FROM parcel WHERE grams < (SELECT avg(grams) FROM parcel);"
    "SELECT count(DISTINCT grams) FROM parcel;"
    "DROP TABLE parcel;"
    "DROP TABLE depot;";

static int add_row(void *checksum, int count, char **values, char **names)
{
    unsigned long *sum = checksum;
    (void)names;
    for (int i = 0; i < count; i++) {
        for (const char *letter = values[i]; letter && *letter; letter++)
            *sum = *sum * 31 + (unsigned char)*letter;
    }
    return 0;
}

int main(int argc, char **argv)
{
    unsigned long checksum = 0;
    sqlite3 *database;

    if (sqlite3_open(":memory:", &database) != SQLITE_OK)
        return EXIT_FAILURE;
    for (long round = argument(argc, argv, 1, 1); round > 0; round--) {
        if (sqlite3_exec(database, script, add_row, &checksum, NULL) != SQLITE_OK) {
            fprintf(stderr, "%s\n", sqlite3_errmsg(database));
            return EXIT_FAILURE;
        }
    }
    sqlite3_close(database);
    printf("%lu\n", checksum);
    return EXIT_SUCCESS;
}
