# What the runtime and the tools share. Its headers are in include/dwell.
codec_sources = files('checksum.c', 'settings.c')
