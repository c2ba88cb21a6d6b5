name: daskembed
display_name: daskembed
categories: ["Annotation", "IO", "Visualization"]
contributions:
  commands:
    - id: daskembed.read
      title: Open a daskembed store
      python_name: napari_daskembed.reader:get_reader
    - id: daskembed.sample_sequences
      title: Map generated sequences
      python_name: napari_daskembed.samples:sequences
    - id: daskembed.sample_expression
      title: Map generated expression profiles
      python_name: napari_daskembed.samples:expression
    - id: daskembed.explorer
      title: Colour, search and select
      python_name: napari_daskembed.explorer:Explorer
    - id: daskembed.inspector
      title: Inspect and relabel the selection
      python_name: napari_daskembed.inspector:Inspector
    - id: daskembed.table
      title: List the selection
      python_name: napari_daskembed.table:RecordTable
    - id: daskembed.run
      title: Make or change a store
      python_name: napari_daskembed.run:RunDock
  readers:
    - command: daskembed.read
      filename_patterns: ["*.zarr"]
      accepts_directories: true
  sample_data:
    - command: daskembed.sample_sequences
      key: sequences
      display_name: Sequence families, some mislabelled
    - command: daskembed.sample_expression
      key: expression
      display_name: Expression time courses
  widgets:
    - command: daskembed.explorer
      display_name: Explorer
      default_dock_area: left
    - command: daskembed.inspector
      display_name: Inspector
    - command: daskembed.table
      display_name: Table
      default_dock_area: bottom
    - command: daskembed.run
      display_name: Run
      tabify: true
