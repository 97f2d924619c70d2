program_sources += files('monitor.c', 'refresh.c', 'screen.c')
