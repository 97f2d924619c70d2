tool_sources += files('calls.c', 'durations.c', 'whole_call.c')
