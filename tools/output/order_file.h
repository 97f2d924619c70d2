/* The files by which linkers are told where to place functions. */
#pragma once

#include "analysis/order/link_names.h"
#include "analysis/order/order.h"
#include "output/table.h"

enum linker { LINKER_LLD, LINKER_GOLD, LINKER_BFD };

/* Whether these files can hold the name as it is: it has no space, quote or wildcard. */
bool order_can_spell(const char *symbol);

/* Both leave out the symbols that cannot be spelled. */
void order_write_list(FILE *stream, enum linker linker, struct trace *trace,
                      struct link_names *names, const GArray *first_calls);
void order_write_graph(FILE *stream, struct link_names *names, const GArray *weighted_edges);

/* The same facts, for people and other programs. */
void order_write_table(struct table *table, struct trace *trace, const GArray *first_calls);
void order_write_edge_table(struct table *table, struct trace *trace, const GArray *weighted_edges);
