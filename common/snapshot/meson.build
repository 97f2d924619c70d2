common_sources += files('chunks.c', 'files.c', 'process.c', 'rule.c', 'snapshot.c')
