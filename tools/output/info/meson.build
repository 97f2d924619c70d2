tool_sources += files('data.c', 'facts.c', 'patches.c', 'snapshots.c', 'text.c')
