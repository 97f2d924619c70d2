tool_sources += files('by_value.c', 'csv.c', 'json.c', 'locating.c', 'slow_call.c', 'text.c',
  'value_key.c')
