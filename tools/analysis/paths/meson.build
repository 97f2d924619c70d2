tool_sources += files('call_graph.c', 'call_tree.c', 'call_tree_depth.c', 'call_tree_shape.c',
  'call_tree_walk.c', 'path_cache.c', 'preorder.c')
