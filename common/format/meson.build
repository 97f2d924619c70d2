common_sources += files('call_counts.c', 'checksum.c',
  'encode/batches.c', 'encode/block.c', 'encode/chunk.c',
  'encode/contexts.c', 'encode/coroutines.c', 'encode/locate.c', 'encode/locks.c',
  'encode/lookahead.c',
  'encode/origins.c', 'encode/repair.c', 'encode/samples.c', 'encode/steps.c', 'encode/switches.c',
  'encode/track.c', 'encode/values.c', 'encode/waits.c', 'verify.c')
# Only the tools link this.
decoder_sources = files('decoder.c')
