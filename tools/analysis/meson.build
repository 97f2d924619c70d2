tool_sources += files('activity.c', 'annotation.c', 'call_graph.c', 'call_tree.c',
  'call_tree_depth.c', 'call_tree_shape.c', 'calls.c', 'choice.c', 'diff.c', 'diff_tree.c',
  'drift.c', 'durations.c', 'link_names.c', 'order.c', 'overview.c', 'pair_map.c', 'pairing.c',
  'profile.c', 'ranks.c', 'replay.c', 'replay_thread.c', 'samples.c', 'slices.c', 'source_file.c',
  'statistics.c', 'timeline.c', 'tune.c', 'tune_gcc.c', 'verdicts.c', 'whole_call.c')
