# What both the runtime and the tools link. Each folder uses only those before it.
common_sources = []
foreach folder : ['base', 'names', 'format', 'launch', 'snapshot']
  subdir(folder)
endforeach
demangler = cc.find_library('iberty', static: true, has_headers: 'libiberty/demangle.h')
cc.has_header('xxhash.h', required: true)
