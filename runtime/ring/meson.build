runtime_sources += files('consumer.c', 'holes.c', 'pool.c', 'ring.c', 'stall.c')
