tool_sources += files('annotation.c', 'code_times.c', 'line_profile.c', 'source_file.c')
