common_sources += files('mangling.c', 'short_name.c')
