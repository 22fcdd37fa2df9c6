format_version: '2.0'
input_files: 'program.c'
properties:
  - property_file: coverage-branches.prp
options:
  language: C
  data_model: LP64
