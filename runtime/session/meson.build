runtime_sources += files('session.c')
