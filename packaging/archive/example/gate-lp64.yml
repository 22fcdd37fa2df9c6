format_version: '2.0'
input_files: 'gate.c'
properties:
  - property_file: coverage-branches.prp
  - property_file: coverage-error-call.prp
options:
  language: C
  data_model: LP64
