runtime_sources += files('directory.c', 'exit_notes.c', 'header.c', 'identity.c', 'image.c',
  'loss.c', 'orphans.c', 'regions.c', 'ring_files.c', 'saved_calls.c', 'segments.c', 'store.c',
  'snapshot_writer.c', 'untraced.c')
