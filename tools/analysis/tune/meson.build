tool_sources += files('tune.c', 'tune_gcc.c')
