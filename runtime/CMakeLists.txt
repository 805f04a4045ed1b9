find_library(YAML_ARCHIVE libyaml-cpp.a REQUIRED)

booth_part(booth_data data booth_module)
booth_part(booth_deck deck booth_data ${YAML_ARCHIVE})
booth_part(booth_devices devices booth_module Threads::Threads ${CMAKE_DL_LIBS})
booth_part(booth_steps steps booth_deck booth_devices booth_store)
booth_part(booth_scheduler scheduler booth_steps)
booth_part(booth_cli cli booth_scheduler booth_report)
