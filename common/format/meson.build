common_sources += files('block.c', 'checksum.c', 'contexts.c', 'coroutines.c', 'locate.c',
  'lookahead.c', 'origins.c', 'repair.c', 'slots.c', 'steps.c', 'switches.c', 'track.c', 'waits.c')
# Only the tools link these.
decoder_sources = files('decoder.c', 'verify.c')
