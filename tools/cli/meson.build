tool_sources += files('command.c', 'comparing.c', 'completion.c', 'destination.c',
  'function_argument.c', 'help.c', 'manual.c', 'memory.c',
  'options.c', 'pager.c', 'pausing.c', 'reading.c')
