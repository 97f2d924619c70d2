tool_sources += files('breakdown.c', 'breakdown_walk.c', 'by_value.c', 'calls.c', 'calls_list.c',
  'durations.c', 'explanation.c', 'histograms.c', 'selection.c', 'value_ids.c')
