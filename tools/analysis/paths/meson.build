tool_sources += files('call_graph.c', 'call_tree.c', 'call_tree_depth.c', 'call_tree_shape.c',
  'preorder.c')
