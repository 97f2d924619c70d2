tool_sources += files('browser.c', 'comparing.c', 'completion.c', 'destination.c', 'dispatch.c',
  'function_argument.c', 'help.c', 'manual.c', 'memory.c', 'messages.c', 'options.c', 'pager.c',
  'pausing.c', 'reading.c', 'suggestions.c')
