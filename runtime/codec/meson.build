# What the runtime and the tools share. Its headers are in include/dwell.
codec_sources = files('block.c', 'buffer.c', 'checksum.c', 'contexts.c', 'origins.c', 'outline.c', 'repair.c', 'text.c',
  'settings.c', 'slots.c', 'steps.c', 'track.c')
