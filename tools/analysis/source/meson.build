tool_sources += files('annotation.c', 'source_file.c')
