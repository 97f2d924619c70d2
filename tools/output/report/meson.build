tool_sources += files('data.c', 'measures.c', 'names.c', 'report.c', 'text.c')
