tool_sources += files('data.c', 'facts.c', 'patches.c', 'text.c')
