/* What `dwell order` writes: files that tell a linker where to place functions. */
#pragma once

#include "analysis/order/link_names.h"
#include "analysis/order/order.h"
#include "analysis/order/order_edges.h"
#include "output/table.h"

enum linker { LINKER_LLD, LINKER_GOLD, LINKER_BFD };

/* Whether the symbol can be written in a linker's file, where there are no escapes for spaces,
 * quotes or wildcards. */
bool order_can_write(const char *symbol);

/* Both functions leave out the symbols that cannot be written. */
void order_write_list(FILE *stream, enum linker linker, struct trace *trace,
                      struct link_names *names, const GArray *first_calls);
void order_write_graph(FILE *stream, struct link_names *names, const GArray *weighted_edges);

/* The first calls and the weighted edges as tables. */
void order_write_table(struct table *table, struct trace *trace, const GArray *first_calls);
void order_write_edge_table(struct table *table, struct trace *trace, const GArray *weighted_edges);
