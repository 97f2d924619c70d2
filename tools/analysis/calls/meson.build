tool_sources += files('breakdown.c', 'breakdown_walk.c', 'calls.c', 'calls_list.c',
  'calls_stack.c', 'durations.c', 'explanation.c', 'selection.c')
