tool_sources += files('csv.c', 'json.c', 'locating.c', 'slow_call.c', 'text.c')
