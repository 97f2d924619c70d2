tool_sources += files('callgrind.c', 'chrome.c', 'dot.c', 'export.c', 'flame.c', 'folded.c',
  'formats.c', 'gzip.c', 'labels.c', 'perfetto.c', 'pprof.c', 'speedscope.c', 'svg.c', 'timeline.c',
  'tracks.c')
