common_sources += files('mangling.c', 'rust_name.c', 'short_name.c')
