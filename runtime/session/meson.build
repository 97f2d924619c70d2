runtime_sources += files('attach.c', 'session.c')
