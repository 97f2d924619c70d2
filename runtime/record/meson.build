runtime_sources += files('api.c', 'calibrate.c', 'clock.c', 'holes.c', 'hooks.c', 'pause.c', 'pool.c',
  'regions.c', 'ring.c', 'rings.c', 'unwind.c', 'verdicts.c', 'visit.c', 'writer.c')
