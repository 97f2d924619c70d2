tool_sources += files('block.c', 'directory.c', 'endings.c', 'event_curve.c', 'function.c',
  'call_joiner.c', 'kept.c', 'liveness.c', 'module.c', 'process_file.c', 'query.c', 'records.c', 'request.c',
  'ring_copy.c', 'ring_tail.c', 'timeline.c',
  'trace.c', 'untraced.c', 'walk.c', 'walk_idle.c', 'walk_parallel.c', 'walk_step.c', 'walk_summary.c',
  'whole_call.c')
