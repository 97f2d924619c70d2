program_sources += files('http.c', 'trace_server.c')
