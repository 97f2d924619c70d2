tool_sources += files('tune.c', 'tune_gcc.c', 'tune_raw.c', 'tune_waiting.c')
