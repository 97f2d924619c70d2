tool_sources += files('monitor.c', 'screen.c')
