tool_sources += files('data.c', 'facts.c', 'text.c')
