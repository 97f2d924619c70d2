tool_sources += files('link_names.c', 'order.c', 'order_edges.c', 'placement.c')
