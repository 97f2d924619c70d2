tool_sources += files('tune.c', 'tune_gcc.c', 'tune_waiting.c')
