runtime_sources += files('environment.c', 'message.c', 'mode.c', 'settings.c')
