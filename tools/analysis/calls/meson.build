tool_sources += files('calls.c', 'calls_list.c', 'calls_stack.c', 'durations.c')
