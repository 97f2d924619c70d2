runtime_sources += files('api.c', 'calibrate.c', 'clock.c', 'coarse_clock.c', 'holes.c', 'hooks.c',
  'pause.c', 'paused_calls.c', 'pool.c', 'regions.c', 'ring.c', 'rings.c', 'silent.c', 'unwind.c',
  'verdicts.c', 'visit.c', 'writer.c')
