tool_sources += files('data.c', 'lines.c', 'measures.c', 'names.c', 'report.c', 'text.c')
